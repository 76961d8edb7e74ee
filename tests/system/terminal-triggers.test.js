// on_turn_start runs for each line typed in a terminal, and never again for a granted prompt.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { keys, useStack, waitForScreen } from '../support/index.js';
import { PASSES_ON, addWorkflow, boardOf, journey } from '../support/workflows.js';
import { promptTexts, runBy } from '../support/workflows.js';

const stack = await useStack();
const { api } = stack;
const { act, restsIn, send } = boardOf(api);

const IN_SECOND = ['First', 'Second (on_turn_start)'];
const start = (workflow, description) =>
  workflow.addTask('First', { description, start_agent: true });

/** Every evaluation of the trigger moves the task one step on. */
function addLadder(agent, steps = {}) {
  const usual = { First: PASSES_ON, Second: PASSES_ON, Third: PASSES_ON, Fourth: PASSES_ON };
  return addWorkflow(api, { ...usual, Fifth: {}, ...steps }, runBy(agent));
}

async function waitUntilBusy(task, agent) {
  await agent.waitFor({ event: 'waiting' });
  await waitForScreen(api, task.id, /(\rworking){3}/);
}

async function assertNextLineLeadsTo(task, agent, step) {
  const before = await journey(api, task);
  await act(task, 'terminal', keys('typed\r'));
  await agent.waitFor({ text: 'typed' });
  await restsIn(task, step);
  assert.deepEqual(await journey(api, task), [...before, `${step} (on_turn_start)`]);
}

describe('the creation prompt in a terminal', { concurrency: true }, () => {
  test('runs the trigger once however long it is active, and each line once more', async () => {
    const agent = await stack.addTerminal();
    const task = await start(await addLadder(agent), '@wait');
    await waitUntilBusy(task, agent);
    agent.release();
    await restsIn(task, 'Second');
    assert.deepEqual(await journey(api, task), IN_SECOND);

    await act(task, 'terminal', keys('one\rtwo\r'));

    await agent.waitForPrompt(3);
    await restsIn(task, 'Fourth');
    assert.deepEqual(promptTexts(agent), ['@wait', 'one', 'two']);
  });

  test('does not run it again after waiting in a queue', async () => {
    const agent = await stack.addTerminal();
    const workflow = await addLadder(agent, { Second: { ...PASSES_ON, wip_limit: 1 } });
    const occupant = await workflow.addTask('Second');
    const task = await start(workflow, 'hello');
    assert.equal(task.waiting_for, 'wip_slot');

    await act(occupant, 'archive');

    await restsIn(task, 'Second');
    await assertNextLineLeadsTo(task, agent, 'Third');
    assert.deepEqual(promptTexts(agent), ['hello', 'typed']);
  });

  test('does not swallow the next line once it is cancelled', async () => {
    const agent = await stack.addTerminal();
    const task = await start(await addLadder(agent), '@wait');
    await waitUntilBusy(task, agent);

    await act(task, 'cancel');

    assert.equal((await restsIn(task, 'Second')).sessions[0].stop_reason, 'cancelled');
    await assertNextLineLeadsTo(task, agent, 'Third');
    assert.equal(agent.starts().length, 1);
  });

  test("runs it once in a successor, whatever the predecessor's end reports", async () => {
    const [first, second] = await Promise.all([stack.addTerminal(), stack.addTerminal()]);
    const theirs = { ...PASSES_ON, ...runBy(second) };
    const task = await start(await addLadder(first, { Third: theirs, Fourth: theirs }), '@wait');
    await waitUntilBusy(task, first);
    first.release();
    await restsIn(task, 'Second');

    await send(task, '@wait');

    await waitUntilBusy(task, second);
    second.release();
    await restsIn(task, 'Third');
    await assertNextLineLeadsTo(task, second, 'Fourth');
    assert.deepEqual([first.prompts().length, second.prompts().length], [1, 2]);
  });
});
