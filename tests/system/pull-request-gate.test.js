// A workflow starts no agent on a pull request that is over, and recovery asks GitHub afresh.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { GitHub, Repository, assertProblem, useStack, waitFor } from '../support/index.js';
import { STARTS, addWorkflow } from '../support/workflows.js';

const github = await GitHub.start();
const stack = await useStack({ replicas: 2, settings: github.settings });
const { api } = stack;
const agent = await stack.addInstantAgent();

const LAUNCHED = { state: 'waiting', workflow_step_name: 'Review' };
const DONE = { state: 'completed', workflow_step_name: 'Done' };

const origin = Repository.origin();
origin.commitTo('feature', { 'feature.txt': 'new\n' });
const project = () => github.register(stack, origin);

/** Creates a task as a move into an auto-starting step would. */
function enter(repositories, fields = {}) {
  const placed = { workflow_step_id: 'In Progress', auto_start: true, ...fields };
  return api.post('/tasks', {
    description: 'go',
    agent_profile_id: agent.id,
    repositories,
    ...placed,
  });
}

async function launched(task) {
  const now = await api.waitUntilSettled(task.id);
  assert.equal(now.status_summary.active_error, undefined);
  return api.waitForTask(task.id, LAUNCHED);
}

async function stopped(task, earlier) {
  const isNew = ({ status_summary: { task_error: failure } }) =>
    failure && !failure.recovering && failure.stamp !== earlier?.stamp;
  const now = await api.waitForTask(task.id, isNew);
  assert.equal(now.state, 'failed');
  assert.equal(now.status_summary.task_error.category, 'pr_already_closed');
  return { task: now, failure: now.status_summary.task_error };
}

/** A task that the gate has stopped on the one pull request of its own repository. */
async function gated(fields) {
  const repository = await project();
  const pullRequest = repository.add({ state: 'merged' });
  const task = await enter([repository.row({ pr_number: 1 })], fields);
  return { repository, pullRequest, ...(await stopped(task)) };
}

function recover({ task, failure }, fields = {}, client = api) {
  const body = { action: 'mark_review_done', error_stamp: failure.stamp, ...fields };
  return client.request('POST', `/tasks/${task.id}/recover`, body);
}

async function accept(...request) {
  const reply = await recover(...request);
  assert.equal(reply.status, 202, reply.text);
  return reply.body;
}

const AUTO_START = { on_enter: [{ type: 'auto_start_agent' }] };

