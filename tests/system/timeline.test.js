import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Repository, useStack, waitFor } from '../support/index.js';
import { addWorkflow } from '../support/workflows.js';

const stack = await useStack({ settings: { launcher_slots: 1 } });
const { api } = stack;
const BRIEF = { profile: { idle_timeout_s: 0 } };

const launchesOf = async (task) => (await api.get(`/tasks/${task.id}/timeline`)).launches;
const phasesOf = (launch) => launch.phases.map(({ phase }) => phase);

/** Waits until the task's latest launch is in that phase. */
function reaches(task, phase) {
  return waitFor(`the phase ${phase}`, async () => {
    const current = (await launchesOf(task)).at(-1)?.phases.at(-1);
    return current?.phase === phase && !current.complete && current;
  });
}

test('a timeline shows the phase that a launch is in, and then where its time went', async () => {
  const blocker = await stack.addAgent(BRIEF);
  const agent = await stack.addAgent({ ...BRIEF, on: { 'session/new': '@wait start' } });
  const repository = await stack.addRepository(Repository.origin().url);
  await reaches(await stack.launch(blocker, '@wait'), 'first_event');
  const repositories = [{ repository_id: repository.id }];
  const task = await stack.launch(agent, '@say working\n@wait turn', { repositories });

  const queued = await reaches(task, 'queue');
  blocker.release();
  const starting = await reaches(task, 'agent_start');
  agent.release('start');
  await reaches(task, 'turn');
  agent.release('turn');
  await api.waitForTask(task.id, { workflow_step_name: 'Review' });

  const [launch, ...others] = await launchesOf(task);
  assert.deepEqual(others, []);
  assert.deepEqual(phasesOf(launch), ['queue', 'checkout', 'agent_start', 'first_event', 'turn']);
  assert.ok(launch.phases.every((phase) => phase.complete));
  assert.ok(launch.phases[0].duration_us >= queued.duration_us);
  assert.ok(launch.phases[2].duration_us >= starting.duration_us);
  const totalMs = launch.phases.reduce((sum, phase) => sum + phase.duration_us, 0) / 1000;
  const spanMs = Date.parse(launch.finished_at) - Date.parse(launch.asked_at);
  assert.ok(Math.abs(totalMs - spanMs) <= 1);
  assert.equal(launch.stop_reason, 'end_turn');

  await api.post(`/tasks/${task.id}/messages`, { text: 'again' });
  await waitFor('the second launch', async () => (await launchesOf(task))[1]?.finished_at);
  const both = await launchesOf(task);
  assert.deepEqual(both[0], launch);
  assert.deepEqual(phasesOf(both[1]), phasesOf(launch));
  const { stdout } = await stack.cli(['task', 'timeline', task.id]);
  assert.equal(stdout.match(/^ {2}checkout +[\d.]+ m?s +[█▏]+$/gm).length, 2);
});

test('a failed launch ends in the phase that failed', async () => {
  const agent = await stack.addAgent(BRIEF);
  const repository = await stack.addRepository(Repository.origin().url, { setup_command: 'false' });
  const task = await stack.launch(agent, 'go', {
    repositories: [{ repository_id: repository.id }],
  });

  await api.waitForTask(task.id, { state: 'failed' });

  const [launch] = await launchesOf(task);
  assert.ok(launch.finished_at);
  assert.equal(launch.stop_reason, undefined);
  const outcomes = launch.phases.map(({ phase, complete }) => [phase, complete]);
  assert.deepEqual(outcomes, [
    ['queue', true],
    ['checkout', false],
  ]);
});

test('the wait for a WIP slot is a phase of its own', async () => {
  const agent = await stack.addAgent(BRIEF);
  const workflow = await addWorkflow(api, { Work: { wip_limit: 1 } });
  const first = await stack.launch(agent, 'one', { workflow_id: workflow.id });
  const second = await stack.launch(agent, 'two', { workflow_id: workflow.id });

  await api.post(`/tasks/${first.id}/archive`);

  await waitFor('its turn', async () => (await launchesOf(second))[0]?.finished_at);
  const [launch] = await launchesOf(second);
  assert.deepEqual(phasesOf(launch), ['admission', 'queue', 'agent_start', 'first_event', 'turn']);
  assert.equal(launch.asked_at, second.created_at);
});
