// Starting, queueing, cancelling and continuing, across two replicas of everything.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { assertProblem, useStack } from '../support/index.js';

const stack = await useStack({ replicas: 2 });
const { api, gateways } = stack;
const IN_REVIEW = { state: 'waiting', waiting_for: 'input', workflow_step_name: 'Review' };

const textsOf = (agent) => agent.prompts().map((prompt) => prompt.text);
const throughEach = (count, send) =>
  Promise.all(Array.from({ length: count }, (_, i) => send(gateways[i % gateways.length])));

async function launchBusy() {
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@say busy\n@wait');
  await api.waitForMessage(task.id, { kind: 'agent' });
  const send = (text) => api.post(`/tasks/${task.id}/messages`, { text });
  return { agent, task, send };
}

describe('one task', { concurrency: true }, () => {
  test('a task that is not started stays in the start step, with no session', async () => {
    const agent = await stack.addAgent();

    const task = await api.post('/tasks', { description: 'later', agent_profile_id: agent.id });

    assert.deepEqual(
      [task.state, task.workflow_step_name, task.sessions],
      ['created', 'Backlog', []],
    );
  });

  test('racing starts make one execution, and the losers are told of it', async () => {
    const agent = await stack.addAgent();
    const task = await api.post('/tasks', { description: 'once', agent_profile_id: agent.id });

    const replies = await throughEach(12, (via) =>
      via.request('POST', `/tasks/${task.id}/start`, {}),
    );

    const { sessions } = await api.waitForTask(task.id, IN_REVIEW);
    const losers = replies.filter((reply) => reply.status !== 200);
    assert.equal(losers.length, 11);
    losers.forEach((reply) => assertProblem(reply, { status: 409, code: 'already_started' }));
    assert.ok(losers.every((reply) => reply.body.detail.includes(sessions[0].id)));
    assert.deepEqual([agent.starts().length, textsOf(agent)], [1, ['once']]);
  });

  test('racing creations with one external id make one task and one launch', async () => {
    const agent = await stack.addAgent();
    const body = {
      description: 'x',
      agent_profile_id: agent.id,
      start_agent: true,
      external_id: 'e1',
    };

    const replies = await throughEach(12, (via) => via.request('POST', '/tasks', body));

    assert.equal(new Set(replies.map((reply) => reply.body.id)).size, 1);
    assert.deepEqual(replies.map((reply) => reply.status).sort(), [...Array(11).fill(200), 201]);
    await api.waitForTask(replies[0].body.id, IN_REVIEW);
    assert.equal(agent.prompts().length, 1);
  });

  test('a message that is repeated with its key is one turn, and gives the first result', async () => {
    const agent = await stack.addAgent();
    const task = await api.post('/tasks', { agent_profile_id: agent.id });
    const send = (via) =>
      via.request('POST', `/tasks/${task.id}/messages`, { text: 'hello', external_id: 'm1' });

    const replies = await throughEach(8, send);
    await api.waitForTask(task.id, IN_REVIEW);
    replies.push(await send(api));

    assert.equal(new Set(replies.map((reply) => reply.body.id)).size, 1);
    assert.equal(replies.filter((reply) => reply.status === 201).length, 1);
    assert.deepEqual(textsOf(agent), ['hello']);
  });

  test('messages to a busy agent go in order, one a turn, but for a withdrawn one', async () => {
    const { agent, task, send } = await launchBusy();
    const queued = [await send('one'), await send('two'), await send('three')];

    await api.delete(`/tasks/${task.id}/messages/${queued[1].id}`);
    assert.equal((await api.get(`/tasks/${task.id}`)).sessions[0].queued_messages, 2);
    agent.release();

    await agent.waitForPrompt(3);
    await api.waitForTask(task.id, IN_REVIEW);
    assert.deepEqual(textsOf(agent).slice(1), ['one', 'three']);
    const statuses = (await api.messages(task.id, 'user')).map((message) => message.status);
    assert.deepEqual(statuses, ['delivered', 'delivered', 'withdrawn', 'delivered']);
    const late = await api.request('DELETE', `/tasks/${task.id}/messages/${queued[0].id}`);
    assertProblem(late, { status: 409, code: 'not_queued' });
  });

  test('a cancel holds queued messages until the user sends again', async () => {
    const { agent, task, send } = await launchBusy();
    await send('held');

    await api.post(`/tasks/${task.id}/cancel`);
    const cancelled = await api.waitForTask(task.id, { waiting_for: 'input' });

    assert.equal(cancelled.workflow_step_name, 'In Progress');
    assert.equal(cancelled.sessions[0].held_messages, 1);
    assert.equal(agent.prompts().length, 1);
    await send('next');
    await agent.waitForPrompt(3);
    assert.deepEqual(textsOf(agent).slice(1), ['held', 'next']);
  });

  test('a turn that stops for another reason stays in its step, and says why', async () => {
    const agent = await stack.addAgent();
    const task = await stack.launch(agent, '@say half\n@stop max_tokens');

    const stopped = await api.waitForTask(task.id, { waiting_for: 'input' });

    assert.equal(stopped.workflow_step_name, 'In Progress');
    assert.equal(stopped.sessions[0].stop_reason, 'max_tokens');
    assert.match((await api.messages(task.id, 'notice'))[0].text, /limit of tokens/);
  });

  test('a turn that a crash cut short is continued without its prompt', async () => {
    const agent = await stack.addAgent();
    const task = await stack.launch(agent, '@say half\n@exit 3');
    const failed = await api.waitForTask(task.id, { state: 'failed' });
    assert.equal(failed.sessions[0].interrupted, true);

    await api.post(`/tasks/${task.id}/continue`);

    const finished = await api.waitForTask(task.id, IN_REVIEW);
    assert.match(textsOf(agent)[1], /^Your last turn was cut short\.[^@]*$/);
    assert.equal(agent.log({ event: 'session/resume' }).length, 1);
    assert.equal(finished.status_summary.active_error, undefined);
    assertProblem(await api.request('POST', `/tasks/${task.id}/continue`, {}), {
      code: 'nothing_to_continue',
    });
  });

  test('the history has each move with its cause, and who asked', async () => {
    const agent = await stack.addAgent();
    const task = await api.post('/tasks', { agent_profile_id: agent.id });
    await api.post(`/tasks/${task.id}/messages`, { text: 'go' });
    await api.waitForTask(task.id, IN_REVIEW);

    const done = await api.post(`/tasks/${task.id}/move`, { workflow_step_id: 'Done' });

    const moves = (await api.history(task.id)).filter((event) => event.kind === 'moved');
    assert.equal(done.state, 'completed');
    assert.deepEqual(
      moves.map((move) => [move.to_step_name, move.cause, move.actor]),
      [
        ['In Progress', 'on_turn_start', 'operator'],
        ['Review', 'on_turn_complete', undefined],
        ['Done', 'request', 'operator'],
      ],
    );
  });

  test('a task holds a bounded number of waiting messages', async () => {
    const { task, send } = await launchBusy();
    await Promise.all(Array.from({ length: 100 }, () => send('more')));

    const refused = await api.request('POST', `/tasks/${task.id}/messages`, { text: 'too many' });

    assertProblem(refused, { status: 429, code: 'queue_full' });
    await api.delete(`/tasks/${task.id}`);
  });
});
