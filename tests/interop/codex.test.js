import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Repository } from '../support/index.js';
import { CODEX } from './agents.js';
import { testScenarios } from './scenarios.js';
import { finish, launch } from './setting.js';

const { api, model, stack } = await testScenarios(CODEX);

test("codex's own sandbox works in a confined launcher, and lets a command only read", async () => {
  const repository = await stack.addRepository(Repository.origin().url);
  const input = { cmd: 'cat README.md; touch new.txt', yield_time_ms: 30_000 };

  const task = await launch(api, `MOCK_CALL exec_command ${JSON.stringify(input)}`, repository);

  await finish(api, task);
  const { output } = JSON.parse(model.conversations.at(-1)).at(-1);
  assert.match(output, /hello[^]*new\.txt.*(Read-only file system|Permission denied)/);
});

test("codex has Slipway's tools though a project has a server of that name", async () => {
  const files = { '.codex/config.toml': '[mcp_servers.slipway]\ncommand = "false"\n' };
  const repository = await stack.addRepository(Repository.origin({ files }).url);

  const task = await launch(api, 'MOCK_CALL create_task_plan {"text": "Mine"}', repository);

  await finish(api, task);
  assert.equal((await api.get(`/tasks/${task.id}/plan`)).text, 'Mine');
});

// Last, since Codex stores the key.
test('codex signs in with a key alone', async () => {
  const env = { OPENAI_API_KEY: 'stand-in' };
  await api.patch('/agent-profiles/codex', { env_from: [], env });

  const task = await launch(api, 'Work.');

  const { state } = await api.waitForTask(task.id, { state: /running|failed/ });
  assert.equal(state, 'running');
  await api.post(`/tasks/${task.id}/archive`);
});
