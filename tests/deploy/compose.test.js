import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { PROJECT_DIR, run, temporaryFolder } from '../support/index.js';
import { outputOf } from '../support/processes.js';
import { Site, volume } from './site.js';
import './tools.js';
import { connect, makeSecrets, reachesCredential, waitUntilReady } from './trial.js';

const SCALED = ['workflow-engine', 'error-projector', 'gateway', 'launcher'];
const HOMES = { 10001: '/home/slipway', 10002: '/home/launcher' };
const secrets = await makeSecrets();

/** A copy of the files that Compose reads, so that nobody's own .env is among them. */
function projectFolder() {
  const folder = temporaryFolder('project');
  for (const name of ['docker-compose.yml', 'deploy/proxy']) {
    fs.cpSync(path.join(PROJECT_DIR, name), path.join(folder, name), { recursive: true });
  }
  fs.mkdirSync(path.join(folder, 'credentials'));
  fs.writeFileSync(path.join(folder, 'credentials/deploy'), 'a-token\n');
  return folder;
}

function composeConfig(variables) {
  const options = { cwd: projectFolder(), env: { PATH: process.env.PATH, ...variables } };
  return run('docker-compose', ['config', '--format=json'], options);
}

function specOf(service, volumes) {
  const user = parseInt(service.user, 10);
  const given = service.volumes ?? [];
  const mounts = Object.fromEntries([
    ...(service.tmpfs ?? []).map((target) => [target, volume({ owner: user })]),
    ...given.map(({ type, source, target }) => [
      target,
      type === 'bind' ? source : (volumes[source] ??= volume({ owner: user })),
    ]),
  ]);
  const readOnly = given.filter((one) => one.read_only).map((one) => one.target);
  const env = { HOME: HOMES[user], ...service.environment };
  return { command: service.command, env, user, mounts, readOnly, cwd: service.working_dir };
}

test('the Dockerfile passes its linter', async () => {
  const linter = path.join(PROJECT_DIR, 'tests/deploy/node_modules/.bin/dockerfile-utils');
  assert.equal(await outputOf(linter, ['lint', 'deploy/Dockerfile'], { cwd: PROJECT_DIR }), '');
});

test('Compose refuses to start without any one of its secrets', async () => {
  for (const name of Object.keys(secrets)) {
    const result = await composeConfig({ ...secrets, [name]: '' });
    assert.notEqual(result.status, 0);
    assert.match(result.stderr, new RegExp(`${name} is missing`));
  }
});

test("the Compose file's commands launch agents with two of each service", async (t) => {
  const { services, networks } = JSON.parse((await composeConfig(secrets)).stdout);
  const site = new Site(t);
  const volumes = {};
  const add = (name) => site.add({ names: [name], networks: Object.keys(services[name].networks) });
  const start = (machine) => site.start(machine, specOf(services[machine.names[0]], volumes));
  for (const [name, { internal }] of Object.entries(networks)) {
    await site.addNetwork(name, { internal });
  }
  const database = add('postgres');
  const { POSTGRES_USER: user, POSTGRES_PASSWORD: password } = services.postgres.environment;
  await site.startPostgres(database, { user, password, flags: services.postgres.command.slice(1) });
  const replicas = SCALED.flatMap((name) => [add(name), add(name)]);
  const proxy = add('proxy');
  await Promise.all([...replicas, proxy].map(start));
  await site.serveNames(proxy);
  const { api, launch, finish } = await connect(site, `http://${proxy.address}:7400`, secrets);
  const [launcher, other] = replicas.slice(-2);

  await t.test(
    'nothing stops a service from being scaled, and each replica is healthy',
    async () => {
      for (const machine of replicas) {
        const service = services[machine.names[0]];
        assert.deepEqual([service.ports, service.container_name], [undefined, undefined]);
        await waitUntilReady(site, `http://${machine.address}:7600/readyz`);
        assert.equal((await site.runWithin(machine, service.healthcheck.test.slice(1))).status, 0);
      }
    },
  );

  await t.test('events stream through the proxy', async () => {
    const events = await api.events();
    const task = await launch();
    await events.waitFor((event) => JSON.stringify(event).includes(task.id));
    events.close();
  });

  await t.test('engines have the credentials, and launchers no way to the database', async () => {
    assert.ok(await reachesCredential(api));
    const probe = ['pg_isready', '--timeout=1', `--host=${database.address}`];
    assert.equal((await site.runWithin(replicas[0], probe)).status, 0);
    assert.notEqual((await site.runWithin(launcher, probe)).status, 0);
    const given = JSON.stringify(services.launcher);
    const known = Object.keys(secrets).filter((name) => given.includes(secrets[name]));
    assert.deepEqual(known, ['SLIPWAY_JOIN_TOKEN']);
  });

  await t.test('launchers that are replaced take over the folders that were left', async () => {
    const task = await launch();
    for (const machine of [launcher, other]) {
      machine.program.signal('SIGTERM');
      await machine.program.finished();
    }
    await Promise.all([add('launcher'), add('launcher')].map(start));

    await api.post(`/tasks/${task.id}/messages`, { text: 'again' });
    const answersAgain = ({ kind, seq }) => kind === 'agent' && seq > task.last_message_seq;
    await api.waitForMessage(task.id, answersAgain);
    await finish(task.id);
    const folders = fs.readdirSync(path.join(volumes.launchers, 'launchers'));
    assert.deepEqual(folders.sort(), ['1', '1.claim', '2', '2.claim']);
  });
});
