// The prompt that a task is created with, through each door and to each kind of agent.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { Mcp, keys, uniqueName, useStack } from '../support/index.js';
import { ADVANCES, PASSES_ON, STARTS, addWorkflow, boardOf } from '../support/workflows.js';
import { journey, promptTexts, runBy } from '../support/workflows.js';

const stack = await useStack({ settings: { launcher_slots: 64 } });
const { api } = stack;
const { act, move, read, restsIn, send } = boardOf(api);

const DOORS = {
  REST: (fields) => api.post('/tasks', fields),
  MCP: ({ description, ...fields }) =>
    new Mcp(api).call('create_task', { prompt: description, ...fields }),
};

const AGENT_KINDS = {
  ACP: () => stack.addAgent({ models: ['small', 'large'], modes: ['ask', 'edit'] }),
  passthrough: () => stack.addTerminal(),
};

const OVERRIDES = { model: 'large', mode: 'edit' };
// The agent keeps this turn open until its `release()`.
const HOLDING = 'Add a login page.\n@wait';

/** Backlog passes a prompt on to Spec, which has its own agent and passes the task to review. */
function addSpecWorkflow(agent, spec = {}, overrides = {}) {
  return addWorkflow(api, {
    Backlog: { is_start_step: true, ...PASSES_ON },
    Spec: {
      ...runBy(agent, overrides),
      prompt: 'Specify: {{task_prompt}}',
      ...STARTS,
      ...ADVANCES,
      on_turn_start: ['move_to_previous'],
      ...spec,
    },
    'Spec Review': {},
  });
}

const inBacklog = (workflow, fields) => ({
  workflow_id: workflow.name,
  workflow_step_id: 'Backlog',
  start_agent: true,
  description: 'Add a login page.',
  ...fields,
});

async function assertSpecifiedOnce(task, agent) {
  const prompt = await agent.waitForPrompt();
  assert.equal((await read(task)).workflow_step_name, 'Spec');
  agent.release();
  const finished = await restsIn(task, 'Spec Review');

  assert.deepEqual(promptTexts(agent), [`Specify: ${HOLDING}`]);
  assert.deepEqual({ model: prompt.model, mode: prompt.mode }, OVERRIDES);
  const profiles = finished.sessions.map((session) => session.agent_profile_id);
  assert.deepEqual(profiles, [agent.id]);
  const messages = await api.messages(task.id, 'user');
  const sent = messages.map(({ text, session_id }) => [text, session_id]);
  assert.deepEqual(sent, [[HOLDING, finished.sessions[0].id]]);
  const moves = ['Backlog', 'Spec (on_turn_start)', 'Spec Review (on_turn_complete)'];
  assert.deepEqual(await journey(api, task), moves);
}

function testDelivery(create, addAgent) {
  test('gets one prompt in the step that the trigger chose', async () => {
    const [agent, passedOver] = await Promise.all([addAgent(), addAgent()]);
    const workflow = await addSpecWorkflow(agent, {}, OVERRIDES);
    const fields = { description: HOLDING, agent_profile_id: passedOver.id };

    const task = await create(inBacklog(workflow, fields));

    await assertSpecifiedOnce(task, agent);
    assert.deepEqual(passedOver.starts(), []);
  });

  test('gets that prompt once when a full step admits the task', async () => {
    const agent = await addAgent();
    const workflow = await addSpecWorkflow(agent, { wip_limit: 1 }, OVERRIDES);
    const occupant = await workflow.addTask('Spec');

    const task = await create(inBacklog(workflow, { description: HOLDING }));

    const { workflow_step_name, waiting_for, sessions } = await read(task);
    assert.deepEqual([workflow_step_name, waiting_for, sessions], ['Spec', 'wip_slot', []]);
    assert.deepEqual(agent.starts(), []);
    await act(occupant, 'archive');
    await assertSpecifiedOnce(task, agent);
  });
}

