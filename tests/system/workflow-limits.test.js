// WIP limits, and editing workflows while tasks are in them.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { assertProblem, uniqueName, useStack, waitFor } from '../support/index.js';
import { ADVANCES, PASSES_ON, STARTS, addWorkflow, boardOf } from '../support/workflows.js';
import { journey, moveTo, promptTexts, runBy } from '../support/workflows.js';

const stack = await useStack({ replicas: 2, settings: { launcher_slots: 32 } });
const { api } = stack;
const { act, move, read, restsIn, send } = boardOf(api);

const admitted = (task, step) =>
  api.waitForTask(task.id, (now) => now.workflow_step_name === step && now.state !== 'queued');
const places = (tasks) => Promise.all(tasks.map(async (task) => (await read(task)).queue_position));
const stepNames = async ({ path }) => (await api.get(path)).steps.map(({ name }) => name);

async function addTasks(workflow, step, fieldsOfEach) {
  const tasks = [];
  for (const fields of fieldsOfEach) {
    tasks.push(await workflow.addTask(step, fields));
  }
  return tasks;
}

describe('a WIP limit', { concurrency: true }, () => {
  test('holds a task back untouched, however it is read, and then starts it once', async () => {
    const agent = await stack.addAgent();
    const steps = { Work: { wip_limit: 1, ...STARTS, ...ADVANCES }, Review: {} };
    const workflow = await addWorkflow(api, steps, runBy(agent));
    await workflow.addTask('Work', { description: '@wait', auto_start: true });
    const task = await workflow.addTask('Work', { description: 'Second.', auto_start: true });
    await agent.waitForPrompt();

    const before = await read(task);
    const stream = await api.events({ task_id: task.id });
    await stream.waitFor({ data: { state: 'queued' } });
    stream.close();
    await Promise.all([api.messages(task.id), api.history(task.id)]);
    assert.deepEqual(await read(task), before);
    assert.deepEqual([before.waiting_for, before.queue_position], ['wip_slot', 1]);
    assert.deepEqual([before.sessions, agent.starts().length], [[], 1]);
    agent.release();

    await restsIn(task, 'Review');
    assert.deepEqual(promptTexts(agent), ['@wait', 'Second.']);
  });

  test('admits its own line first, then its feeder, each by priority and age', async () => {
    const workflow = await addWorkflow(api, { Ready: {}, Work: { wip_limit: 1 }, Out: {} });
    const [first, old, young, urgent] = await addTasks(workflow, 'Work', [
      {},
      {},
      {},
      { priority: 1 },
    ]);
    const fed = await addTasks(workflow, 'Ready', [{}, {}, { priority: 9 }]);
    await api.patch(`${workflow.path}/steps/Work`, { pull_from_step_id: 'Ready' });
    assert.deepEqual(await places([first, old, young, urgent]), [undefined, 2, 3, 1]);
    const feeding = `SELECT count(*) FROM tasks WHERE pullable AND workflow_id = '${workflow.id}'`;
    await waitFor('the feeder to be known', async () => (await stack.sql(feeding)) === '3');

    const order = [first, urgent, old, young, fed[2], fed[0], fed[1]];
    const ways = [
      (task) => move(task, 'Out'),
      (task) => act(task, 'archive'),
      (task) => api.delete(`/tasks/${task.id}`),
    ];
    for (const [index, task] of order.entries()) {
      await admitted(task, 'Work');
      await ways[index % ways.length](task);
    }

    assert.deepEqual(await journey(api, fed[1]), ['Ready', 'Work (pulled)', 'Out (request)']);
  });

  test('pulls an idle task and starts it, but leaves a busy one', async () => {
    const agent = await stack.addAgent();
    const Work = { wip_limit: 2, pull_from_step_id: 'Ready', ...STARTS };
    const workflow = await addWorkflow(api, { Ready: {}, Work }, runBy(agent));
    const busy = await workflow.addTask('Ready', { description: '@wait', start_agent: true });
    await agent.waitForPrompt();

    const idle = await workflow.addTask('Ready', { description: 'Pulled.' });

    await restsIn(idle, 'Work');
    assert.equal((await read(busy)).workflow_step_name, 'Ready');
    agent.release();
    await restsIn(busy, 'Work');
    assert.deepEqual(promptTexts(agent), ['@wait', 'Pulled.']);
  });

  test('starts nothing on admission that the task did not ask for', async () => {
    const agent = await stack.addAgent();
    const workflow = await addWorkflow(api, { Work: { wip_limit: 1, ...STARTS } }, runBy(agent));
    const [occupant, task] = await addTasks(workflow, 'Work', [{}, { description: 'Later.' }]);

    await act(occupant, 'archive');

    assert.equal((await admitted(task, 'Work')).state, 'created');
    assert.equal((await act(occupant, 'unarchive')).waiting_for, 'wip_slot');
  });

  test("defers the step's on_enter and its profile for a message that queued the task", async () => {
    const [agent, planner] = await Promise.all([stack.addAgent(), stack.addAgent()]);
    const Full = { wip_limit: 1, ...runBy(planner), on_enter: ['enable_plan_mode'] };
    const workflow = await addWorkflow(api, { Talk: PASSES_ON, Full, Aside: {} });
    await workflow.addTask('Full');
    const task = await workflow.addTask('Talk', {
      description: 'First.',
      agent_profile_id: agent.id,
    });
    await act(task, 'start');
    await restsIn(task, 'Talk');

    await send(task, 'Second.');
    assert.equal((await read(task)).waiting_for, 'wip_slot');
    await move(task, 'Aside');

    const { sessions } = await restsIn(task, 'Aside');
    assert.deepEqual(
      sessions.map(({ plan_mode }) => plan_mode),
      [false],
    );
    assert.deepEqual(promptTexts(agent), ['First.', 'Second.']);
  });

  test('is never exceeded by tasks that race through two gateways', async () => {
    const agent = await stack.addInstantAgent();
    const Work = { wip_limit: 3, ...STARTS, ...ADVANCES };
    const workflow = await addWorkflow(api, { Work, Out: {} }, runBy(agent));
    const body = { workflow_id: workflow.id, description: 'Go.', auto_start: true };
    const holders = await addTasks(workflow, 'Work', [{}, {}]);
    const count = async (query) =>
      (await api.get(`/tasks?workflow_id=${workflow.id}&${query}`)).total;
    await stack.sql(
      `ALTER TABLE workflow_steps ADD CHECK (workflow_id <> :'id' OR admitted_tasks <= 3)`,
      { id: workflow.id },
    );

    await Promise.all(
      Array.from({ length: 30 }, (_, i) => stack.gateways[i % 2].post('/tasks', body)),
    );

    await waitFor('all to pass', async () => (await count('workflow_step_id=out')) === 30);
    assert.equal(agent.prompts().length, 30);
    const later = await addTasks(workflow, 'Work', [{}, {}]);
    assert.deepEqual(await places([...holders, ...later]), [undefined, undefined, undefined, 1]);
  });

  test('counts who is there when set, evicts nobody, and admits when raised or lifted', async () => {
    const workflow = await addWorkflow(api, { Work: {} });
    const limit = (wip_limit) => api.patch(`${workflow.path}/steps/Work`, { wip_limit });
    const early = await addTasks(workflow, 'Work', [{}, {}, {}]);
    await act(early.pop(), 'archive');

    await limit(1);
    const late = await addTasks(workflow, 'Work', [{}, {}, {}]);
    assert.deepEqual(await places([...early, ...late]), [undefined, undefined, 1, 2, 3]);
    await limit(3);
    await admitted(late[0], 'Work');
    assert.deepEqual(await places(late), [undefined, 1, 2]);
    await limit(0);

    await Promise.all(late.map((task) => admitted(task, 'Work')));
  });
});

