// Three engines that compete for slots, while connections are cut and the catalog changes.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { useStack, waitFor } from '../support/index.js';
import { ADVANCES, STARTS, addWorkflow, runBy } from '../support/workflows.js';

const TASKS = 90;
const DISTURBANCES = 6;

const stack = await useStack({ replicas: 3, settings: { launcher_slots: 2 } });

const CUT_CONNECTIONS = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                          WHERE datname = current_database() AND application_name = 'slipway'`;
const MISCOUNTED = `
  SELECT name FROM workflow_steps s
   WHERE wip_limit > 0 AND (admitted_tasks > wip_limit OR admitted_tasks <>
         (SELECT count(*) FROM tasks WHERE workflow_step_id = s.id AND admitted))
  UNION ALL
  SELECT name FROM launchers l
   WHERE used_slots > slots OR used_slots <>
         (SELECT count(*) FROM sessions WHERE launcher_epoch = l.epoch AND phase <> 'dormant')`;

/** Repeats a request for as long as the database is away. */
function insist(gateway, method, path, body) {
  return waitFor(`${method} ${path} to be served`, async () => {
    const reply = await stack.gateways[gateway % stack.replicas].request(method, path, body);
    assert.ok(reply.status < 300 || reply.status === 503, reply.text);
    return reply.status < 300;
  });
}

test('slots and WIP stay counted exactly, and each prompt is delivered once', async () => {
  const agent = await stack.addInstantAgent({ delayMs: 10 });
  const steps = {
    First: { wip_limit: 8, ...STARTS, ...ADVANCES, prompt: 'first {{task_prompt}}' },
    Second: { wip_limit: 3, ...STARTS, ...ADVANCES, prompt: 'second {{task_prompt}}' },
    Out: {},
  };
  const workflow = await addWorkflow(stack.api, steps, runBy(agent));
  const keys = Array.from({ length: TASKS }, (_, number) => `task ${number}`);
  const create = (key, gateway) => {
    const fields = { description: key, external_id: key, auto_start: true };
    return insist(gateway, 'POST', '/tasks', { ...fields, workflow_id: workflow.id });
  };
  const disturb = async () => {
    for (let round = 0; round < DISTURBANCES; round++) {
      await waitFor('more prompts', () => agent.prompts().length >= (round * TASKS) / 4);
      await insist(round, 'PATCH', workflow.path, { description: `round ${round}` });
      await stack.sql(CUT_CONNECTIONS);
      assert.deepEqual(await stack.rows(MISCOUNTED), []);
    }
  };

  const twice = keys.flatMap((key, number) => [create(key, number), create(key, number + 1)]);
  await Promise.all([...twice, disturb()]);

  const unfinished = `SELECT state, waiting_for FROM tasks
                       WHERE workflow_step_id <> '${workflow.steps[2].id}' OR launcher_epoch <> 0`;
  const isFinished = async () => {
    assert.deepEqual(await stack.rows(MISCOUNTED), []);
    return (await stack.rows(unfinished)).length === 0;
  };
  await waitFor('every task to finish', isFinished, { explain: () => stack.rows(unfinished) });
  const expected = keys.flatMap((key) => [`first ${key}`, `second ${key}`]);
  const delivered = agent.prompts().map((prompt) => prompt.text);
  assert.deepEqual(delivered.sort(), expected.sort());
});
