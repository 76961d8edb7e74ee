// Who gets the slots that one commit frees, while tasks are in line and others arrive.
import assert from 'node:assert/strict';
import { afterEach, test } from 'node:test';

import { useStack, waitFor } from '../support/index.js';
import { holdLock } from '../support/monitoring.js';

const FOREVER_MS = 600_000;
const HELD_WRITES = `SELECT pid FROM pg_locks
                      WHERE relation = 'history'::regclass AND mode = 'RowExclusiveLock' AND NOT granted
                        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

const stack = await useStack({ settings: { launcher_slots: 2 } });
const { api } = stack;

const addAgent = (profile) => stack.addInstantAgent({ profile, delayMs: FOREVER_MS });
const launch = (agent) => stack.launch(agent, 'work', { workspace_id: agent.profile.workspace_id });

async function occupy(agent) {
  const before = agent.prompts().length;
  await launch(agent);
  await waitFor('its prompt', () => agent.prompts().length > before);
}

/** Depths come with heartbeats: there may be none yet, or an earlier one that tells of other items. */
function waitForDepth(name, least) {
  const askedAt = Date.now();
  return waitFor(`${least} in the queue ${name}`, async () => {
    const { queues } = await api.get('/ops/queues');
    const queue = queues.find((one) => one.queue === name);
    return queue?.depth >= least && Date.parse(queue.measured_at) > askedAt;
  });
}

/** Holds up one batch, so that the next has the requests and the ends of the agent's processes. */
async function inOneBatch(t, requests, agent) {
  const unlock = await holdLock(t, stack, 'LOCK history');
  const replies = [api.post('/tasks', { title: 'held up' })];
  try {
    await waitFor('the batch to be held up', async () => (await stack.rows(HELD_WRITES)).length);
    replies.push(...requests.map((send) => send()));
    await waitForDepth('commands', replies.length);
    agent.prompts().forEach(({ pid }) => process.kill(pid, 'SIGKILL'));
    await waitForDepth('reports', agent.prompts().length);
  } finally {
    unlock();
  }
  return (await Promise.all(replies)).slice(1);
}

afterEach(async () => {
  for (const { id } of await stack.rows('SELECT id FROM tasks WHERE archived_at IS NULL')) {
    await api.post(`/tasks/${id}/archive`);
  }
  const usedSlots = 'SELECT sum(used_slots) FROM launchers';
  await waitFor('the agents to end', async () => Number(await stack.sql(usedSlots)) === 0);
});

test('newcomers get the slots that the line leaves over, at once, and no others', async (t) => {
  const agent = await addAgent();
  await occupy(agent);
  await occupy(agent);
  const inLine = await launch(agent);
  assert.equal(inLine.waiting_for, 'launcher_slot');

  const newcomers = await inOneBatch(t, [() => launch(agent), () => launch(agent)], agent);

  assert.deepEqual(newcomers.map(({ state }) => state).sort(), ['queued', 'starting']);
  await api.waitForTask(inLine.id, { state: 'running' });
});

test("a slot that the head of a limited workspace's line gives up goes to its next", async (t) => {
  const workspace = await api.post('/workspaces', { name: 'limited', max_live_agents: 1 });
  const [limited, other] = [await addAgent({ workspace_id: workspace.id }), await addAgent()];
  await occupy(limited);
  await occupy(other);
  const [head, next] = [await launch(limited), await launch(limited)];

  const requests = [() => launch(other), () => api.post(`/tasks/${head.id}/archive`)];
  const [newcomer] = await inOneBatch(t, requests, limited);

  assert.equal(newcomer.state, 'queued');
  await api.waitForTask(next.id, { state: 'running' });
});
