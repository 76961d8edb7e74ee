// A launcher's slots and its lease, and a database that goes away.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  Repository,
  childrenOf,
  isAlive,
  startStack,
  useStack,
  waitFor,
} from '../support/index.js';

const IN_REVIEW = { state: 'waiting', workflow_step_name: 'Review' };
const stack = await useStack({ settings: { launcher_slots: 1, start_timeout_s: 5 } });
const { api } = stack;

test('tasks take one slot in turn, by priority and then by age, ending idle agents', async () => {
  const agent = await stack.addAgent();
  await stack.launch(agent, '@say first\n@wait');
  await agent.waitForPrompt();
  const waiting = [
    await stack.launch(agent, 'older'),
    await stack.launch(agent, 'newer'),
    await stack.launch(agent, 'urgent', { priority: 5 }),
  ];
  assert.ok(
    waiting.every((task) => task.state === 'queued' && task.waiting_for === 'launcher_slot'),
  );

  agent.release();

  await Promise.all(waiting.map((task) => api.waitForTask(task.id, IN_REVIEW)));
  const order = agent.prompts().map((prompt) => prompt.text);
  assert.deepEqual(order.slice(1), ['urgent', 'older', 'newer']);
});

test('a new engine finds the tasks that were in line', async () => {
  const agent = await stack.addAgent();
  await stack.launch(agent, '@say first\n@wait');
  await agent.waitForPrompt();
  const waiting = await stack.launch(agent, 'second');

  await stack.kill('workflow-engine');
  agent.release();

  await api.waitForTask(waiting.id, IN_REVIEW);
  assert.equal(agent.prompts().length, 2);
});

test('a turn goes on through a crash of PostgreSQL, and loses no output', async () => {
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@say before\n@wait\n@stream 50');
  await api.waitForMessage(task.id, { text: 'before' });
  const postgres = childrenOf(stack.up.pid).find((child) => child.name === 'postgres');

  process.kill(postgres.pid, 'SIGQUIT');
  agent.release();

  await waitFor('PostgreSQL to end', () => !isAlive(postgres.pid));
  await stack.waitUntilReady();
  await api.waitForTask(task.id, IN_REVIEW);
  const chunks = Array.from({ length: 50 }, (_, i) => `${i + 1} `).join('');
  const answer = (await api.messages(task.id, 'agent')).map((message) => message.text).join('');
  assert.equal(answer, `before${chunks}`);
  assert.equal(agent.starts().length, 1);
});

test('a clean shutdown is no failure, and its turn can be continued', async () => {
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@say half\n@hang');
  await api.waitForMessage(task.id, { text: 'half' });

  await stack.restart();

  const stopped = await api.get(`/tasks/${task.id}`);
  assert.deepEqual([stopped.state, stopped.status_summary], ['waiting', {}]);
  assert.equal(stopped.sessions[0].interrupted, true);
  await api.post(`/tasks/${task.id}/continue`);
  await api.waitForTask(task.id, IN_REVIEW);
});

test('a frozen launcher loses its lease, and its agent is dead before the task is told', async (t) => {
  const leased = await startStack(t, { settings: { lease_s: 3 } });
  const agent = await leased.addAgent();
  const task = await leased.launch(agent, '@say working\n@hang');
  await leased.api.waitForMessage(task.id, { text: 'working' });

  leased.signal('launcher', 'SIGSTOP');
  const failed = await leased.api.waitForTask(task.id, { state: 'failed' });
  const agentLived = isAlive(agent.starts()[0].pid);
  leased.signal('launcher', 'SIGCONT');

  assert.equal(agentLived, false);
  assert.equal(failed.status_summary.active_error.cause, 'launcher_lost');
  await leased.api.post(`/tasks/${task.id}/continue`);
  await leased.api.waitForTask(task.id, IN_REVIEW);
});

test('tasks whose launcher is gone for good say so, and can wait or start afresh', async (t) => {
  const moved = await startStack(t, { settings: { lease_s: 3, launcher_slots: 1 } });
  const agent = await moved.addAgent();
  const repositories = [{ repository_id: (await moved.addRepository(Repository.origin().url)).id }];
  const { id } = await moved.launch(agent, '@write old.txt old', { repositories });
  await moved.api.waitForTask(id, IN_REVIEW);
  await moved.launch(agent, '@say busy\n@hang');
  await agent.waitForPrompt(2);
  await moved.api.post(`/tasks/${id}/messages`, { text: 'go on' });
  const recover = (action, { stamp }) =>
    moved.api.post(`/tasks/${id}/recover`, { action, error_stamp: stamp });
  const failure = async () =>
    (await moved.api.waitForTask(id, { state: 'failed' })).status_summary.task_error;

  await moved.stop();
  const disk = path.join(moved.dataDir, 'launchers');
  fs.renameSync(path.join(disk, '1'), path.join(disk, 'gone'));
  await moved.start();

  const first = await failure();
  assert.equal(first.cause, 'launcher_gone');
  assert.deepEqual(first.recovery_actions, ['retry_launch', 'start_afresh']);
  await recover('retry_launch', first);
  const second = await failure();
  assert.notEqual(second.stamp, first.stamp);
  await recover('start_afresh', second);
  const task = await moved.api.waitForTask(id, IN_REVIEW);
  const { text, cwd } = agent.prompts()[2];
  assert.match(text, /described as:\n\n> @write old.txt old\n\ngo on$/);
  assert.equal(fs.existsSync(path.join(cwd, 'old.txt')), false);
  assert.ok(task.repositories[0].branch);
  assert.deepEqual(task.status_summary, {});
});
