import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { useStack } from '../support/index.js';
import { PACKAGES_DIR, cloneProject, snapshot, startRun } from './setting.js';

const AGENT = path.join(PACKAGES_DIR, '@agentclientprotocol/sdk/dist/examples/agent.js');

const stack = await useStack();
await stack.api.post('/agent-profiles', { name: 'example', command: ['node', AGENT] });

test("the SDK's example agent streams its turn, and waits for permission", async () => {
  const clone = cloneProject();
  const before = snapshot(clone);

  const { run, taskId } = await startRun(stack, clone, ['--agent', 'example', 'Improve it.']);
  await run.waitForOutput(/asks for permission: Modifying critical configuration file/);
  assert.match(run.stdout, /I'll help you with that\./);
  await stack.api.waitForTask(taskId, { waiting_for: 'permission' });
  run.write('y\n');
  const result = await run.finished();

  assert.equal(result.status, 0, result.output);
  assert.match(result.stdout, /successfully updated the configuration/);
  const calls = await stack.api.messages(taskId, 'tool_call');
  assert.deepEqual(
    calls.map(({ tool_call: call }) => [call.title, call.status]),
    [
      ['Reading project files', 'completed'],
      ['Modifying critical configuration file', 'completed'],
    ],
  );
  assert.equal((await stack.api.get(`/tasks/${taskId}`)).workflow_step_name, 'Review');
  assert.deepEqual(snapshot(clone), before);
});

test('it cannot resume, so a follow-up after a restart starts afresh and says so', async () => {
  const { run, taskId } = await startRun(stack, cloneProject(), ['--agent', 'example', 'Begin.']);
  run.write('n\n');
  assert.equal((await run.finished()).status, 0, run.output);

  await stack.restart();
  const followUp = await stack.cli(['run', '--task', taskId, 'Go on.'], { input: 'n\n' });

  assert.equal(followUp.status, 0, followUp.output);
  assert.match(followUp.stdout, /I'll skip the configuration update/);
  const notices = await stack.api.messages(taskId, 'notice');
  assert.equal(notices.filter(({ text }) => /conversation/.test(text)).length, 1);
});
