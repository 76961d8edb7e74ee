// Three replicas of everything, on a database that was empty: each piece of work has one owner.
import assert from 'node:assert/strict';
import http from 'node:http';
import { test } from 'node:test';

import { useStack, waitFor } from '../support/index.js';

const TIMEOUT_S = 5;
const RACES = 3;
const IN_REVIEW = { state: 'waiting', workflow_step_name: 'Review' };

const stack = await useStack({
  replicas: 3,
  settings: {
    launcher_slots: 1,
    lease_s: TIMEOUT_S,
    start_timeout_s: TIMEOUT_S,
    git_timeout_s: TIMEOUT_S,
    setup_timeout_s: TIMEOUT_S,
    cancel_timeout_s: TIMEOUT_S,
    silence_timeout_s: TIMEOUT_S + 1,
  },
});
const { api, gateways } = stack;

const promptsOf = (agent) => agent.prompts().map((prompt) => prompt.text);

/** Posts, and hangs up on the reply without reading it. */
function postAndLoseReply(gateway, path, body) {
  return new Promise((resolve, reject) => {
    const headers = { authorization: `Bearer ${stack.token}`, 'content-type': 'application/json' };
    const request = http.request(`${gateway.url}/api/v1${path}`, { method: 'POST', headers });
    request.on('error', reject).on('response', (response) => resolve(response.destroy()));
    request.end(JSON.stringify(body));
  });
}

test('replicas that boot together migrate once, dispatch once, and all stream the events', async () => {
  const agent = await stack.addAgent();
  const streams = await Promise.all(gateways.map((gateway) => gateway.events()));

  const task = await stack.launch(agent, 'hello');

  for (const stream of streams) {
    await stream.waitFor({ event: 'task', data: { id: task.id, ...IN_REVIEW } });
    stream.close();
  }
  assert.deepEqual(promptsOf(agent), ['hello']);
  assert.equal(agent.starts().length, 1);
  // A second migration would be refused for the tables that exist, and its engine would log that.
  const readyEngines = () => stack.logs('workflow-engine').match(/: ready$/gm)?.length;
  await waitFor('every engine to be ready', () => readyEngines() === stack.replicas);
  assert.doesNotMatch(stack.logs('workflow-engine'), / error /);
  assert.deepEqual(await stack.rows('SELECT name FROM workspaces'), [{ name: 'default' }]);
  assert.deepEqual(await stack.rows('SELECT name FROM workflows'), [{ name: 'Kanban' }]);
});

test('a creation with a start, raced by starts through other gateways, runs one process', async () => {
  for (let race = 0; race < RACES; race++) {
    const agent = await stack.addAgent();
    const fields = {
      description: '@wait',
      external_id: `race ${race}`,
      agent_profile_id: agent.id,
    };
    const [creator, ...rivals] = gateways.map((_, at) => gateways[(race + at) % gateways.length]);
    // A rival learns the task's id as early as anyone can: from creating it with the same key.
    const startThrough = async (gateway) => {
      const { id } = await gateway.post('/tasks', fields);
      return gateway.request('POST', `/tasks/${id}/start`, {});
    };

    const [task, ...starts] = await Promise.all([
      creator.post('/tasks', { ...fields, start_agent: true }),
      ...rivals.map(startThrough),
    ]);

    for (const start of starts) {
      assert.ok(start.body.id === task.id || start.body.code === 'already_started', start.text);
    }
    assert.ok(starts.some((start) => start.status === 409));
    agent.release();
    const settled = await api.waitForTask(task.id, IN_REVIEW);
    assert.equal(settled.sessions.length, 1);
    assert.equal(agent.starts().length, 1);
    assert.deepEqual(promptsOf(agent), ['@wait']);
  }
});

test('a message whose reply was lost, repeated with its key, is one turn and the first result', async () => {
  const agent = await stack.addAgent();
  const task = await api.post('/tasks', { title: 'chat', agent_profile_id: agent.id });
  const path = `/tasks/${task.id}/messages`;
  const message = { text: 'only once', external_id: 'sent twice' };
  await postAndLoseReply(gateways[0], path, message);

  const early = await gateways[1].post(path, message);
  await api.waitForTask(task.id, IN_REVIEW);
  const late = await gateways[2].post(path, message);

  const stored = await api.messages(task.id, 'user');
  assert.equal(stored.length, 1);
  for (const repeat of [early, late]) {
    assert.deepEqual([repeat.id, repeat.seq], [stored[0].id, stored[0].seq]);
  }
  assert.equal((await api.get(`/tasks/${task.id}`)).state, 'waiting');
  assert.deepEqual(promptsOf(agent), ['only once']);
});

test('five tasks all get the one slot, though the first outlasts every time-out', async () => {
  const occupant = await stack.addAgent();
  const agent = await stack.addAgent();
  const launchAndRun = async (runner) => {
    const task = await stack.launch(runner, '@say busy\n@wait');
    return api.waitForTask(task.id, { state: 'running' });
  };
  // Each launcher has a slot. Two stay taken, which leaves one.
  await Promise.all([launchAndRun(occupant), launchAndRun(occupant)]);
  const first = await launchAndRun(agent);
  const texts = ['second', 'third', 'fourth', 'fifth'];
  const others = await Promise.all(texts.map((text) => stack.launch(agent, text)));

  await api.waitForMessage(first.id, { kind: 'notice', text: /silent/ });
  for (const task of others) {
    assert.equal((await api.get(`/tasks/${task.id}`)).waiting_for, 'launcher_slot');
  }
  agent.release();

  for (const task of [first, ...others]) {
    await api.waitForTask(task.id, IN_REVIEW);
    assert.deepEqual(await api.messages(task.id, 'error'), []);
  }
  assert.deepEqual(promptsOf(agent).slice(1).sort(), texts.sort());
  occupant.release();
});