function testControls(create) {
  test('an inferred step runs no trigger, though it is the same step', async () => {
    const agent = await stack.addAgent();
    const workflow = await addWorkflow(api, { Backlog: PASSES_ON, Spec: {} }, runBy(agent));

    const task = await create(inBacklog(workflow, { workflow_step_id: undefined }));

    await restsIn(task, 'Backlog');
    assert.deepEqual(promptTexts(agent), ['Add a login page.']);
    assert.deepEqual(await journey(api, task), ['Backlog']);
  });

  test('blank text, no start and an automatic start run no trigger', async () => {
    const agent = await stack.addAgent();
    const workflow = await addSpecWorkflow(agent);

    const blank = await create(inBacklog(workflow, { description: ' \n' }));
    const unstarted = await create(inBacklog(workflow, { start_agent: false }));
    const automatic = { workflow_step_id: 'Spec', start_agent: false, auto_start: true };
    const entered = await create(inBacklog(workflow, automatic));

    await restsIn(entered, 'Spec Review');
    assert.deepEqual(await journey(api, entered), ['Spec', 'Spec Review (on_turn_complete)']);
    for (const task of [blank, unstarted]) {
      assert.deepEqual(await journey(api, task), ['Backlog']);
      assert.equal((await read(task)).state, 'created');
    }
    assert.deepEqual(promptTexts(agent), ['Specify: Add a login page.']);
  });

  test('a repeated external id launches nothing', async () => {
    const agent = await stack.addAgent();
    const request = inBacklog(await addSpecWorkflow(agent), { external_id: uniqueName('key') });

    const racing = await Promise.all([create(request), create(request), create(request)]);
    await restsIn(racing[0], 'Spec Review');
    const late = await create(request);

    assert.equal(new Set([...racing, late].map(({ id }) => id)).size, 1);
    assert.equal(late.waiting_for, 'input');
    assert.equal(agent.prompts().length, 1);
  });
}

function testFailures(create) {
  test('a profile that is missing fails the task, and no other agent stands in', async () => {
    const other = await stack.addAgent();
    const name = uniqueName('absent');
    const workflow = await addSpecWorkflow({ name });

    const task = await create(inBacklog(workflow, { agent_profile_id: other.id }));

    const { state, sessions, status_summary } = await read(task);
    const failure = status_summary.task_error;
    assert.deepEqual([state, sessions, failure.cause], ['failed', [], 'profile_not_found']);
    const agent = await stack.addAgent({ profile: { name } });
    await act(task, 'recover', { action: 'retry_launch', error_stamp: failure.stamp });
    await restsIn(task, 'Spec Review');
    assert.deepEqual(promptTexts(agent), ['Specify: Add a login page.']);
    assert.equal((await api.messages(task.id, 'user')).length, 1);
    assert.deepEqual(other.starts(), []);
  });

  test('a prompt that cannot be composed fails the session that owns it', async () => {
    const agent = await stack.addAgent();
    const workflow = await addSpecWorkflow(agent, { prompt: '{{task_prompt}}'.repeat(100) });

    const task = await create(inBacklog(workflow, { description: 'x'.repeat(50_000) }));

    const { sessions, status_summary } = await api.waitForTask(task.id, { state: 'failed' });
    assert.equal(sessions[0].error.cause, 'prompt_too_large');
    assert.equal(status_summary.task_error, undefined);
    assert.deepEqual(agent.prompts(), []);
  });

  test('a creation that cannot commit its move launches nothing', async () => {
    const agent = await stack.addAgent();
    const workflow = await addWorkflow(api, { Backlog: PASSES_ON, Refused: {} }, runBy(agent));

    await assert.rejects(create(inBacklog(workflow)), /"status":5\d\d/);

    const witness = await create(inBacklog(workflow, { workflow_step_id: undefined }));
    await restsIn(witness, 'Backlog');
    assert.equal((await api.get(`/tasks?workflow_id=${workflow.id}`)).total, 1);
    assert.equal(agent.starts().length, 1);
  });
}

await stack.sql(`ALTER TABLE history ADD CHECK (to_step_name <> 'Refused')`);

for (const [door, create] of Object.entries(DOORS)) {
  describe(`created through ${door}`, { concurrency: true }, () => {
    for (const [name, addAgent] of Object.entries(AGENT_KINDS)) {
      describe(`the ${name} agent`, { concurrency: true }, () => testDelivery(create, addAgent));
    }
    testControls(create);
    testFailures(create);
  });
}

