// Recovery acts on exactly the failure that it names, once, and a refusal changes nothing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';

import { Mcp, Repository, assertProblem, isAlive, useStack, waitFor } from '../support/index.js';

const stack = await useStack({ replicas: 2 });
const { api } = stack;
const viewer = await api.asRole('viewer');

const REVIEWED = { state: 'waiting', workflow_step_name: 'Review' };

const origin = Repository.origin({ branch: 'trunk' });
origin.commitTo('release', { 'release.txt': 'one\n' });
const repository = await stack.addRepository(origin.url);
const instant = await stack.addInstantAgent();
const row = (base_branch, { id } = repository) => ({ repository_id: id, base_branch });
const addAgent = (on) => stack.addAgent({ on, profile: { idle_timeout_s: 0 } });

async function failed(task, earlierStamp) {
  const isNew = ({ state, status_summary: { active_error: failure } = {} }) =>
    state === 'failed' && !failure.recovering && failure.stamp !== earlierStamp;
  const now = await api.waitForTask(task.id, isNew);
  return { task: now, failure: now.status_summary.task_error ?? now.status_summary.active_error };
}

function recover({ task, failure }, action, fields = {}, client = api) {
  const body = { action, error_stamp: failure.stamp, ...fields };
  return client.request('POST', `/tasks/${task.id}/recover`, body);
}

async function accept(...request) {
  const reply = await recover(...request);
  assert.equal(reply.status, 202, reply.text);
  return reply.body;
}

async function cleared(task) {
  const now = await api.waitForTask(task.id, REVIEWED);
  assert.equal(now.status_summary?.active_error, undefined);
  return now;
}

/** Runs each [request, problem], and checks the whole database after each. */
async function assertRefused(cases) {
  const before = await stack.settledTaskTables();
  for (const [request, problem] of cases) {
    assertProblem(await request(), problem);
    assert.equal(
      await stack.settledTaskTables(),
      before,
      `${JSON.stringify(problem)} changed the database`,
    );
  }
}

const recordsOf = (task) =>
  stack.rows(`SELECT DISTINCT id, scope FROM failure_states WHERE task_id = :'id'`, {
    id: task.id,
  });

const stranger = await stack.launch(instant, 'other', { repositories: [row()] }).then(cleared);

// Each sets up a failure whose recovery will reach the agent.
const ACTIONS = {
  retry_default: { base: 'gone', recovered: 'trunk', notOffered: 'retry_launch' },
  pick_base_branch: {
    base: 'gone',
    fields: { base_branch: 'release' },
    recovered: 'release',
    notOffered: 'mark_review_done',
  },
  retry_launch: {
    base: 'trunk',
    fault: { 'session/new': '@error -32000 sign in' },
    recovered: 'trunk',
    notOffered: 'retry_default',
  },
};

