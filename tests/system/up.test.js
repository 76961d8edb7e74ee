// One instance with two replicas, in a data folder with an awkward path.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  SERVICES,
  childrenOf,
  freePorts,
  isAlive,
  temporaryFolder,
  useStack,
  waitFor,
} from '../support/index.js';
import { statFields } from '../support/processes.js';

const closedFolder = temporaryFolder('closed');
fs.chmodSync(closedFolder, 0o700);
const dataDir = path.join(closedFolder, `it's "my" data, 100%`, 'long'.repeat(50));
const stack = await useStack({
  dataDir,
  firstStart: true,
  replicas: 2,
  settings: { launcher_slots: 7 },
  env: { OWNERS_VARIABLE: 'kept', PGPASSWORD: 'not-for-agents', SLIPWAY_OTHER: 'not-for-agents' },
});

function environmentOf(pid) {
  const variables = fs.readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').slice(0, -1);
  return Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s, 2)));
}

function postgres() {
  return childrenOf(stack.up.pid).find((child) => child.name === 'postgres');
}

function modeOf(name) {
  return fs.statSync(path.join(dataDir, name)).mode & 0o777;
}

async function assertLaunches() {
  const task = await stack.launch(await stack.addInstantAgent(), 'hello');
  await stack.api.waitForTask(task.id, { workflow_step_name: 'Review' });
  return task;
}

test('each replica is a direct child, in a process group of its own', () => {
  for (const service of SERVICES) {
    const replicas = stack.services(service).map(({ argv }) => argv.slice(1).join(' '));
    assert.deepEqual(replicas.sort(), ['--instance 1', '--instance 2']);
  }
  for (const { pid } of [...stack.services(), postgres()]) {
    assert.equal(Number(statFields(pid)[2]), pid);
  }
});

test('the token and the database are closed to other users', () => {
  assert.equal(fs.readFileSync(path.join(dataDir, 'token'), 'utf8').trim(), stack.token);
  assert.equal(modeOf('token'), 0o600);
  assert.equal(modeOf('private'), 0o700);
  assert.equal(modeOf('private/database-url'), 0o600);
});

test('the private database is durable and has no TCP port', async () => {
  const shown = await stack.sql('SHOW fsync; SHOW synchronous_commit; SHOW listen_addresses;');
  assert.equal(shown, 'on\non');
});

test('each service gets only its own settings', () => {
  const [gateway, engine, launcher, projector] = SERVICES.map((service) =>
    environmentOf(stack.services(service)[0].pid),
  );
  assert.equal(gateway.SLIPWAY_OPERATOR_TOKEN, stack.token);
  assert.equal(launcher.SLIPWAY_LAUNCHER_SLOTS, '7');
  assert.equal(launcher.OWNERS_VARIABLE, 'kept');
  for (const environment of [engine, launcher, projector]) {
    assert.ok(!JSON.stringify(environment).includes(stack.token));
  }
  for (const environment of [gateway, engine, projector]) {
    assert.equal(environment.SLIPWAY_DATABASE_URL, stack.databaseUrl);
    assert.equal(environment.OWNERS_VARIABLE, undefined);
    assert.equal(environment.SLIPWAY_LAUNCHER_SLOTS, undefined);
  }
  assert.doesNotMatch(JSON.stringify(launcher), /not-for-agents|postgresql:/);
});

test('the CLI finds an instance outside the default folder', async () => {
  const task = await assertLaunches();
  const { tasks } = await stack.cliJson(['task', 'list']);
  assert.ok(tasks.some(({ id }) => id === task.id));
});

test('a second instance on the same folder is refused, and disturbs nothing', async () => {
  const listen = `127.0.0.1:${await freePorts()}`;
  const second = await stack.cli(['up', '--data-dir', dataDir, '--listen', listen]);

  assert.equal(second.status, 1);
  assert.match(second.stderr, /another `slipway up` is using data folder/);
  assert.ok(fs.readFileSync(path.join(dataDir, 'url'), 'utf8').startsWith(`${stack.url}\n`));
});

test('an unknown log level is refused before anything starts', async () => {
  const folder = temporaryFolder();
  const listen = `127.0.0.1:${await freePorts()}`;
  const args = ['up', '--data-dir', folder, '--listen', listen, '--log-level', 'loud'];
  const refused = await stack.cli(args);

  assert.equal(refused.status, 2);
  assert.match(refused.stderr, /--log-level must be debug, info, warning or error, not "loud"/);
  assert.deepEqual(fs.readdirSync(folder), []);
});

test('a busy port is refused before anything starts', async () => {
  const folder = temporaryFolder();
  const listen = `127.0.0.1:${stack.port + 1}`;
  const second = await stack.cli(['up', '--data-dir', folder, '--listen', listen]);

  assert.equal(second.status, 1);
  assert.ok(second.stderr.includes(`could not listen on ${listen}`), second.stderr);
  assert.deepEqual(fs.readdirSync(path.join(folder, 'logs')), []);
});

test('a service that dies is restarted, and the terminal says so', async () => {
  for (const service of SERVICES) {
    await stack.kill(service);
    await stack.up.waitForOutput(new RegExp(`${service}/\\d was killed by signal 9; restarting`));
  }
  await assertLaunches();
});

test('PostgreSQL is restarted when it dies', async () => {
  const task = await assertLaunches();
  const { pid } = postgres();

  process.kill(pid, 'SIGKILL');

  await waitFor('another PostgreSQL', () => (postgres()?.pid ?? pid) !== pid);
  const isServed = async () => (await stack.api.request('GET', `/tasks/${task.id}`)).status === 200;
  await waitFor('the task to be served again', isServed);
});

test('Ctrl-C stops launchers first and PostgreSQL last, and the next start has the same data', async () => {
  const { token } = stack;
  await stack.waitUntilReady();
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@say working\n@hang');
  const { pid: agentPid } = await agent.waitForPrompt();
  const pids = [agentPid, ...childrenOf(stack.up.pid).map(({ pid }) => pid)];

  const { status } = await stack.stop('SIGINT');

  assert.equal(status, 0);
  assert.deepEqual(pids.filter(isAlive), []);
  assert.ok(!fs.existsSync(path.join(dataDir, 'url')));
  assert.deepEqual(fs.readdirSync(path.join(stack.env.XDG_DATA_HOME, 'slipway')), []);

  await stack.start();
  assert.equal(stack.token, token);
  // The launcher could only report a clean end because the engine and the database outlived it.
  const after = await stack.api.waitUntilSettled(task.id);
  assert.equal(after.status_summary?.active_error, undefined);
});

test('nothing outlives a killed instance, and the next one works', async () => {
  const agent = await stack.addAgent({ ignoreEndOfInput: true });
  const task = await stack.launch(agent, '@hang');
  const { pid: agentPid } = await agent.waitForPrompt();
  const children = childrenOf(stack.up.pid);
  const pids = [agentPid, ...[...children, ...childrenOf(postgres().pid)].map(({ pid }) => pid)];

  await stack.stop('SIGKILL');
  await stack.start();

  await waitFor('the old processes to end', () => !pids.some(isAlive));
  assert.equal((await stack.api.get(`/tasks/${task.id}`)).id, task.id);
  await assertLaunches();
});
