// Triggers, sessions and prompts, as the agents see them.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { useStack } from '../support/index.js';
import { ADVANCES, PASSES_ON, STARTS, addWorkflow, boardOf } from '../support/workflows.js';
import { journey, moveTo, promptTexts, runBy } from '../support/workflows.js';

const stack = await useStack({ settings: { launcher_slots: 64, max_automatic_starts: 4 } });
const { api } = stack;
const { act, move, read, restsIn, send } = boardOf(api);

/** Starts an agent in the first step of a new workflow, without that step's on_turn_start. */
async function begin(steps, description, { fields, ...behaviour } = {}) {
  const agent = await stack.addAgent(behaviour);
  const workflow = await addWorkflow(api, steps, fields);
  const task = await workflow.addTask(undefined, { description, agent_profile_id: agent.id });
  await act(task, 'start');
  return { agent, task };
}

const conversations = (agent) => agent.prompts().map(({ params }) => params.sessionId);
const modes = (agent) => agent.prompts().map(({ mode }) => mode);

describe('triggers', { concurrency: true }, () => {
  test('the first move of a list wins, and the other actions still run', async () => {
    const First = {
      on_enter: ['enable_plan_mode'],
      on_turn_complete: [moveTo('Third'), 'move_to_next', 'disable_plan_mode'],
    };
    const steps = { First, Second: {}, Third: {} };
    const { agent, task } = await begin(steps, 'Plan.', { modes: ['ask', 'plan'] });
    await restsIn(task, 'Third');

    await send(task, 'Act.');

    await agent.waitForPrompt(2);
    assert.deepEqual(modes(agent), ['plan', 'ask']);
    assert.deepEqual(await journey(api, task), ['First', 'Third (on_turn_complete)']);
  });

  test('a move past either end, or to the current step, does nothing', async () => {
    const Only = { on_turn_start: ['move_to_previous'], ...ADVANCES, ...STARTS, prompt: 'Go.' };
    const { agent, task } = await begin({ Only }, '');
    await restsIn(task, 'Only');

    await move(task, 'Only');
    await send(task, 'More.');

    await restsIn(task, 'Only');
    assert.deepEqual(await journey(api, task), ['Only']);
    assert.deepEqual(promptTexts(agent), ['Go.', 'More.']);
  });

  test('a move runs on_exit, then on_enter, and the history says who asked', async () => {
    const steps = {
      Plan: { on_enter: ['enable_plan_mode'], on_exit: ['disable_plan_mode'] },
      Build: {
        prompt: 'Build.',
        on_enter: ['auto_start_agent', { type: 'set_session_mode', mode: 'edit' }],
      },
    };
    const { agent, task } = await begin(steps, 'Plan.', { modes: ['ask', 'plan', 'edit'] });
    await restsIn(task, 'Plan');
    const { token } = await api.post('/tokens', { name: 'reviewer', role: 'member' });
    const reviewer = boardOf(api.as(token));

    await reviewer.move(task, 'build');
    await reviewer.send(task, 'Thanks.');

    await agent.waitForPrompt(3);
    assert.deepEqual(modes(agent), ['plan', 'edit', 'edit']);
    const asked = (await api.history(task.id)).filter(({ actor }) => actor === 'reviewer');
    const lines = asked.map((event) => [event.kind, event.from_step_name, event.to_step_name]);
    assert.deepEqual(lines, [
      ['moved', 'Plan', 'Build'],
      ['message_sent', undefined, undefined],
    ]);
  });

  test('each queued message runs on_turn_start once, when its turn comes', async () => {
    const steps = { A: PASSES_ON, B: PASSES_ON, C: PASSES_ON, D: {} };
    const { agent, task } = await begin(steps, '@wait');
    await agent.waitForPrompt();

    await send(task, '@wait second');
    await send(task, 'Third.');
    assert.equal((await read(task)).workflow_step_name, 'A');
    agent.release();
    await agent.waitForPrompt(2);
    assert.equal((await read(task)).workflow_step_name, 'B');
    agent.release('second');

    await restsIn(task, 'C');
    assert.deepEqual(await journey(api, task), ['A', 'B (on_turn_start)', 'C (on_turn_start)']);
  });

  test("on_turn_start neither chains nor auto-starts, but the target's settings apply", async () => {
    const planner = await stack.addAgent({ modes: ['ask', 'plan'] });
    const on_enter = ['auto_start_agent', 'enable_plan_mode'];
    const steps = { A: PASSES_ON, B: { ...PASSES_ON, ...runBy(planner), on_enter }, C: {} };
    const { task } = await begin(steps, 'First.');
    await restsIn(task, 'A');

    await send(task, 'Second.');

    await restsIn(task, 'B');
    assert.deepEqual([promptTexts(planner), modes(planner)], [['Second.'], ['plan']]);
  });

  test('only the last step completes a task, and leaving it reopens the task', async () => {
    const completes = { complete_task_on_enter: true };
    const workflow = await addWorkflow(api, { Open: {}, Early: completes, Done: completes });
    const task = await workflow.addTask();

    assert.equal((await move(task, 'Early')).state, 'created');
    assert.equal((await move(task, 'Done')).state, 'completed');
    assert.equal((await move(task, 'Open')).completed_at, undefined);
  });

  test('a loop of automatic starts stops with a failure, until a person steps in', async () => {
    const steps = {
      Idle: {},
      Ping: { ...STARTS, ...ADVANCES, prompt: 'Ping.' },
      Pong: { ...STARTS, on_turn_complete: ['move_to_previous'], prompt: 'Pong.' },
    };
    const agent = await stack.addAgent();
    const task = await (await addWorkflow(api, steps, runBy(agent))).addTask();
    const stopped = {
      state: 'failed',
      status_summary: { task_error: { cause: 'automation_loop' } },
    };

    await move(task, 'Ping');
    await api.waitForTask(task.id, stopped);
    assert.deepEqual(promptTexts(agent), ['Ping.', 'Pong.', 'Ping.', 'Pong.']);
    await send(task, 'Go on.');

    await agent.waitForPrompt(9);
    await api.waitForTask(task.id, stopped);
    assert.equal(agent.prompts().length, 9);
  });

  test("a loop's failure ends when its step is deleted", async () => {
    const steps = {
      Ping: { ...STARTS, ...ADVANCES, prompt: 'Ping.' },
      Pong: { ...STARTS, on_turn_complete: ['move_to_previous'], prompt: 'Pong.' },
      Idle: {},
    };
    const workflow = await addWorkflow(api, steps, runBy(await stack.addAgent()));
    const task = await workflow.addTask('Ping', { auto_start: true });
    await api.waitForTask(task.id, { state: 'failed', workflow_step_name: 'Ping' });

    await api.delete(`${workflow.path}/steps/Ping?move_to_step_id=Idle`);

    assert.equal((await restsIn(task, 'Idle')).status_summary?.task_error, undefined);
  });
});

