// What counts as silence, and what does not.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { isAlive, useStack } from '../support/index.js';

const stack = await useStack({ settings: { silence_timeout_s: 2, start_timeout_s: 6 } });
const { api } = stack;

async function assertTimesOut(behaviour, prompt) {
  const agent = await stack.addAgent(behaviour);
  const task = await stack.launch(agent, prompt);
  const failed = await api.waitForTask(task.id, { state: 'failed' });
  assert.equal(failed.status_summary.active_error.cause, 'timeout');
  assert.ok(!isAlive(agent.starts()[0].pid));
}

describe('timeouts', { concurrency: true }, () => {
  test('an agent that never becomes ready fails', () =>
    assertTimesOut({ on: { 'session/new': '@hang' } }, 'hello'));

  test('a prompt that never gets an event fails', () => assertTimesOut({}, '@hang'));

  test('silence in mid-turn gives one notice, and the turn may still end well', async () => {
    const task = await stack.launch(await stack.addAgent(), '@say working\n@sleep 6000');
    await api.waitForTask(task.id, { workflow_step_name: 'Review' });
    const notices = await api.messages(task.id, 'notice');
    assert.equal(notices.length, 1);
    assert.match(notices[0].text, /silent for 2 s/);
  });

  test('waiting for a person is not silence', async () => {
    const asking = await stack.launch(await stack.addAgent(), '@ask make install');
    await api.waitForTask(asking.id, { waiting_for: 'permission' });

    // A silence that began later has run out by the time this returns.
    await assertTimesOut({}, '@hang');

    assert.equal((await api.get(`/tasks/${asking.id}`)).waiting_for, 'permission');
    assert.deepEqual(await api.messages(asking.id, 'notice'), []);
  });
});
