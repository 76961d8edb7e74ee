import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';

import { program, run, useStack, waitFor } from '../support/index.js';

const stack = await useStack({ replicas: 2, firstStart: true });
const { api } = stack;

const addTask = async () => (await api.post('/tasks', { title: 'Will fail' })).id;

function waitForEmptyBacklog() {
  const isEmpty = async () => (await stack.sql('SELECT count(*) FROM projection_backlog')) === '0';
  return waitFor('the backlog to be worked off', isEmpty);
}

async function summaryOf(id) {
  await waitForEmptyBacklog();
  return (await stack.rows("SELECT * FROM error_summaries WHERE task_id = :'id'", { id }))[0];
}

function failureState(task_id, seq, fields = {}) {
  const texts = { stamp: randomUUID(), message: 'it failed', hint: '', details: '', resource: '' };
  const kind = { scope: 'task', category: 'generic_launch_failure', cause: 'timeout' };
  const flags = { recovering: false, resolved: false };
  const occurred_at = new Date().toISOString();
  return { id: randomUUID(), task_id, seq, occurred_at, ...texts, ...kind, ...flags, ...fields };
}

/** Commits states as an engine would, but sends no hint. */
function record(states) {
  return stack.sql(`
    WITH added AS (
      INSERT INTO failure_states
      SELECT * FROM json_populate_recordset(NULL::failure_states, '${JSON.stringify(states)}')
      RETURNING task_id, seq),
    owed AS (INSERT INTO projection_backlog (task_id, seq) SELECT * FROM added)
    UPDATE tasks SET has_error = true,
      failure_count = (SELECT max(seq) FROM added WHERE task_id = tasks.id)
    WHERE id IN (SELECT task_id FROM added)`);
}

test('a first start asks no table before it exists', () => {
  assert.doesNotMatch(stack.logs('postgres'), /does not exist/);
});

test('a failed launch is projected into a summary with its stamp', async () => {
  const agent = await api.post('/agent-profiles', { name: 'absent', command: ['no-such-agent'] });
  const { id } = await stack.launch(agent, 'Hello');
  const task = await api.waitForTask(id, { state: 'failed' });

  const { active } = await summaryOf(id);

  assert.deepEqual(
    active.map(({ stamp, cause }) => [stamp, cause]),
    [[task.status_summary.active_error.stamp, 'command_not_found']],
  );
  assert.deepEqual((await api.get(`/tasks/${id}`)).status_summary, task.status_summary);
});

test('the sweep finds states whose hint was lost, and keeps the unresolved ones', async () => {
  const id = await addTask();
  const [first, second] = [failureState(id, 1), failureState(id, 2)];
  await record([first, second]);
  assert.equal((await summaryOf(id)).active.length, 2);

  await record([{ ...first, seq: 3, resolved: true }]);

  const summary = await summaryOf(id);
  assert.equal(summary.failure_count, 3);
  assert.deepEqual(
    summary.active.map(({ stamp }) => stamp),
    [second.stamp],
  );
});

test('a summary never goes backwards', async () => {
  const id = await addTask();
  await stack.sql("INSERT INTO error_summaries VALUES (:'id', 2, NULL)", { id });

  await record([failureState(id, 1)]);

  assert.deepEqual(await summaryOf(id), { task_id: id, failure_count: 2, active: null });
});

test("a record of another version keeps its owner's scope and its cause", async () => {
  const id = await addTask();
  const unknown = { category: 'newer_category', cause: 'newer_cause' };
  await record([
    failureState(id, 1, { ...unknown, scope: '' }),
    failureState(id, 2, { ...unknown, scope: 'newer_scope', session_id: randomUUID() }),
  ]);

  const { active } = await summaryOf(id);

  assert.deepEqual(
    active.map(({ scope, cause, resource }) => [scope, cause, resource]),
    [
      ['task', 'newer_cause', undefined],
      ['session', 'newer_cause', undefined],
    ],
  );
  assert.equal((await api.get(`/tasks/${id}`)).status_summary.task_error.stamp, active[0].stamp);
});

test('a backlog of many batches, most of it for tasks that are gone, is worked off', async () => {
  const kept = await Promise.all(Array.from({ length: 10 }, addTask));
  const gone = Array.from({ length: 600 }, () => randomUUID());

  await record([...gone, ...kept].map((id) => failureState(id, 1)));

  await waitForEmptyBacklog();
  const projected = await stack.rows('SELECT task_id FROM error_summaries');
  const ids = new Set(projected.map(({ task_id }) => task_id));
  assert.ok(kept.every((id) => ids.has(id)));
  assert.ok(!gone.some((id) => ids.has(id)));
});

test('a failure is served while the projectors are stopped, and the same once they resume', async (t) => {
  const id = await addTask();
  const state = failureState(id, 1);
  const signalBoth = (signal) => [0, 1].forEach((i) => stack.signal('error-projector', signal, i));
  t.after(() => signalBoth('SIGCONT'));
  signalBoth('SIGSTOP');
  await record([state]);

  const before = (await api.get(`/tasks/${id}`)).status_summary;
  assert.equal(before.task_error.stamp, state.stamp);

  signalBoth('SIGCONT');
  assert.equal((await summaryOf(id)).failure_count, 1);
  assert.deepEqual((await api.get(`/tasks/${id}`)).status_summary, before);
});

test('a rebuild restores lost and spoilt summaries exactly', async () => {
  const [lost, spoilt] = [await addTask(), await addTask()];
  await record([failureState(lost, 1), failureState(spoilt, 1), failureState(spoilt, 2)]);
  const before = [await summaryOf(lost), await summaryOf(spoilt)];
  await stack.sql(
    `DELETE FROM error_summaries WHERE task_id = :'lost';
     UPDATE error_summaries SET failure_count = 99, active = NULL WHERE task_id = :'spoilt'`,
    { lost, spoilt },
  );

  const env = { ...stack.env, SLIPWAY_DATABASE_URL: stack.databaseUrl };
  const result = await run(program('slipway-error-projector'), ['--rebuild-summaries'], { env });

  assert.equal(result.status, 0, result.output);
  assert.deepEqual([await summaryOf(lost), await summaryOf(spoilt)], before);
});

test('every gateway hears of a new summary, and shows it on the board', async (t) => {
  const id = await addTask();
  const streams = await Promise.all(stack.gateways.map((gateway) => gateway.events()));
  t.after(() => streams.forEach((stream) => stream.close()));
  const stamp = randomUUID();

  await record([failureState(id, 1, { stamp })]);

  for (const stream of streams) {
    await stream.waitFor({ data: { id, status_summary: { task_error: { stamp } } } });
  }
});