describe('editing', { concurrency: true }, () => {
  test('a running turn ends by the workflow as it is by then', async () => {
    const agent = await stack.addAgent();
    const workflow = await addWorkflow(api, { Work: ADVANCES, Review: {}, Done: {} }, runBy(agent));
    const task = await workflow.addTask('Work', { description: '@wait', start_agent: true });
    await agent.waitForPrompt();

    const check = {
      name: 'Check',
      position: 1,
      prompt: 'Check it.',
      on_enter: [{ type: 'auto_start_agent' }],
    };
    await api.post(`${workflow.path}/steps`, check);
    await api.patch(`${workflow.path}/steps/Work`, { name: 'Write' });
    await api.patch(`${workflow.path}/steps/Review`, { position: 9 });
    await api.patch(workflow.path, { prompt: 'Be brief.' });
    assert.equal((await read(task)).workflow_step_name, 'Write');
    agent.release();

    await restsIn(task, 'Check');
    assert.deepEqual(await stepNames(workflow), ['Write', 'Check', 'Done', 'Review']);
    assert.deepEqual(promptTexts(agent), ['@wait', 'Be brief.\n\nCheck it.']);
  });

  test("a deleted step's tasks pass through the target's limit, and start nothing", async () => {
    const agent = await stack.addAgent();
    const Target = { wip_limit: 2, ...STARTS, ...ADVANCES, prompt: 'Unasked.' };
    const workflow = await addWorkflow(api, { Old: ADVANCES, Target, End: {} }, runBy(agent));
    await workflow.addTask('Target');
    const running = { description: '@wait', start_agent: true, priority: 1 };
    const [busy, idle, archived] = await addTasks(workflow, 'Old', [running, {}, {}]);
    await act(archived, 'archive');
    await agent.waitForPrompt();

    await api.delete(`${workflow.path}/steps/Old?move_to_step_id=Target`);
    agent.release();

    await restsIn(busy, 'Target');
    await api.waitForTask(idle.id, { waiting_for: 'wip_slot', queue_position: 1 });
    for (const task of [busy, idle, archived]) {
      assert.deepEqual(await journey(api, task), ['Old', 'Target (step_deleted)']);
    }
    await move(busy, 'End');
    assert.equal((await admitted(idle, 'Target')).state, 'created');
    assert.equal((await act(archived, 'unarchive')).waiting_for, 'wip_slot');
    assert.deepEqual(promptTexts(agent), ['@wait']);
  });

  test("a deleted step's own prompt is not sent from the step that takes its task", async () => {
    const agent = await stack.addAgent({ on: { 'session/new': '@wait' } });
    const steps = { Old: { ...STARTS, prompt: 'Old.' }, Done: { complete_task_on_enter: true } };
    const workflow = await addWorkflow(api, steps, runBy(agent));
    const task = await workflow.addTask('Old', { description: 'Described.', auto_start: true });
    await agent.waitFor({ event: 'waiting' });

    await api.delete(`${workflow.path}/steps/Old?move_to_step_id=Done`);
    agent.release();

    await api.waitForTask(task.id, { state: 'completed', sessions: [{ live: false }] });
    assert.deepEqual(agent.prompts(), []);
  });

  test('an archived task keeps its step and its workflow from being deleted', async () => {
    const workflow = await addWorkflow(api, { Old: {}, Other: {} });
    const task = await workflow.addTask('Old');
    await act(task, 'archive');

    const occupied = { status: 409, code: 'step_occupied', field: 'move_to_step_id' };
    assertProblem(await api.request('DELETE', `${workflow.path}/steps/Old`), occupied);
    assertProblem(await api.request('DELETE', workflow.path), { status: 409, code: 'in_use' });
    await api.delete(`/tasks/${task.id}`);
    await api.delete(`${workflow.path}/steps/Old`);
    await api.delete(workflow.path);

    assertProblem(await api.request('GET', workflow.path), { status: 404 });
  });

  test('tasks that are made while their step is deleted are refused or moved', async () => {
    const workflow = await addWorkflow(api, { Old: {}, Other: { wip_limit: 2 } });
    const body = { workflow_id: workflow.id, workflow_step_id: 'Old' };
    const create = (_, i) => stack.gateways[i % 2].request('POST', '/tasks', body);
    const early = Array.from({ length: 20 }, create);
    await Promise.all(early.slice(0, 3));

    const deletion = api.delete(`${workflow.path}/steps/Old?move_to_step_id=Other`);
    const replies = await Promise.all([...early, ...Array.from({ length: 20 }, create)]);
    await deletion;

    assert.ok(replies.every(({ status }) => status === 201 || status === 404));
    const made = replies.filter(({ status }) => status === 201).length;
    const inOther = `/tasks?workflow_id=${workflow.id}&workflow_step_id=Other`;
    assert.equal((await api.get(inOther)).total, made);
    const queued = async () => (await api.get(`${inOther}&state=queued`)).total;
    await waitFor('all but two to queue', async () => (await queued()) === made - 2);
  });

  test('what referred to a deleted step goes with it, and the reply says so', async () => {
    const Other = {
      on_turn_complete: [moveTo('Old'), 'disable_plan_mode'],
      pull_from_step_id: 'Old',
      session_target: { kind: 'step', workflow_step_id: 'Old' },
    };
    const workflow = await addWorkflow(api, { Old: {}, Other });

    const { warnings } = await api.delete(`${workflow.path}/steps/Old`);

    const fields = warnings.map((warning) => warning.match(/"Other".*"Old" in (\w+)/)[1]);
    assert.deepEqual(fields, ['on_turn_complete', 'pull_from_step_id', 'session_target']);
    const [step] = (await api.get(workflow.path)).steps;
    assert.deepEqual(step.on_turn_complete, [{ type: 'disable_plan_mode' }]);
    assert.deepEqual([step.pull_from_step_id, step.session_target], [undefined, undefined]);
  });

  test('a new time to archive applies to the tasks that are there', async () => {
    const workflow = await addWorkflow(api, { Done: {} });
    const [old, recent] = await addTasks(workflow, 'Done', [{}, {}]);
    const backdate = `UPDATE tasks SET entered_step_at = now() - interval '2 hours' WHERE id = :'id'`;
    await stack.sql(backdate, { id: old.id });

    await api.patch(`${workflow.path}/steps/Done`, { auto_archive_after_hours: 1 });

    await api.waitForTask(old.id, (task) => task.archived_at);
    assert.equal((await read(recent)).archived_at, undefined);
  });

  test('an edit that would break the workflow is refused, and changes nothing', async () => {
    const workflow = await addWorkflow(api, { A: {}, B: { pull_from_step_id: 'A' } });
    const single = await addWorkflow(api, { Only: {} });
    const before = await api.get(workflow.path);
    const steps = `${workflow.path}/steps`;
    const cases = [
      ['POST', steps, { name: ' A ' }, 409, 'name'],
      ['POST', steps, { name: 'C', position: -1 }, 400, 'position'],
      ['PATCH', `${steps}/A`, { pull_from_step_id: 'B' }, 400, 'pull_from_step_id'],
      ['PATCH', `${steps}/A`, { wip_limit: -1 }, 400, 'wip_limit'],
      ['PATCH', `${steps}/A`, { on_turn_start: [moveTo('Only')] }, 400, 'on_turn_start'],
      ['PATCH', `${steps}/A`, { on_exit: [{ type: 'move_to_next' }] }, 400, 'on_exit'],
      ['PATCH', `${steps}/A`, { agent_profile: { model: 'm' } }, 400, 'agent_profile.agent_name'],
      ['PATCH', `${steps}/Missing`, { name: 'C' }, 404, 'id'],
      ['PATCH', workflow.path, { name: single.name }, 409, 'name'],
      ['DELETE', `${steps}/A?move_to_step_id=A`, undefined, 400, 'move_to_step_id'],
      ['DELETE', `${steps}/A?move_to_step_id=Only`, undefined, 404, 'move_to_step_id'],
      ['DELETE', `${single.path}/steps/Only`, undefined, 400, 'steps'],
      ['POST', '/workflows', { name: 'Empty', steps: [] }, 400, 'steps'],
    ];

    for (const [method, path, body, status, field] of cases) {
      assertProblem(await api.request(method, path, body), { status, field });
    }

    assert.deepEqual(await api.get(workflow.path), before);
  });

  test('one step is the start, and null clears a field', async () => {
    const B = { ...runBy({ name: 'someone' }), ...STARTS };
    const workflow = await addWorkflow(api, { A: { is_start_step: true }, B });

    const changes = { is_start_step: true, agent_profile: null, on_enter: null };
    const step = await api.patch(`${workflow.path}/steps/b`, changes);

    assert.deepEqual([step.agent_profile, step.on_enter], [undefined, []]);
    const { steps } = await api.get(workflow.path);
    assert.deepEqual(
      steps.map((one) => one.is_start_step),
      [false, true],
    );
  });

  test("only an admin of the workflow's workspace may edit it", async () => {
    const workflow = await addWorkflow(api, { A: {} });
    const elsewhere = await api.post('/workspaces', { name: uniqueName('team') });
    const [member, admin] = await Promise.all([api.asRole('member'), api.asRole('admin')]);
    const stranger = await api.asRole('admin', elsewhere.id);
    const add = (client) => client.request('POST', `${workflow.path}/steps`, { name: 'B' });

    assertProblem(await add(member), { status: 403 });
    assertProblem(await add(stranger), { status: 404 });
    assertProblem(await stranger.request('GET', `${workflow.path}/export`), { status: 404 });
    assert.equal((await add(admin)).status, 201);
    await stranger.delete('/workflows/Kanban');
    assert.equal((await api.get(`/workspaces/${elsewhere.id}`)).default_workflow_id, undefined);
  });
});