for (const [action, { base, fields, fault, recovered, notOffered }] of Object.entries(ACTIONS)) {
  describe(action, () => {
    async function fail() {
      const agent = await addAgent(fault);
      const task = await stack.launch(agent, 'do it', { repositories: [row(base)] });
      return { agent, ...(await failed(task)) };
    }

    test('is refused for the wrong target or caller, and nothing changes', async () => {
      const broken = await fail();
      const outsider = await api.asRole(
        'admin',
        (await api.post('/workspaces', { name: action })).id,
      );
      const attempt = (more, client) => () =>
        recover(broken, action, { ...fields, ...more }, client);

      await assertRefused([
        [attempt({ error_stamp: stranger.id }), { status: 409, code: 'stale_error_stamp' }],
        [attempt({ error_stamp: '' }), { status: 409, code: 'stale_error_stamp' }],
        [attempt({ session_id: stranger.sessions[0].id }), { status: 404, field: 'session_id' }],
        [
          attempt({ task_repository_id: stranger.repositories[0].id }),
          { status: 404, field: 'task_repository_id' },
        ],
        [attempt({ action: notOffered }), { status: 409, code: 'action_not_available' }],
        [attempt({ base_branch: '--upload-pack=x' }), { status: 400, field: 'base_branch' }],
        [attempt({}, viewer), { status: 403 }],
        [attempt({}, outsider), { status: 404, field: 'task_id' }],
        [
          () => recover({ ...broken, task: stranger }, action, fields),
          { status: 409, code: 'stale_error_stamp' },
        ],
      ]);
    });

    test('has one winner across gateways, and clears only when the agent answers', async () => {
      const { agent, ...broken } = await fail();
      const { task, failure } = broken;
      agent.configure({ on: { 'session/prompt': '@wait' } });

      const clients = [...stack.gateways, ...stack.gateways];
      const replies = await Promise.all(clients.map((one) => recover(broken, action, fields, one)));

      const outcomes = replies.map((reply) => reply.body.code ?? reply.status).sort();
      assert.deepEqual(outcomes, [202, ...Array(3).fill('recovery_in_progress')]);
      await agent.waitFor({ event: 'waiting' });
      const during = await stack.gateways[1].get(`/tasks/${task.id}`);
      assert.deepEqual(during.status_summary.active_error, {
        ...failure,
        recovering: true,
        seq: during.status_summary.active_error.seq,
      });
      assert.equal(during.repositories[0].base_branch, recovered);

      agent.release();
      const after = await cleared(task);
      assert.equal(after.repositories[0].start_commit, origin.head(recovered));
      assert.deepEqual(
        agent.prompts().map(({ text }) => text),
        ['do it'],
      );
      assert.equal((await api.messages(task.id, 'user')).length, 1);
      const history = await api.history(task.id);
      assert.equal(history.filter(({ kind }) => kind === 'recovery_started').length, 1);
      await assertRefused([
        [() => recover(broken, action, fields), { status: 409, code: 'stale_error_stamp' }],
      ]);
    });

    test('that fails shows the new cause in the same record, and keeps the base', async () => {
      const { agent, ...first } = await fail();
      agent.configure({ on: { start: '@exit 3' } });

      await accept(first, action, fields);

      const second = await failed(first.task, first.failure.stamp);
      assert.equal(second.failure.cause, 'agent_exited');
      assert.deepEqual(second.failure.recovery_actions, ['retry_launch']);
      assert.deepEqual(await recordsOf(first.task), [
        { id: first.failure.id, scope: first.failure.scope },
      ]);
      assert.equal(second.task.repositories[0].base_branch, recovered);
      await assertRefused([
        [() => recover(first, action, fields), { status: 409, code: 'stale_error_stamp' }],
      ]);

      agent.configure({});
      await accept(second, 'retry_launch');
      await cleared(first.task);
      assert.equal(agent.prompts().length, 1);
    });
  });
}

test('a picked branch that the remote lacks is not stored, and nothing stands in', async () => {
  const first = await failed(await stack.launch(instant, 'go', { repositories: [row('gone')] }));

  await accept(first, 'pick_base_branch', { base_branch: 'also-gone' });

  const { task, failure } = await failed(first.task, first.failure.stamp);
  assert.match(failure.message, /"also-gone" does not exist/);
  assert.deepEqual(task.repositories, first.task.repositories);
});

test('with nothing left to send, a picked base waits for the next launch to verify it', async () => {
  const task = await api.post('/tasks', {
    agent_profile_id: instant.id,
    repositories: [row('gone')],
  });
  const send = () => api.post(`/tasks/${task.id}/messages`, { text: 'go' });
  let stamp;
  for (const base_branch of ['also-gone', 'release']) {
    const message = await send();
    const broken = await failed(task, stamp);
    stamp = broken.failure.stamp;
    await api.delete(`/tasks/${task.id}/messages/${message.id}`);

    const after = await accept(broken, 'pick_base_branch', { base_branch });

    assert.equal(after.status_summary?.task_error, undefined);
    assert.equal(after.repositories[0].base_branch, 'gone');
  }
  await send();
  assert.equal((await cleared(task)).repositories[0].base_branch, 'release');
});

test('a verified base stays although the rest of its checkout fails', async () => {
  const repositories = [{ ...row('gone'), checkout_branch: 'never-pushed' }];
  const first = await failed(await stack.launch(instant, 'go', { repositories }));

  await accept(first, 'pick_base_branch', { base_branch: 'release' });

  const { task, failure } = await failed(first.task, first.failure.stamp);
  assert.equal(failure.cause, 'ref_not_found');
  assert.deepEqual(task.repositories, [{ ...first.task.repositories[0], base_branch: 'release' }]);
});

