import assert from 'node:assert/strict';
import { test } from 'node:test';

import { childrenOf, program, waitFor } from '../support/index.js';
import { spareRequests, waitForSpares } from '../support/spares.js';
import { CLAUDE } from './agents.js';
import { testScenarios } from './scenarios.js';
import { cloneProject, descendantsOf, finish, launch } from './setting.js';

const { api, model, stack } = await testScenarios(CLAUDE);

test("a spare works in its task's checkout, under its task's identity, and can resume", async () => {
  await stack.restart({ launcher_slots: 8 });
  await api.patch('/agent-profiles/claude', { permissions: 'allow' });
  const repository = await stack.addRepository(cloneProject().path);
  const work = async (description) => finish(api, await launch(api, description, repository));
  const onSpare = async (act) => {
    await waitForSpares(api, 'agent', 1);
    const hits = await spareRequests(api, 'agent', 'hit');
    const task = await act();
    await waitFor('a hit', async () => (await spareRequests(api, 'agent', 'hit')) > hits);
    await waitFor('the next spare', () => spares().length === 1);
    return task;
  };
  // An adapter that serves a session has a child for it.
  const spares = () =>
    descendantsOf(stack.up.pid).filter(
      ({ pid, argv }) => argv[1]?.endsWith('claude-agent-acp') && childrenOf(pid).length === 0,
    );
  await work('Warm up.');

  const text = '"$SLIPWAY_TASK_ID $(git branch --show-current)"';
  const command = `${program('slipway')} task plan "$SLIPWAY_TASK_ID" --set ${text}`;
  const task = await onSpare(() => work(`Marmalade.\nMOCK_SHELL ${command}`));

  const plan = await api.get(`/tasks/${task.id}/plan`);
  assert.equal(plan.text, `${task.id} ${task.repositories[0].branch}`);
  assert.equal(plan.author, 'agent:claude');

  await api.post(`/tasks/${task.id}/archive`);
  await api.waitForTask(task.id, ({ sessions }) => !sessions[0].live);
  await api.post(`/tasks/${task.id}/unarchive`);
  const call = 'MOCK_CALL mcp__slipway__update_task_plan {"text": "Resumed", "revision": 1}';
  await onSpare(async () => {
    await api.post(`/tasks/${task.id}/messages`, { text: call });
    await finish(api, task);
  });

  assert.equal((await api.get(`/tasks/${task.id}/plan`)).text, 'Resumed');
  assert.match(model.conversations.at(-1), /Marmalade.*update_task_plan/);
});