describe('the end of a turn', { concurrency: true }, () => {
  test('a step that requires a signal moves on only after its own', async () => {
    const gated = { ...ADVANCES, auto_advance_requires_signal: true };
    const steps = { A: gated, B: { ...gated, ...STARTS, prompt: 'Check.' }, C: {} };
    const { agent, task } = await begin(steps, 'No signal.');
    await restsIn(task, 'A');

    await send(task, '@mcp step_complete {"handoff": "Mind the cache."}');

    await restsIn(task, 'B');
    const expected = 'Check.\n\nHand-off from the previous step:\n\nMind the cache.';
    assert.equal(promptTexts(agent)[2], expected);
  });

  test('a cancel runs on_turn_complete only where the step says so', async () => {
    const steps = { A: ADVANCES, B: { ...ADVANCES, cancel_triggers_turn_complete: true }, C: {} };
    const { agent, task } = await begin(steps, '@hang');
    await agent.waitForPrompt();
    await act(task, 'cancel');
    await restsIn(task, 'A');

    await move(task, 'B');
    await send(task, '@hang');
    await agent.waitForPrompt(2);
    await act(task, 'cancel');

    await restsIn(task, 'C');
  });

  test("an agent's move waits for its turn to end, and replaces the trigger", async () => {
    const script = '@mcp move_task {"workflow_step_id": "C"}\n@wait';
    const { agent, task } = await begin({ A: ADVANCES, B: {}, C: ADVANCES, D: {} }, script);
    await agent.waitFor({ event: 'waiting' });
    assert.equal((await read(task)).workflow_step_name, 'A');

    agent.release();

    await restsIn(task, 'C');
    assert.deepEqual(await journey(api, task), ['A', 'C (agent_request)']);
  });

  test("a turn that began in another step does not run this one's trigger", async () => {
    const { agent, task } = await begin({ A: ADVANCES, B: ADVANCES, C: {} }, '@wait');
    await agent.waitForPrompt();

    await move(task, 'B');
    agent.release();

    await restsIn(task, 'B');
  });
});

