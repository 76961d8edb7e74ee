import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { test } from 'node:test';

import { useStack, waitFor } from '../support/index.js';
import { EventStream } from '../support/event-stream.js';

const stack = await useStack({ replicas: 2 });
const [api, otherGateway] = stack.gateways;
const agent = await stack.addAgent();
const IN_REVIEW = { event: 'task', data: { workflow_step_name: 'Review' } };

function entriesOf(events) {
  return events.filter(({ event }) => event === 'message').map(({ id, data }) => ({ id, data }));
}

function answerIn(events) {
  const entries = entriesOf(events).filter(({ data }) => data.kind === 'agent');
  return entries.map(({ data }) => data.text ?? '').join('');
}

function newTask(description) {
  return api.post('/tasks', { description, agent_profile_id: agent.id });
}

test('a watcher on another gateway has all the output before it sees the task settle', async () => {
  const task = await newTask('@stream 2000');
  const streams = await Promise.all([1, 2].map(() => otherGateway.events({ task_id: task.id })));
  await streams[0].waitFor({ event: 'task', data: { state: 'created' } });

  await api.post(`/tasks/${task.id}/start`);

  for (const stream of streams) {
    const settled = await stream.waitFor(IN_REVIEW);
    const before = stream.events.slice(0, stream.events.indexOf(settled));
    const revisions = stream.events.flatMap(({ data }) => data.revision ?? []);
    assert.equal(answerIn(before), Array.from({ length: 2000 }, (_, n) => `${n + 1} `).join(''));
    assert.ok(revisions.every((revision, index) => index === 0 || revision > revisions[index - 1]));
    stream.close();
  }
});

test('a stream replays from the start, from `after`, or from Last-Event-ID', async () => {
  const task = await stack.launch(agent, '@think a\n@say b\\n\\nevent: deleted\n@tool c');
  await api.waitForTask(task.id, IN_REVIEW.data);
  const replay = async (query, headers) => {
    const stream = await api.events({ task_id: task.id, ...query }, headers);
    await stream.waitFor({ event: 'task' });
    stream.close();
    return entriesOf(stream.events);
  };

  const all = await replay();

  assert.equal(all[0].data.text, task.description);
  assert.ok(all.length >= 4 && all.every(({ id, data }) => id === String(data.seq)));
  assert.deepEqual(await replay({ after: all[0].id }), all.slice(1));
  assert.deepEqual(
    await replay({ after: all[0].id }, { 'last-event-id': all[2].id }),
    all.slice(3),
  );
});

test('a client that does not read holds nobody back, and loses nothing', async () => {
  const [pieces, pieceBytes] = [12, 1 << 20];
  const task = await newTask(`@huge ${pieceBytes}\n`.repeat(pieces));
  const headers = { authorization: `Bearer ${stack.token}` };
  const url = `${api.url}/api/v1/events?task_id=${task.id}`;
  const [unread] = await once(http.get(url, { headers, agent: false }), 'response');
  const prompt = await api.events({ task_id: task.id });

  await api.post(`/tasks/${task.id}/start`);
  await prompt.waitFor(IN_REVIEW);
  const late = new EventStream(unread);
  await late.waitFor(IN_REVIEW);

  assert.equal(answerIn(prompt.events).length, pieces * pieceBytes);
  assert.equal(answerIn(late.events).length, pieces * pieceBytes);
  prompt.close();
  late.close();
});

test("a workspace's stream has its own tasks only, and deletion ends a task's", async () => {
  await api.post('/workspaces', { name: 'other' });
  const board = await otherGateway.events();
  await board.waitFor({ event: 'reset' });
  const foreign = await api.post('/tasks', { title: 'foreign', workspace_id: 'other' });
  const task = await newTask('brief');
  await board.waitFor({ event: 'task', data: { id: task.id } });
  const stream = await api.events({ task_id: task.id });

  await api.delete(`/tasks/${task.id}`);

  await board.waitFor({ event: 'deleted', data: { id: task.id } });
  await stream.waitFor({ event: 'deleted', data: { id: task.id } });
  await waitFor('the stream to end', () => stream.ended);
  assert.ok(board.events.every(({ data }) => data.id !== foreign.id));
  board.close();
});

test('a change whose hint is lost still reaches its watcher', async () => {
  const task = await newTask('quiet');
  const stream = await api.events({ task_id: task.id });
  await stream.waitFor({ event: 'task' });

  await stack.sql("UPDATE tasks SET title = 'changed', revision = revision + 1 WHERE id = :'id'", {
    id: task.id,
  });

  await stream.waitFor({ event: 'task', data: { title: 'changed' } });
  stream.close();
});

test('clients that leave give their connections back', async () => {
  const descriptors = () =>
    stack.services('gateway').flatMap(({ pid }) => fs.readdirSync(`/proc/${pid}/fd`)).length;
  const task = await newTask('popular');
  const streams = await Promise.all(
    Array.from({ length: 300 }, () => api.events({ task_id: task.id })),
  );
  await Promise.all(streams.map((stream) => stream.waitFor({ event: 'task' })));
  const before = descriptors();

  streams.forEach((stream) => stream.close());

  await waitFor('the sockets to close', () => descriptors() <= before - streams.length);
});

test('losing an engine tells a board to list again, and a stop ends its stream', async () => {
  const board = await api.events();
  const resets = () => board.events.filter(({ event }) => event === 'reset').length;
  await waitFor('the first reset', resets);

  await stack.kill('workflow-engine');
  await waitFor('another reset', () => resets() > 1);
  await stack.stop();

  await waitFor('the stream to end', () => board.ended);
});
