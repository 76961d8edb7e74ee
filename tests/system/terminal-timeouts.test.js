// Terminal programs that never become ready, or never take their prompt.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { isAlive, keys, useStack, waitForScreen } from '../support/index.js';

const stack = await useStack({ settings: { silence_timeout_s: 3, start_timeout_s: 6 } });
const { api } = stack;

async function assertTimesOut(agent) {
  const task = await stack.launch(agent, 'hello');
  const failed = await api.waitForTask(task.id, { state: 'failed' });
  assert.equal(failed.status_summary.active_error.cause, 'timeout');
  assert.equal(failed.workflow_step_name, 'In Progress');
  assert.equal(failed.sessions[0].held_messages, 1);
  assert.ok(!isAlive(agent.starts()[0].pid));
}

describe('terminal time-outs', { concurrency: true }, () => {
  test('a program that never shows its pattern fails', async () => {
    await assertTimesOut(await stack.addTerminal({ profile: { ready_pattern: 'never' } }));
  });

  test('an echo is no acknowledgement, even with the ready pattern in it', async () => {
    const profile = { ready_pattern: 'ready> ' };
    const agent = await stack.addTerminal({ ignoreEnterMs: 60_000, profile });
    await assertTimesOut(agent);
    assert.equal(agent.log({ event: 'ignored enter' }).length, 1);
  });

  test('a person can answer a question that precedes readiness, which is no turn', async () => {
    const script = 'echo "trust?"; read -r _; printf "> "; read -r line; echo "got $line"';
    const profile = { kind: 'passthrough', ready_pattern: '> $', command: ['sh', '-c', script] };
    const task = await stack.launch(
      await api.post('/agent-profiles', { name: 'wary', ...profile }),
      'x',
    );
    await waitForScreen(api, task.id, /trust\?/);

    await api.post(`/tasks/${task.id}/terminal`, keys('y\r'));

    await api.waitForMessage(task.id, { kind: 'agent', text: 'got x' });
    assert.ok((await api.history(task.id)).every((event) => event.kind !== 'line_typed'));
  });
});
