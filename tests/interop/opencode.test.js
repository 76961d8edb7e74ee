import assert from 'node:assert/strict';
import { test } from 'node:test';

import { OPENCODE } from './agents.js';
import { testScenarios } from './scenarios.js';
import { failureOf, launch } from './setting.js';

const { api, stack } = await testScenarios(OPENCODE);

test('opencode does not advance the task when its model gives no answer', async () => {
  assert.equal((await failureOf(api, await launch(api, 'MOCK_EMPTY'))).cause, 'empty_answer');
});

test("opencode with a key but no model does not use its maker's free one", async () => {
  const env = { ANTHROPIC_API_KEY: 'stand-in' };
  const { command } = await api.get('/agent-profiles/opencode');
  const profile = await api.post('/agent-profiles', { name: 'no-model', command, env });

  const failure = await failureOf(api, await stack.launch(profile, 'Work.'));

  assert.equal(failure.cause, 'model_not_chosen');
  assert.match(failure.message, /"opencode\//);
});
