// Lists and counts among more tasks than one request looks at.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { CROWD, addCrowd } from '../support/crowd.js';
import { assertProblem, useStack } from '../support/index.js';
import { addWorkflow } from '../support/workflows.js';

const stack = await useStack();
const { api } = stack;

const titlesOf = (tasks) => tasks.map(({ title }) => title);

const flow = await addWorkflow(api, { Crowded: {}, Quiet: {} });
await flow.addTask('Quiet', { title: 'needle, oldest' });
await flow.addTask('Crowded', { title: 'needle, buried' });
const agent = await stack.addInstantAgent();
const placed = { workflow_id: flow.id, workflow_step_id: 'Crowded' };
const hay = await stack.launch(agent, 'hay', placed);
await api.waitForTask(hay.id, { waiting_for: 'input' });
await stack.settledTaskTables();
await addCrowd(stack, hay);
await flow.addTask('Quiet', { title: 'needle, newest' });

test('a search ends its page where it stopped looking, and its next page goes on', async () => {
  const first = await api.get('/tasks?search=needle');

  const rest = await api.get(`/tasks?search=needle&cursor=${first.next_cursor}`);

  assert.deepEqual(titlesOf(first.tasks), ['needle, newest']);
  assert.deepEqual([first.total, first.total_is_lower_bound], [1, true]);
  assert.deepEqual(titlesOf(rest.tasks), ['needle, buried', 'needle, oldest']);
  assert.equal(rest.next_cursor, undefined);
});

test('a task at the very end of a scan is listed once', async () => {
  const crowd = await stack.rows("SELECT id FROM tasks WHERE title = 'hay' ORDER BY id LIMIT 3");

  for (const { id } of crowd) {
    const found = await api.list(`/tasks?search=${id.slice(-8)}`, 'tasks');
    assert.deepEqual(
      found.map((task) => task.id),
      [id],
    );
  }
});

test('totals stay exact without a search, and with one among few tasks', async () => {
  const created = await api.get('/tasks?state=created');
  const quiet = await api.get('/tasks?search=needle&workflow_step_id=Quiet&limit=1');

  assert.deepEqual([created.total, Boolean(created.total_is_lower_bound)], [3, false]);
  assert.deepEqual([quiet.total, Boolean(quiet.total_is_lower_bound)], [2, false]);
  assert.match((await stack.cli(['task', 'list', '--state', 'created'])).stdout, /buried/);
});

test("a drain's count stops at 10,000, and says so", async () => {
  const [launcher] = (await api.get('/ops/launchers')).launchers;

  const status = await api.get(`/ops/launchers/${launcher.id}/drain`);

  assert.deepEqual([status.open_tasks, status.open_is_lower_bound], [10_000, true]);
  assert.deepEqual([status.tasks.length, Boolean(status.closed_is_lower_bound)], [100, false]);
  const printed = await stack.cli(['launcher', 'drain', launcher.id]);
  assert.match(printed.stdout, /Open tasks on its disk: at least 10000/);
});

test('a long line is listed from its newest task, with its exact length', async () => {
  const line = await addWorkflow(api, { Limited: { wip_limit: 1 } });
  await line.addTask('Limited', { title: 'admitted' });
  await addCrowd(stack, await line.addTask('Limited', { title: 'in line' }));
  await line.addTask('Limited', { title: 'last' });

  for (const filter of ['state=queued', 'queue=wip_slot']) {
    const list = await api.get(`/tasks?${filter}&limit=2`);
    assert.deepEqual(titlesOf(list.tasks), ['last', 'in line']);
    assert.deepEqual([list.total, list.tasks[0].queue_position], [CROWD + 1, CROWD + 1]);
  }
});

test('a step and a workflow are in use while they have only archived tasks', async () => {
  const shelf = await addWorkflow(api, { First: {}, Second: {} });
  const task = await shelf.addTask('Second', { title: 'archived' });
  await api.post(`/tasks/${task.id}/archive`);

  assertProblem(await api.request('DELETE', shelf.path), { status: 409 });
  assertProblem(await api.request('DELETE', `${shelf.path}/steps/Second`), { status: 409 });
  await api.delete(`${shelf.path}/steps/Second?move_to_step_id=First`);

  assert.equal((await api.get(`/tasks/${task.id}`)).workflow_step_name, 'First');
});