describe('the gate', { concurrency: true }, () => {
  test('lets a launch go ahead when GitHub is slow', async () => {
    const repository = await project();
    repository.add({ state: 'merged' });
    repository.hold();

    const task = await enter([repository.row({ pr_number: 1 })]);

    assert.equal(task.waiting_for, 'pull_request_check');
    await launched(task);
  });

  for (const state of ['merged', 'closed']) {
    test(`stops a task whose pull request is ${state}, in its step and with no session`, async () => {
      const repository = await project();
      repository.add({ state: 'open', branch: 'feature' });
      repository.add({ state });

      const row = repository.row({ pr_number: 2, checkout_branch: 'feature' });
      const { task, failure } = await stopped(await enter([row]));

      assert.equal(task.workflow_step_name, 'In Progress');
      assert.deepEqual(task.sessions, []);
      assert.equal(failure.cause, 'pr_already_closed');
      assert.match(failure.message, /"#2"/);
      assert.equal(failure.task_repository_id, task.repositories[0].id);
      assert.deepEqual(failure.recovery_actions, ['mark_review_done']);
    });
  }

  test('finds pull requests by the checkout branch, however it is spelled', async () => {
    const repository = await project();
    repository.add({ state: 'closed', branch: 'feature' });
    repository.add({ state: 'merged', branch: 'feature' });
    const spellings = [
      ' feature ',
      'refs/heads/feature',
      'refs/remotes/origin/feature',
      'origin/feature',
    ];

    for (const checkout_branch of spellings) {
      await stopped(await enter([repository.row({ checkout_branch })]));
    }
  });

  test("ignores another branch's, another case's and a fork's pull requests", async () => {
    const repository = await project();
    repository.ignoresHead = true;
    repository.add({ state: 'merged', branch: 'other' });
    repository.add({ state: 'merged', branch: 'Feature' });
    repository.add({ state: 'merged', branch: 'feature', fork: 'acme/fork' });

    await launched(await enter([repository.row({ checkout_branch: 'feature' })]));

    assert.equal(repository.requests[0].query.head, 'acme:feature');
  });

  test('lets a launch go ahead while any relevant pull request is open', async () => {
    const [one, other] = [await project(), await project()];
    one.add({ state: 'open', branch: 'feature' });
    one.add({ state: 'merged', branch: 'feature' });
    other.add({ state: 'merged' });

    await launched(await enter([one.row({ checkout_branch: 'feature' })]));
    await launched(await enter([other.row({ pr_number: 1 }), one.row({ pr_number: 1 })]));
  });

  test('lets a launch go ahead on an error or a state that it does not know', async () => {
    const replies = [{ status: 500 }, { status: 200, raw: '{"number": 1, "state": "queued"}' }];
    for (const reply of replies) {
      const repository = await project();
      repository.add({ state: 'merged' });
      repository.intercept = () => reply;
      await launched(await enter([repository.row({ pr_number: 1 })]));
    }
  });

  test('does not apply to a repository that is not on GitHub', async () => {
    const { id } = await stack.addRepository(origin.url);

    const task = await enter([{ repository_id: id, checkout_branch: 'feature' }]);

    assert.notEqual(task.waiting_for, 'pull_request_check');
    await launched(task);
  });

  test('is bypassed by every manual start, whose success clears its failure', async () => {
    const [started, messaged] = [await gated(), await gated()];
    const row = started.repository.row({ pr_number: 1 });

    await api.post(`/tasks/${started.task.id}/start`);
    await api.post(`/tasks/${messaged.task.id}/messages`, { text: 'one more thing' });
    const created = await stack.launch(agent, 'go', { repositories: [row] });

    for (const task of [started.task, messaged.task, created]) {
      const now = await api.waitForTask(task.id, LAUNCHED);
      assert.equal(now.status_summary.active_error, undefined);
    }
    assert.equal(started.repository.requests.length, 1);
  });

  test('does not undo a manual start with an answer that comes after it', async () => {
    const repository = await project();
    repository.add({ state: 'merged' });
    const release = repository.hold();
    const task = await enter([repository.row({ pr_number: 1 })]);

    await api.post(`/tasks/${task.id}/start`);
    release();

    await launched(task);
    assert.ok((await api.history(task.id)).every((event) => event.kind !== 'failed'));
  });

  test('clears its failure when the task leaves the step', async () => {
    const { task } = await gated();

    const moved = await api.post(`/tasks/${task.id}/move`, { workflow_step_id: 'Backlog' });

    assert.equal(moved.status_summary.task_error, undefined);
  });

  test('forgets its failure, and a check in flight, when the step is deleted', async () => {
    const workflow = await addWorkflow(api, { 'In Progress': STARTS, Parked: {} });
    const found = await gated({ workflow_id: workflow.id });
    const release = found.repository.hold();
    const row = found.repository.row({ pr_number: 1 });
    const checking = await enter([row], { workflow_id: workflow.id });

    await api.delete(`${workflow.path}/steps/${checking.workflow_step_id}?move_to_step_id=Parked`);
    release();

    for (const { id } of [found.task, checking]) {
      const now = await api.waitForTask(id, { state: 'created', workflow_step_name: 'Parked' });
      assert.deepEqual(now.status_summary, {});
    }
  });

  test("keeps its failure through a session's failure and recovery", async () => {
    const workflow = await addWorkflow(api, { Build: {}, Polish: { ...STARTS, prompt: 'polish' } });
    const repository = await project();
    const worker = await stack.addAgent({ profile: { idle_timeout_s: 0 } });
    repository.add({ state: 'merged' });
    const { id } = await stack.launch(worker, '@say working\n@wait\n@exit 1', {
      workflow_id: workflow.id,
      workflow_step_id: 'Build',
      repositories: [repository.row({ pr_number: 1 })],
    });
    await api.waitForMessage(id, { kind: 'agent' });
    await api.post(`/tasks/${id}/move`, { workflow_step_id: 'Polish' });
    const gatedNow = await api.waitForTask(id, (now) => now.status_summary.task_error);
    const shared = gatedNow.status_summary.task_error;

    worker.release();
    const task = await api.waitForTask(id, (now) => now.sessions[0].error);
    assert.deepEqual(task.status_summary.task_error, shared);
    await accept({ task, failure: task.sessions[0].error }, { action: 'retry_launch' });

    const after = await api.waitForTask(id, (now) => !now.sessions[0].error);
    assert.deepEqual(after.status_summary, { task_error: shared, active_error: shared });
  });

  test('stops the second step when the merge came during the first, but not a person', async () => {
    const steps = [
      { name: 'Build', ...AUTO_START, on_turn_complete: [{ type: 'move_to_next' }] },
      { name: 'Polish', ...AUTO_START, prompt: 'polish it' },
    ];
    const { id: workflow_id } = await api.post('/workflows', { name: 'two steps', steps });
    const [repository, worker] = [
      await project(),
      await stack.addAgent({ profile: { idle_timeout_s: 0 } }),
    ];
    const fields = { workflow_id, workflow_step_id: 'Build', agent_profile_id: worker.id };
    const { id } = await enter([repository.row()], { ...fields, description: '@wait' });
    const running = await api.waitForTask(id, { state: 'running' });

    repository.add({ state: 'merged', branch: running.repositories[0].branch });
    worker.release();

    const { task, failure } = await stopped(running);
    assert.equal(task.workflow_step_name, 'Polish');
    assert.equal(worker.prompts().length, 1);
    // This workflow has no terminal step.
    assert.deepEqual(failure.recovery_actions, []);
    assertProblem(await recover({ task, failure }), { code: 'action_not_available' });

    await api.post(`/tasks/${id}/start`);
    await api.waitForTask(id, (now) => now.state === 'waiting' && !now.status_summary.task_error);
    assert.equal(worker.prompts().length, 2);
  });
});

