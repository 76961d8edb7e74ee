import assert from 'node:assert/strict';
import { test } from 'node:test';

import { startStack, waitFor } from '../support/index.js';

const SERVICES = ['error-projector', 'gateway', 'launcher', 'workflow-engine'];
const PROMPT = 'the-words-of-a-prompt';

async function failedLaunch(stack) {
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, `${PROMPT}\n@say an-answer\n@exit 3`);
  const failed = await stack.api.waitForTask(task.id, { state: 'failed' });
  const lines = () =>
    stack
      .logs()
      .split('\n')
      .filter((line) => line.includes(task.id));
  await waitFor('every service to have logged the task', () =>
    [/create_task/, /failure raised/, /execution ended/, /projected/].every((event) =>
      lines().some((line) => event.test(line)),
    ),
  );
  assert.doesNotMatch(stack.logs(), new RegExp(`${PROMPT}|an-answer`));
  return { failed, lines: lines() };
}

test('one search of the JSON logs follows a launch through all four services', async (t) => {
  const stack = await startStack(t, { firstStart: true, settings: { log_format: 'json' } });

  const { failed, lines } = await failedLaunch(stack);

  const events = lines.map((line) => JSON.parse(line));
  const servicesOf = (chosen) => [...new Set(chosen.map((event) => event.service))].sort();
  assert.deepEqual(servicesOf(events), SERVICES);
  assert.ok(events.every((event) => event.task_id === failed.id && Date.parse(event.time)));

  const { stamp } = events.find((event) => event.message === 'granted prompt 1');
  assert.ok(stamp.startsWith(`${failed.sessions[0].id}/1/`));
  const stamped = events.filter((event) => event.stamp === stamp);
  assert.deepEqual(servicesOf(stamped), ['launcher', 'workflow-engine']);

  const errorStamp = failed.status_summary.active_error.stamp;
  const aboutFailure = events.filter((event) => event.error_stamp === errorStamp);
  assert.deepEqual(servicesOf(aboutFailure), ['error-projector', 'launcher', 'workflow-engine']);
  assert.doesNotMatch(stack.up.output, new RegExp(failed.id));
});

test('text logs name the task before the message, and stay off the terminal', async (t) => {
  const stack = await startStack(t);

  const { failed, lines } = await failedLaunch(stack);

  const shape = new RegExp(`^\\S+Z info ([a-z-]+)/\\S+ task=${failed.id}( \\w+=\\S+)*: \\w`);
  const services = lines.map((line) => line.match(shape)?.[1]);
  assert.deepEqual([...new Set(services)].sort(), SERVICES);
  assert.doesNotMatch(stack.up.output, new RegExp(failed.id));
});
