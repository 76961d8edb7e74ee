// Who gets the slots that one commit frees, while a task is in line and others arrive.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { useStack, waitFor } from '../support/index.js';
import { holdLock } from '../support/monitoring.js';

const SLOTS = 2;
const FOREVER_MS = 600_000;

const stack = await useStack({ settings: { launcher_slots: SLOTS } });
const { api } = stack;

function waitForDepth(name, least) {
  return waitFor(`${least} in the queue ${name}`, async () => {
    const { queues } = await api.get('/ops/queues');
    return queues.some(({ queue, depth }) => queue === name && depth >= least);
  });
}

test('newcomers get the slots that the line leaves over, at once, and no others', async (t) => {
  const agent = await stack.addInstantAgent({ delayMs: FOREVER_MS });
  const launch = (text) => stack.launch(agent, text);
  for (const task of [await launch('occupant'), await launch('occupant')]) {
    await api.waitForTask(task.id, { state: 'running' });
  }
  await waitFor('both prompts', () => agent.prompts().length === SLOTS);
  const inLine = await launch('in line');
  assert.equal(inLine.waiting_for, 'launcher_slot');

  // While one batch is held up, the next gathers two newcomers and then both agents' ends.
  const unlock = await holdLock(t, stack, 'LOCK history');
  const heldUp = api.post('/tasks', { title: 'held up' });
  await waitForDepth('inbox', 1);
  const newcomers = Promise.all([launch('newcomer'), launch('newcomer')]);
  await waitForDepth('commands', 3);
  agent.prompts().forEach(({ pid }) => process.kill(pid, 'SIGKILL'));
  await waitForDepth('reports', SLOTS);
  unlock();
  await heldUp;

  const states = (await newcomers).map(({ state }) => state);
  assert.deepEqual(states.sort(), ['queued', 'starting']);
  await api.waitForTask(inLine.id, { state: 'running' });
});