test('a checkout branch loses only one prefix, so that a namesake cannot stand in', async () => {
  const repositories = [{ ...row(), checkout_branch: 'refs/heads/origin/release' }];

  const { failure } = await failed(await stack.launch(instant, 'go', { repositories }));

  assert.equal(failure.cause, 'ref_not_found');
});

test('a default that was seen by a launch that failed is not remembered', async () => {
  const repositories = [{ ...row(), checkout_branch: 'never-pushed' }];

  const { task } = await failed(await stack.launch(instant, 'go', { repositories }));

  assert.equal(task.repositories[0].base_branch, undefined);
});

test("a branch action changes only the failure's row, though others are of its repository", async () => {
  const repositories = [row('trunk'), row('gone'), row('gone')];
  const first = await failed(await stack.launch(instant, 'go', { repositories }));
  const rows = first.task.repositories;
  assert.equal(first.failure.task_repository_id, rows[1].id);
  assert.equal(first.failure.resource, repository.name);
  const pick = (target) => ({ base_branch: 'release', task_repository_id: target.id });
  await assertRefused([
    [() => recover(first, 'pick_base_branch', pick(rows[2])), { code: 'action_not_available' }],
  ]);

  await accept(first, 'pick_base_branch', pick(rows[1]));

  const { task, failure } = await failed(first.task, first.failure.stamp);
  assert.equal(failure.task_repository_id, rows[2].id);
  assert.equal(task.repositories[1].base_branch, 'release');
  assert.deepEqual([task.repositories[0], task.repositories[2]], [rows[0], rows[2]]);
});

test("retry_default takes the remote's live default, and leaves the repository alone", async () => {
  const moving = Repository.origin();
  const named = await stack.addRepository(moving.url, { default_branch: 'gone' });
  const first = await failed(await stack.launch(instant, 'go', { repositories: [row('', named)] }));
  moving.setDefaultBranch('develop');

  await accept(first, 'retry_default');
  const second = await failed(first.task, first.failure.stamp);
  assert.equal(second.failure.category, 'default_branch_unresolved');
  assert.deepEqual(second.failure.recovery_actions, ['pick_base_branch', 'retry_launch']);
  moving.git('branch', 'develop', 'main');
  await accept(second, 'retry_launch');
  const third = await failed(first.task, second.failure.stamp);
  await accept(third, 'retry_default');

  assert.equal((await cleared(first.task)).repositories[0].base_branch, 'develop');
  assert.deepEqual(await api.get(`/repositories/${named.id}`), named);
});

test("a session's failures stay in its transcript, one for each attempt", async () => {
  const agent = await addAgent({ 'session/prompt': '@error -32603 rate limit' });
  const first = await failed(await stack.launch(agent, 'go'));
  assert.equal(first.failure.session_id, first.task.sessions[0].id);
  assert.equal(first.task.status_summary.task_error, undefined);
  await accept(first, 'retry_launch');
  const second = await failed(first.task, first.failure.stamp);
  agent.configure({});

  await accept(second, 'retry_launch', { session_id: first.failure.session_id });
  await cleared(first.task);
  await api.post(`/tasks/${first.task.id}/messages`, { text: 'more' });
  await api.waitForMessage(first.task.id, { text: 'You said: more' });

  const messages = await api.messages(first.task.id);
  assert.deepEqual(
    messages.map(({ kind, error }) => error?.stamp ?? kind).filter((kind) => kind !== 'notice'),
    ['user', first.failure.stamp, second.failure.stamp, 'agent', 'user', 'agent'],
  );
});

test("a shared cause met in a session's recovery becomes the task's, and both end together", async () => {
  const agent = await addAgent();
  const own = await stack.addRepository(origin.url);
  const task = await stack.launch(agent, 'go', { repositories: [row('', own)] }).then(cleared);
  agent.configure({ on: { start: '@exit 1' } });
  await api.post(`/tasks/${task.id}/messages`, { text: 'more' });
  const first = await failed(task);
  // A checkout that has to be restored runs its set-up command again.
  await api.patch(`/repositories/${own.id}`, { setup_command: 'exit 9' });
  fs.rmSync(agent.starts()[0].cwd, { recursive: true });

  await accept(first, 'retry_launch');

  const second = await failed(task, first.failure.stamp);
  const shown = second.task.sessions[0].error;
  assert.deepEqual([second.failure.scope, second.failure.cause], ['task', 'setup_failed']);
  assert.deepEqual(
    [shown.id, shown.scope, shown.cause, shown.recovery_actions],
    [first.failure.id, 'session', 'setup_failed', []],
  );
  await api.patch(`/repositories/${own.id}`, { setup_command: 'true' });
  agent.configure({});
  await accept(second, 'retry_launch');
  assert.equal((await cleared(task)).sessions[0].error, undefined);
});

