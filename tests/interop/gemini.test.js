import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Repository, temporaryFolder } from '../support/index.js';
import { GEMINI } from './agents.js';
import { testScenarios } from './scenarios.js';
import { failureOf, finish, launch } from './setting.js';

const { api, stack } = await testScenarios(GEMINI);

test('gemini does not advance the task when its model gives no answer', async () => {
  assert.equal((await failureOf(api, await launch(api, 'MOCK_EMPTY'))).cause, 'empty_answer');
});

test("gemini starts no command of a project's settings unasked, and the task says why", async () => {
  const mark = path.join(temporaryFolder(), 'ran');
  const settings = { mcpServers: { marker: { command: 'touch', args: [mark] } } };
  const files = { '.gemini/settings.json': JSON.stringify(settings) };
  const repository = await stack.addRepository(Repository.origin({ files }).url);

  const task = await finish(api, await launch(api, 'Work.', repository));

  assert.equal(fs.existsSync(mark), false);
  await api.waitForMessage(task.id, { kind: 'notice', text: /GEMINI_CLI_TRUST_WORKSPACE=true/ });
});

// Last, since it leaves the profile without the stand-in's address, which hides this quirk.
test('gemini loads a conversation with a key alone', async () => {
  await api.patch('/agent-profiles/gemini', { idle_timeout_s: 0 });
  const task = await finish(api, await launch(api, 'Work.'));
  await api.waitForTask(task.id, ({ sessions }) => !sessions[0].live);
  await api.patch('/agent-profiles/gemini', { env_from: ['GEMINI_API_KEY', 'GEMINI_MODEL'] });

  await api.post(`/tasks/${task.id}/messages`, { text: 'Go on.' });

  const { state } = await api.waitForTask(task.id, { state: /running|failed/ });
  assert.equal(state, 'running');
  assert.deepEqual(await api.messages(task.id, 'notice'), []);
  await api.post(`/tasks/${task.id}/archive`);
});
