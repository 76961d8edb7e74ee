// Services that are told to stop, and an engine that wakes up with old commands.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertProblem, isAlive, uniqueName, useStack, waitFor } from '../support/index.js';

const IN_REVIEW = { state: 'waiting', workflow_step_name: 'Review' };
// Enough that some go to each engine first.
const COPIES = 16;

const stack = await useStack({ replicas: 2, settings: { shutdown_grace_s: 3600 } });
const { api } = stack;

const many = (work) => Promise.all(Array.from({ length: COPIES }, work));

/** Starts a turn that waits, and sends SIGTERM to its launcher. */
async function stopLauncherAmidTurn(agent) {
  const task = await stack.launch(agent, '@say before\n@wait\n@say after');
  await api.waitForMessage(task.id, { text: 'before' });
  const [{ name }] = await stack.rows(
    `SELECT l.name FROM launchers l JOIN tasks t ON t.launcher_id = l.id WHERE t.id = :'id'`,
    { id: task.id },
  );
  const replica = stack.services('launcher').findIndex(({ argv }) => argv.includes(name));
  const pid = stack.signal('launcher', 'SIGTERM', replica);
  const hasNoSlots = () => stack.sql('SELECT 1 FROM launchers WHERE slots = 0 AND epoch <> 0');
  await waitFor('the launcher to take no more', hasNoSlots);
  return { task, pid };
}

async function replaced(pid) {
  await waitFor('the service to end', () => !isAlive(pid));
  await stack.waitUntilReady();
  const serving = 'SELECT count(*) FROM launchers WHERE slots > 0 AND epoch <> 0';
  await waitFor('both launchers', async () => (await stack.sql(serving)) === '2');
}

async function assertCutShort(task) {
  const stopped = await api.waitForTask(task.id, { waiting_for: 'input' });
  assert.deepEqual(stopped.status_summary, {});
  assert.equal(stopped.sessions[0].interrupted, true);
}

test('after SIGTERM a launcher lets its turn finish, and new work goes elsewhere', async () => {
  const agent = await stack.addAgent();
  const instant = await stack.addInstantAgent();
  const { task, pid } = await stopLauncherAmidTurn(agent);

  const other = await stack.launch(instant, 'elsewhere');
  await api.waitForTask(other.id, IN_REVIEW);
  agent.release();

  await api.waitForTask(task.id, IN_REVIEW);
  await api.waitForMessage(task.id, { text: /after$/, kind: 'agent' });
  await replaced(pid);
});

test('a second signal ends the grace at once', async () => {
  const { task, pid } = await stopLauncherAmidTurn(await stack.addAgent());

  process.kill(pid, 'SIGTERM');

  await assertCutShort(task);
  await replaced(pid);
});

test('gateways, engines and projectors stop without failing a request in flight', async () => {
  const engines = [0, 1].map((replica) => stack.signal('workflow-engine', 'SIGSTOP', replica));
  const creations = many(() => api.request('POST', '/tasks', { title: 'in flight' }));
  await api.get('/tasks');

  const first = stack.services('gateway').findIndex(({ argv }) => argv.includes('1'));
  const pids = [
    stack.signal('gateway', 'SIGTERM', first),
    stack.signal('workflow-engine', 'SIGTERM'),
    stack.signal('error-projector', 'SIGTERM'),
  ];
  const refuses = async () => (await api.request('GET', '/tasks')).status === 503;
  await waitFor('the gateway to refuse new requests', refuses);
  engines.forEach((pid) => process.kill(pid, 'SIGCONT'));

  assert.deepEqual(new Set((await creations).map(({ status }) => status)), new Set([201]));
  await Promise.all(pids.map(replaced));
  assert.equal(
    await stack.sql("SELECT count(*) FROM tasks WHERE title = 'in flight'"),
    `${COPIES}`,
  );
});

test('commands that a frozen engine takes up after their answers have no effect', async () => {
  const move = (task, step) =>
    api.request('POST', `/tasks/${task.id}/move`, { workflow_step_id: step });
  const create = (fields) => api.request('POST', '/tasks', { title: 'late', ...fields });
  const kept = await many(() => api.post('/tasks', { title: 'kept' }));
  const frozen = stack.signal('workflow-engine', 'SIGSTOP');
  const [created, tokens, refused] = await Promise.all([
    many(() => create()),
    many(() => api.post('/tokens', { name: uniqueName('late'), role: 'viewer' })),
    many(() => create({ agent_profile_id: 'missing' })),
    Promise.all(kept.map((task) => move(task, 'Backlog'))),
  ]);
  refused.forEach((reply) => assertProblem(reply, { field: 'agent_profile_id' }));
  await Promise.all([
    ...created.map(({ body }) => api.delete(`/tasks/${body.id}`)),
    ...tokens.map(({ id }) => api.delete(`/tokens/${id}`)),
    ...kept.map((task) => move(task, 'Review')),
    api.post('/agent-profiles', { name: 'missing', command: ['true'] }),
  ]);

  process.kill(frozen, 'SIGCONT');
  // An engine works in order, so its answers to these follow the late copies.
  stack.signal('workflow-engine', 'SIGSTOP', 1);
  await api.post('/workspaces', { name: 'afterwards' });
  await api.post('/tasks', { title: 'afterwards' });
  stack.signal('workflow-engine', 'SIGCONT', 1);

  assert.deepEqual(await stack.rows("SELECT id FROM tasks WHERE title = 'late'"), []);
  assert.deepEqual(await stack.rows("SELECT id FROM tokens WHERE name LIKE 'late%'"), []);
  for (const task of kept) {
    assert.equal((await api.get(`/tasks/${task.id}`)).workflow_step_name, 'Review');
  }
});

test('a turn that outlasts the grace is cut short, without a failure', async () => {
  await stack.restart({ shutdown_grace_s: 1 });
  const task = await stack.launch(await stack.addAgent(), '@say before\n@hang');
  await api.waitForMessage(task.id, { text: 'before' });

  for (const { pid } of stack.services('launcher')) {
    stack.excuse(pid);
    process.kill(pid, 'SIGTERM');
  }

  await assertCutShort(task);
});