describe('marking the review done', { concurrency: true }, () => {
  test('asks again, moves to the terminal step, launches nothing, and works once', async () => {
    const found = await gated();
    const release = found.repository.hold();

    const { task_error } = (await accept(found)).status_summary;
    assert.deepEqual([task_error.stamp, task_error.recovering], [found.failure.stamp, true]);
    assertProblem(await recover(found), { code: 'recovery_in_progress' });
    release();

    const task = await api.waitForTask(found.task.id, DONE);
    assert.deepEqual([task.sessions, task.status_summary], [[], {}]);
    assert.equal(found.repository.requests.length, 2);
    assertProblem(await recover(found), { code: 'stale_error_stamp' });
  });

  test('has one winner when raced from two gateways', async () => {
    const found = await gated();
    const clients = [...stack.gateways, ...stack.gateways];

    const replies = await Promise.all(clients.map((client) => recover(found, {}, client)));

    assert.deepEqual(replies.map((reply) => reply.status).sort(), [202, 409, 409, 409]);
    await api.waitForTask(found.task.id, DONE);
    const moves = (await api.history(found.task.id)).filter((event) => event.kind === 'moved');
    assert.deepEqual(
      moves.map((event) => event.cause),
      ['recovery'],
    );
  });

  test('offers a launch instead when the pull request is open again', async () => {
    const found = await gated();
    found.pullRequest.state = 'open';

    await accept(found);

    const again = await stopped(found.task, found.failure);
    assert.equal(again.task.workflow_step_name, 'In Progress');
    assert.deepEqual([again.failure.id, again.failure.cause], [found.failure.id, 'pr_not_closed']);
    assert.match(again.failure.message, /"#1" is open again/);
    assert.deepEqual(again.failure.recovery_actions, ['retry_launch']);
    await accept(again, { action: 'retry_launch' });
    const task = await api.waitForTask(found.task.id, LAUNCHED);
    assert.equal(task.status_summary.active_error, undefined);
  });

  test("stays on offer when GitHub fails, and keeps none of GitHub's words", async () => {
    const planted = `${github.token} hunter2 /srv/planted/path`;
    const found = await gated();
    const replies = [
      ['authentication_required', { status: 401, body: { message: planted } }],
      ['permission_denied', { status: 403, body: { message: planted } }],
      ['repository_not_found', { status: 404, body: { message: planted } }],
      ['transport_unavailable', { status: 502, raw: planted, headers: { link: planted } }],
      ['protocol_error', { status: 200, raw: planted }],
    ];

    let latest = found;
    for (const [cause, reply] of replies) {
      found.repository.intercept = () => reply;
      await accept(latest);
      latest = await stopped(found.task, latest.failure);
      assert.deepEqual([latest.failure.id, latest.failure.cause], [found.failure.id, cause]);
      assert.deepEqual(latest.failure.recovery_actions, ['mark_review_done']);
    }
    found.repository.intercept = undefined;
    Object.assign(found.pullRequest, { title: planted, branch: planted, state: 'open' });
    await accept(latest);
    latest = await stopped(found.task, latest.failure);

    const stored = await stack.sql('SELECT * FROM failure_states; SELECT * FROM history');
    const everything = stored + JSON.stringify(latest) + stack.logs();
    assert.deepEqual(
      planted.split(' ').filter((secret) => everything.includes(secret)),
      [],
    );
  });
});

test('a refused review changes nothing in the database', async () => {
  const [found, other] = [await gated(), await gated()];
  const stranger = await launched(await stack.launch(agent, 'other'));
  const viewer = await api.asRole('viewer');
  const cases = [
    [{ error_stamp: other.failure.stamp }, 'stale_error_stamp'],
    [{ session_id: stranger.sessions[0].id }, 'not_found'],
    [{ task_repository_id: other.task.repositories[0].id }, 'not_found'],
    [{ action: 'retry_launch' }, 'action_not_available'],
    [{}, 'forbidden', viewer],
  ];

  const before = await stack.settledTaskTables();
  for (const [fields, code, client] of cases) {
    assertProblem(await recover(found, fields, client), { code });
    assert.equal(await stack.settledTaskTables(), before, `${code} changed the database`);
  }
  assert.equal(found.repository.requests.length, 1);
});

test('the failure keeps its stamp and time, and a check in flight outlives its engine', async () => {
  const found = await gated();
  const release = found.repository.hold();
  const waiting = await enter([found.repository.row({ pr_number: 1 })]);
  await waitFor('the lookup', () => found.repository.requests.length === 2);

  await stack.restart();
  release();

  await stopped(waiting);
  await api.get(`/tasks/${found.task.id}/pull-requests`);
  await api.post(`/tasks/${found.task.id}/move`, { workflow_step_id: 'In Progress' });
  assert.deepEqual((await stopped(found.task)).failure, found.failure);
});
