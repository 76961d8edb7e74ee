// Disks that fill up, and then have room again.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';

import { Repository, assertProblem, run, temporaryFolder, waitFor } from '../support/index.js';
import { outputOf } from '../support/processes.js';
import { Server } from './database.js';
import { Deployment } from './deployment.js';

const IN_REVIEW = { state: 'waiting', workflow_step_name: 'Review' };
const CHUNKS = 5000;

async function smallDisk(megabytes) {
  const folder = temporaryFolder('disk');
  await outputOf('mount', ['-t', 'tmpfs', '-o', `size=${megabytes}m,mode=755`, 'tmpfs', folder]);
  after(() => run('umount', ['--lazy', folder]));
  const ballast = path.join(folder, 'ballast');
  const overfill = () => fs.appendFileSync(ballast, Buffer.alloc(megabytes << 20));
  return {
    folder,
    fill: () => assert.throws(overfill, { code: 'ENOSPC' }),
    makeRoom: () => fs.rmSync(ballast),
  };
}

const disks = { data: await smallDisk(80), log: await smallDisk(64), launcher: await smallDisk(8) };
const server = await Server.create(disks.data.folder);
server.own(disks.log.folder);
await server.initialise(['--wal-segsize=1', `--waldir=${disks.log.folder}/wal`]);
const settings = { launcher_dir: `${disks.launcher.folder}/launcher`, request_timeout_s: 5 };
const deployment = await Deployment.start({ after }, server, { settings });
const { api } = deployment;

/** Random, since PostgreSQL compresses what it can. */
const bulk = () => randomBytes(60_000).toString('hex');

/** Repeats a request until it is refused, and gives the results before that, and the refusal. */
async function writeUntilRefused(route, bodyOf) {
  const written = [];
  for (;;) {
    const reply = await api.request('POST', route, bodyOf(written.length));
    if (reply.status !== 201) {
      return { written, refusal: reply };
    }
    written.push(reply.body);
  }
}

async function beginTurn() {
  const turn = await deployment.launch(`@say before\n@wait\n@stream ${CHUNKS}`);
  await api.waitForMessage(turn.task.id, { text: 'before' });
  return turn;
}

async function assertNothingLost({ agent, task }, acknowledged) {
  await api.waitForTask(task.id, IN_REVIEW);
  const chunks = Array.from({ length: CHUNKS }, (_, i) => `${i + 1} `).join('');
  const answer = (await api.messages(task.id, 'agent')).map((message) => message.text).join('');
  assert.equal(answer, `before${chunks}`);
  assert.equal(agent.prompts().length, 1);
  await Promise.all(acknowledged.map(({ id }) => api.get(`/tasks/${id}`)));
  await api.post('/tasks', { description: bulk() });
}

async function launchOnFullDisk(repositories) {
  disks.launcher.fill();
  const { agent, task } = await deployment.launch('hello', { repositories });
  const failed = await api.waitForTask(task.id, { state: 'failed' });
  const failure = failed.status_summary.active_error;
  assert.equal(failure.cause, 'disk_full');
  assert.deepEqual(failure.recovery_actions, ['retry_launch']);
  return async () => {
    disks.launcher.makeRoom();
    const recovery = { action: 'retry_launch', error_stamp: failure.stamp };
    await api.post(`/tasks/${task.id}/recover`, recovery);
    await api.waitForTask(task.id, IN_REVIEW);
    assert.equal(agent.prompts().length, 1);
  };
}

async function addRepository(name) {
  const { id } = await api.post('/repositories', { name, url: Repository.origin().url });
  return [{ repository_id: id }];
}

test('on a full disk a clone and then a checkout fail as such, and go on with room', async () => {
  const repositories = await addRepository('first');

  const retryClone = await launchOnFullDisk(repositories);
  await retryClone();
  const retryCheckout = await launchOnFullDisk(repositories);
  await retryCheckout();
});

test('a launcher can restart while its disk is full', async () => {
  const retry = await launchOnFullDisk(await addRepository('second'));
  const [launcher] = deployment.replicas('launcher');

  await launcher.stop('SIGKILL');
  launcher.start();

  await launcher.waitUntilServing();
  await retry();
});

test('a database whose data disk is full refuses changes, serves reads and loses nothing', async () => {
  const turn = await beginTurn();
  disks.data.fill();

  const tasks = await writeUntilRefused('/tasks', () => ({ description: bulk() }));
  const workflows = await writeUntilRefused('/workflows', (number) => ({
    name: `bulky-${number}`,
    prompt: bulk().slice(0, 30_000),
    steps: [{ name: 'Only' }],
  }));
  const [engine] = deployment.replicas('workflow-engine');
  const logged = engine.log.length;
  turn.agent.release();
  await waitFor('output to be held up', () => engine.log.includes('No space left', logged));

  assertProblem(tasks.refusal, { status: 507, code: 'database_full' });
  assertProblem(workflows.refusal, { status: 507, code: 'database_full' });
  assert.equal((await api.get(`/tasks/${turn.task.id}`)).state, 'running');
  disks.data.makeRoom();
  await assertNothingLost(turn, tasks.written);
});

test('a database whose log disk is full is unavailable, and loses nothing', async () => {
  const turn = await beginTurn();
  disks.log.fill();

  const { written, refusal } = await writeUntilRefused('/tasks', () => ({ description: bulk() }));
  turn.agent.release();

  assertProblem(refusal, { status: 503, code: /^(outcome_unknown|unavailable)$/ });
  assert.match(server.process.output, /PANIC.*No space left/);
  disks.log.makeRoom();
  await server.stop('SIGQUIT');
  await server.start();
  const isBack = async () => (await api.request('GET', '/tasks?limit=1')).status === 200;
  await waitFor('reads to work again', isBack);
  await assertNothingLost(turn, written);
});