describe('sessions', { concurrency: true }, () => {
  const Fresh = { prompt: 'Afresh.', on_enter: ['auto_start_agent', 'reset_agent_context'] };

  test('a reset stops the turn, and comes before the automatic start', async () => {
    const { agent, task } = await begin({ Work: {}, Fresh }, 'Described.');
    await send(task, '@hang');
    await agent.waitForPrompt(2);

    await move(task, 'Fresh');

    const { sessions } = await restsIn(task, 'Fresh');
    assert.deepEqual(promptTexts(agent).slice(2), ['Afresh.\n\nDescribed.']);
    assert.notEqual(conversations(agent)[2], conversations(agent)[0]);
    assert.equal(sessions.length, 1);
  });

  test('a reset is skipped for a new session, and blocks the prompt if it fails', async () => {
    const agent = await stack.addAgent();
    const task = await (await addWorkflow(api, { Idle: {}, Fresh }, runBy(agent))).addTask();
    await move(task, 'Fresh');
    await restsIn(task, 'Fresh');
    assert.doesNotMatch(JSON.stringify(await api.messages(task.id, 'notice')), /reset/);
    agent.configure({ on: { 'session/new': '@error -32603 no more' } });

    await move(task, 'Idle');
    await move(task, 'Fresh');

    await api.waitForTask(task.id, { state: 'failed' });
    assert.deepEqual(promptTexts(agent), ['Afresh.']);
  });

  test("a step's profile gets a session with the checkout and the queued messages", async () => {
    const reviewer = await stack.addAgent();
    const Review = { ...runBy(reviewer), ...STARTS, prompt: 'Review.' };
    const { agent, task } = await begin({ Work: ADVANCES, Review }, 'Described.', {
      on: { 'session/prompt': '@wait' },
    });
    const { cwd } = await agent.waitForPrompt();
    await send(task, 'Queued.');
    await send(task, 'Queued too.');

    agent.release();

    const sessions = [
      { state: 'completed', live: false, primary: false },
      { state: 'waiting', agent_profile_id: reviewer.id, primary: true },
    ];
    await api.waitForTask(task.id, { waiting_for: 'input', sessions });
    assert.deepEqual(promptTexts(reviewer), ['Review.\n\nDescribed.', 'Queued.', 'Queued too.']);
    assert.equal(reviewer.prompts()[0].cwd, cwd);
    assert.equal(agent.prompts().length, 1);
  });

  test('a message that has run its trigger stands in for the automatic prompt', async () => {
    const agent = await stack.addAgent({ on: { 'session/new': '@wait' } });
    const steps = { Idle: {}, Work: { ...STARTS, prompt: 'Work.' } };
    const workflow = await addWorkflow(api, steps, runBy(agent));
    const task = await workflow.addTask('Idle', { description: 'Described.' });
    await send(task, 'Sent.');
    await agent.waitFor({ event: 'waiting' });

    await move(task, 'Work');
    agent.release();

    await restsIn(task, 'Work');
    assert.deepEqual(promptTexts(agent), ['Work.\n\nSent.']);
  });

  test("a step's automatic start takes over from another profile's running turn", async () => {
    const reviewer = await stack.addAgent();
    const Review = { ...runBy(reviewer), ...STARTS, prompt: 'Review.' };
    const { agent, task } = await begin({ Work: {}, Review }, 'Described.');
    await send(task, '@hang');
    await agent.waitForPrompt(2);

    await move(task, 'Review');

    const sessions = [{ state: 'completed', live: false }, { primary: true }];
    await api.waitForTask(task.id, { waiting_for: 'input', sessions });
    assert.deepEqual(promptTexts(reviewer), ['Review.\n\nDescribed.']);
  });

  test("a renamed profile stays its workflows' and steps' agent, in its workspace only", async () => {
    const [writer, reviewer] = await Promise.all([stack.addAgent(), stack.addAgent()]);
    const steps = { Write: { ...STARTS, ...ADVANCES }, Review: { ...STARTS, ...runBy(reviewer) } };
    const workflow = await addWorkflow(api, steps, runBy(writer));
    const { id: workspace_id } = await api.post('/workspaces', { name: 'namesakes' });
    const foreign = await addWorkflow(api, steps, { ...runBy(writer), workspace_id });

    for (const { id, name } of [writer, reviewer]) {
      await api.patch(`/agent-profiles/${id}`, { name: `${name}-renamed` });
    }

    const task = await workflow.addTask('Write', { description: 'Described.', auto_start: true });
    await restsIn(task, 'Review');
    assert.deepEqual([writer, reviewer].map(promptTexts), [['Described.'], ['Described.']]);
    assert.doesNotMatch(JSON.stringify(await api.get(foreign.path)), /renamed/);
  });

  test('a session is chosen only when there is a prompt for it', async () => {
    const other = await stack.addAgent();
    const { agent, task } = await begin({ Work: {}, Idle: runBy(other), Back: {} }, 'First.');
    await restsIn(task, 'Work');

    await move(task, 'Idle');
    await move(task, 'Back');
    await send(task, 'Second.');

    assert.equal((await restsIn(task, 'Back')).sessions.length, 1);
    assert.deepEqual([promptTexts(agent), other.starts()], [['First.', 'Second.'], []]);
  });

  for (const [policy, sessionCount] of [
    ['park', 2],
    ['complete', 3],
  ]) {
    test(`a profile that returns finds its session only if it was parked: ${policy}`, async () => {
      const [writer, reviewer] = await Promise.all([stack.addAgent(), stack.addAgent()]);
      const automatic = { ...STARTS, ...ADVANCES, prompt: 'Go.' };
      const steps = {
        Write: { ...automatic, profile_session_end_policy: policy },
        Review: { ...automatic, ...runBy(reviewer) },
        Revise: automatic,
        End: {},
      };
      const workflow = await addWorkflow(api, steps, runBy(writer));

      const task = await workflow.addTask('Write', { auto_start: true });

      assert.equal((await restsIn(task, 'End')).sessions.length, sessionCount);
      assert.equal(new Set(conversations(writer)).size, sessionCount - 1);
      assert.equal(reviewer.prompts().length, 1);
    });
  }

  test('a step can ask for a new session, the first one, or that of an earlier step', async () => {
    const automatic = { ...STARTS, ...ADVANCES, prompt: 'Go.' };
    const steps = {
      First: ADVANCES,
      New: { ...automatic, profile_session_start_policy: 'new' },
      Initial: { ...automatic, session_target: { kind: 'initial' } },
      Again: { ...automatic, session_target: { kind: 'step', workflow_step_id: 'New' } },
      End: {},
    };
    const { agent, task } = await begin(steps, 'Begin.');

    await restsIn(task, 'End');

    const [first, second, ...rest] = conversations(agent);
    assert.notEqual(first, second);
    assert.deepEqual(rest, [first, second]);
  });
});

describe('prompts', { concurrency: true }, () => {
  test("the first is the workflow's, then the step's, and later ones go verbatim", async () => {
    const Work = { prompt: 'Task {task_id} "{task_title}": {{task_prompt}} {other}' };
    const text = 'Keep {task_id} and {{task_prompt}}.';
    const { agent, task } = await begin({ Work }, text, { fields: { prompt: 'Be brief.' } });

    await send(task, 'Then {task_id}.');

    await agent.waitForPrompt(2);
    const first = `Be brief.\n\nTask ${task.id} "${text}": ${text} {other}`;
    assert.deepEqual(promptTexts(agent), [first, 'Then {task_id}.']);
  });

  test('a description follows a prompt without a placeholder once, and nothing is empty', async () => {
    const steps = {
      A: { ...ADVANCES, prompt: 'Study.' },
      B: { ...STARTS, ...ADVANCES, prompt: 'Round {step_entry_number}.' },
      C: STARTS,
    };
    const { agent, task } = await begin(steps, 'Described.');
    await restsIn(task, 'C');

    await move(task, 'B');

    await restsIn(task, 'C');
    assert.deepEqual(promptTexts(agent), ['Study.\n\nDescribed.', 'Round 1.', 'Round 2.']);
  });
});