/** Runs `work` while every replica of a service is frozen. */
async function whileStopped(service, work) {
  const signalAll = (signal) => [0, 1].forEach((replica) => stack.signal(service, signal, replica));
  signalAll('SIGSTOP');
  try {
    return await work();
  } finally {
    signalAll('SIGCONT');
  }
}

describe("a starting agent's death, reported late, fails no successor", () => {
  async function assertIgnored(fields, replace) {
    const agent = await addAgent({ 'session/new': '@wait' });
    const task = await stack.launch(agent, 'go', fields);
    const { pid } = await agent.waitFor({ event: 'waiting' });

    await whileStopped('launcher', async () => {
      process.kill(pid, 'SIGKILL');
      await waitFor('the agent to die', () => !isAlive(pid));
      agent.release();
      await replace(`/tasks/${task.id}`);
    });

    await api.waitForMessage(task.id, { kind: 'agent' });
    const { sessions } = await api.waitUntilSettled(task.id);
    assert.deepEqual(await recordsOf(task), []);
    return sessions.map(({ state }) => state);
  }

  test('in the same session', async () => {
    const states = await assertIgnored({}, async (path) => {
      await api.post(`${path}/cancel`);
      await api.post(`${path}/messages`, { text: 'again' });
    });
    assert.deepEqual(states, ['waiting']);
  });

  test('in the session that replaced its own', async () => {
    const on_enter = [{ type: 'auto_start_agent' }];
    const second = { name: 'Second', agent_profile: { agent_name: instant.name }, on_enter };
    await api.post('/workflows', { name: 'Two agents', steps: [{ name: 'First' }, second] });
    const fields = { workflow_id: 'Two agents', workflow_step_id: 'First' };

    const states = await assertIgnored(fields, (path) =>
      api.post(`${path}/move`, { workflow_step_id: 'Second' }),
    );

    assert.deepEqual(states, ['completed', 'waiting']);
  });
});

test("MCP's recover_task accepts and refuses as REST does", async () => {
  const mcp = new Mcp(await api.asRole('member'));
  const { task, failure } = await failed(
    await stack.launch(instant, 'go', { repositories: [row('gone')] }),
  );
  const request = {
    task_id: task.id,
    action: 'pick_base_branch',
    error_stamp: failure.stamp,
    base_branch: 'release',
  };

  const accepted = await mcp.call('recover_task', request);

  assert.equal(accepted.status_summary.task_error.recovering, true);
  assert.equal((await cleared(task)).repositories[0].base_branch, 'release');
  assert.equal((await mcp.refusal('recover_task', request)).code, 'stale_error_stamp');
});

test('a failure and its recovery need no projector, which catches up afterwards', async () => {
  const task = await whileStopped('error-projector', async () => {
    const first = await failed(await stack.launch(instant, 'go', { repositories: [row('gone')] }));
    await accept(first, 'retry_default');
    return cleared(first.task);
  });

  const summary = `SELECT failure_count FROM error_summaries WHERE task_id = :'id'`;
  await waitFor('the summary', async () => (await stack.sql(summary, { id: task.id })) === '3');
  await cleared(task);
});

test('a restart keeps every failure as it was, raises none, and starts no retry', async () => {
  const agent = await addAgent();
  const running = await stack.launch(agent, '@say working\n@hang');
  await api.waitForMessage(running.id, { kind: 'agent' });
  const failures = async () =>
    (await api.list('/tasks?has_error=true', 'tasks')).map((task) => task.status_summary);
  const broken = await failed(await stack.launch(instant, 'go', { repositories: [row('gone')] }));
  const before = await failures();

  await stack.restart();

  assert.deepEqual(await failures(), before);
  const output = await api.get(`/failures/${broken.failure.stamp}/output`);
  assert.match(output.text, /branch_not_found/);
  await accept(broken, 'retry_default');
  await cleared(broken.task);
});