describe('after creation', { concurrency: true }, () => {
  test("a terminal's first turn runs no second trigger, but the next typed line does", async () => {
    const agent = await stack.addTerminal();
    const workflow = await addSpecWorkflow(agent, { on_turn_complete: [] });
    const task = await api.post('/tasks', inBacklog(workflow));
    await restsIn(task, 'Spec');

    await act(task, 'terminal', keys('More.\r'));

    await restsIn(task, 'Backlog');
    const moves = ['Backlog', 'Spec (on_turn_start)', 'Backlog (on_turn_start)'];
    assert.deepEqual(await journey(api, task), moves);
  });

  test('an ordinary message runs the trigger once, and a bare start does not', async () => {
    const agent = await stack.addAgent();
    const workflow = await addSpecWorkflow(agent);
    const fields = { description: 'Described.', agent_profile_id: agent.id };
    const messaged = await workflow.addTask('Backlog', fields);
    const started = await workflow.addTask('Backlog', fields);

    await send(messaged, 'Go.');
    await restsIn(messaged, 'Spec Review');
    await act(started, 'start');
    await restsIn(started, 'Backlog');

    assert.deepEqual(promptTexts(agent), ['Specify: Go.', 'Described.']);
    assert.deepEqual(await journey(api, started), ['Backlog']);
  });

  test('a task that names no step goes where its start, or the lack of one, leads', async () => {
    const agent = await stack.addAgent();
    const plain = { First: {}, Second: {} };
    const marked = { ...plain, Start: { is_start_step: true } };
    const cases = [
      [{ ...marked, Automatic: STARTS }, 'Automatic', 'Start'],
      [marked, 'Start', 'Start'],
      [plain, 'First', 'First'],
    ];
    for (const [steps, ifStarted, otherwise] of cases) {
      const workflow = await addWorkflow(api, steps, runBy(agent));
      const started = await workflow.addTask(undefined, { start_agent: true });
      const idle = await workflow.addTask();
      assert.deepEqual(
        [started.workflow_step_name, idle.workflow_step_name],
        [ifStarted, otherwise],
      );
    }
  });

  test("a start applies the step's on_enter, but sends only the user's prompt", async () => {
    const agent = await stack.addAgent({ modes: ['ask', 'plan'] });
    const Plan = { ...runBy(agent), on_enter: ['enable_plan_mode', 'auto_start_agent'] };
    const workflow = await addWorkflow(api, { Plan });

    const task = await workflow.addTask('Plan', { description: 'Think.', start_agent: true });

    await restsIn(task, 'Plan');
    const prompts = agent.prompts().map(({ text, mode }) => [text, mode]);
    assert.deepEqual(prompts, [['Think.', 'plan']]);
  });

  test('a replacement that cannot start keeps the prompt and the failure', async () => {
    const first = await stack.addAgent();
    const broken = await stack.addAgent({ on: { 'session/new': '@exit 3' } });
    const workflow = await addSpecWorkflow(broken);
    const task = await workflow.addTask('Backlog', {
      description: 'Hi.',
      agent_profile_id: first.id,
    });
    await act(task, 'start');
    await restsIn(task, 'Backlog');

    await send(task, 'Go.');

    const { sessions } = await api.waitForTask(task.id, { state: 'failed' });
    const causes = sessions.map((session) => session.error?.cause);
    assert.deepEqual(causes, [undefined, 'agent_exited']);
    assert.equal(sessions[1].held_messages, 1);
    assert.deepEqual([promptTexts(first), promptTexts(broken)], [['Hi.'], []]);
  });

  test('a recovery delivers the kept prompt, and runs no second trigger', async () => {
    const agent = await stack.addAgent({ on: { 'session/new': '@exit 3' } });
    const task = await api.post('/tasks', inBacklog(await addSpecWorkflow(agent)));
    const { sessions } = await api.waitForTask(task.id, { state: 'failed' });
    agent.configure({});

    await act(task, 'recover', { action: 'retry_launch', error_stamp: sessions[0].error.stamp });

    await restsIn(task, 'Spec Review');
    assert.deepEqual(promptTexts(agent), ['Specify: Add a login page.']);
    const moves = ['Backlog', 'Spec (on_turn_start)', 'Spec Review (on_turn_complete)'];
    assert.deepEqual(await journey(api, task), moves);
  });

  test('a session that was superseded while starting cannot fail its successor', async () => {
    const slow = await stack.addAgent({ on: { 'session/new': '@wait\n@exit 3' } });
    const successor = await stack.addAgent();
    const workflow = await addWorkflow(api, {
      Backlog: PASSES_ON,
      Spec: runBy(slow),
      Other: runBy(successor),
    });
    const task = await api.post('/tasks', inBacklog(workflow));
    await slow.waitFor({ event: 'waiting' });

    await move(task, 'Other');
    slow.release();

    const settled = { waiting_for: 'input', sessions: [{ live: false }] };
    const { status_summary } = await api.waitForTask(task.id, settled);
    assert.equal(status_summary?.active_error, undefined);
    assert.deepEqual([promptTexts(slow), promptTexts(successor)], [[], ['Add a login page.']]);
  });
});
