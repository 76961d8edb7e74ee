// Listing and opening pull requests, and how the engine behaves as GitHub's client.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';

import {
  GitHub,
  Repository,
  assertProblem,
  program,
  run,
  useStack,
  waitFor,
} from '../support/index.js';

const github = await GitHub.start();
const stack = await useStack({ settings: github.settings });
const { api } = stack;
const agent = await stack.addAgent({ profile: { idle_timeout_s: 0 } });

const sharedOrigin = Repository.origin();
const list = (task) => api.request('GET', `/tasks/${task.id}/pull-requests`);
const open = (task, body = {}, client = api) =>
  client.request('POST', `/tasks/${task.id}/pull-requests`, body);

async function listed(task, field = 'pr_number') {
  const { pull_requests } = await api.get(`/tasks/${task.id}/pull-requests`);
  return pull_requests.map((one) => one[field]);
}

/** A repository of its own, and a task on it that has not started. */
async function project(row = { pr_number: 1 }) {
  const repository = await github.register(stack, sharedOrigin);
  const task = await api.post('/tasks', { title: 'look', repositories: [repository.row(row)] });
  return { repository, task };
}

async function finishTurn(task, text) {
  const reviewed = { state: 'waiting', workflow_step_name: 'Review' };
  await api.post(`/tasks/${task.id}/messages`, { text });
  return api.waitForTask(task.id, reviewed);
}

/** A task whose checkout has an edit. */
async function worked() {
  const origin = Repository.origin();
  const repository = await github.register(stack, origin);
  const fields = {
    title: 'Add a note',
    agent_profile_id: agent.id,
    repositories: [repository.row()],
  };
  const task = await finishTurn(await api.post('/tasks', fields), '@write note.txt one');
  return { origin, repository, task, branch: task.repositories[0].branch };
}

async function push(task) {
  const author = { author_name: 'Test', author_email: 'test@example.invalid' };
  await api.post(`/tasks/${task.id}/commit`, { message: 'Write a note', ...author });
  return api.post(`/tasks/${task.id}/push`);
}

describe('pull requests', { concurrency: true }, () => {
  test("a local clone's base on its origin is given to GitHub by its plain name", async () => {
    const origin = Repository.origin();
    const hosted = github.addRepository(origin);
    const { id } = await stack.addRepository(origin.clone().path, { github: hosted.fullName });
    const repositories = [{ repository_id: id, base_branch: 'origin/main' }];
    const fields = { title: 'Add a note', agent_profile_id: agent.id, repositories };
    const task = await finishTurn(await api.post('/tasks', fields), '@write note.txt one');
    await push(task);

    const reply = await open(task);

    assert.equal(reply.status, 201, reply.text);
    assert.equal(hosted.pullRequests[0].base, 'main');
  });

  test('one is opened from the pushed branch, once, and later pushes reach it', async () => {
    const { origin, repository, task, branch } = await worked();
    assertProblem(await open(task), { status: 409, code: 'branch_not_pushed', hint: /push/ });
    origin.git('branch', branch, 'main');
    assertProblem(await open(task), { status: 409, code: 'no_commits' });
    await push(task);

    const body = 'Says "hello"\r\n\\ $(id) ✓';
    const replies = await Promise.all([1, 2, 3].map(() => open(task, { body, draft: true })));

    assert.deepEqual(replies.map((reply) => reply.status).sort(), [200, 200, 201]);
    assert.ok(replies.every((reply) => reply.body.existed === (reply.status === 200)));
    const expected = { number: 1, state: 'open', title: 'Add a note', base: 'main', draft: true };
    assert.deepEqual(repository.pullRequests, [{ ...expected, branch, body }]);
    const events = (await api.history(task.id)).filter((one) => one.kind === 'pull_request_opened');
    assert.deepEqual(
      events.map((one) => [one.actor, one.detail]),
      [['operator', '#1']],
    );

    await api.post(`/tasks/${task.id}/archive`);
    await api.post(`/tasks/${task.id}/unarchive`);
    const later = await finishTurn(task, '@write other.txt two');
    assert.deepEqual([later.repositories[0].pr_number, later.repositories[0].branch], [1, branch]);
    assert.equal((await push(task)).commit, origin.head(branch));
    assert.equal(origin.git('show', `${branch}:note.txt`), 'one');

    repository.pullRequests[0].state = 'merged';
    assertProblem(await open(task), { status: 409, code: 'pull_request_exists' });
    await api.post(`/tasks/${task.id}/move`, { workflow_step_id: 'In Progress' });
    await api.waitForTask(task.id, {
      status_summary: { task_error: { cause: 'pr_already_closed' } },
    });
    assert.match(repository.requests.at(-1).path, /pulls\/1$/);
  });

  test('a repeat finds the one whose reply was lost, and the CLI shows it', async () => {
    const { repository, task } = await worked();
    await push(task);
    repository.intercept = ({ method }) => (method === 'POST' ? { status: 502 } : undefined);
    const lost = await stack.cli(['task', 'pr', task.id, '--open', '--title', 'Notes']);
    assert.equal(lost.status, 1);
    assert.match(lost.stderr, /GitHub is down/);

    const repeated = await stack.cli(['task', 'pr', task.id, '--open']);

    assert.match(repeated.stderr, /#1 .* was open already/);
    assert.equal(repeated.stdout, `https://github.invalid/${repository.fullName}/pull/1\n`);
    assert.equal((await api.get(`/tasks/${task.id}`)).repositories[0].pr_number, 1);
    assert.match((await stack.cli(['task', 'pr', task.id])).stdout, /#1 +open .* Notes\n$/);
    assert.equal((await stack.cli(['task', 'pr', task.id, '--draft'])).status, 2);
  });

  test('a request that cannot work is refused before GitHub is asked', async () => {
    const { repository, task } = await project({});
    const rows = [repository.row(), repository.row({ checkout_branch: 'other' })];
    const double = await api.post('/tasks', { title: 'two', repositories: rows });
    const { id } = await stack.addRepository(sharedOrigin.url);
    const away = await api.post('/tasks', { title: 'away', repositories: [{ repository_id: id }] });
    const outsider = await api.asRole(
      'member',
      (await api.post('/workspaces', { name: 'far' })).id,
    );

    assertProblem(await open(task), { code: 'no_checkout' });
    assertProblem(await open(task, { title: 'two\nlines' }), { status: 400, field: 'title' });
    assertProblem(await open(task, { body: 'x'.repeat(65537) }), { status: 400, field: 'body' });
    assertProblem(await open(double), { status: 400, field: 'task_repository_id' });
    assertProblem(await open(double, { task_repository_id: task.repositories[0].id }), {
      status: 404,
    });
    assertProblem(await open(away), { code: 'not_on_github' });
    assertProblem(await open(task, {}, await api.asRole('viewer')), { status: 403 });
    assertProblem(await open(task, {}, outsider), { status: 404 });
    assert.deepEqual([await listed(task), await listed(away), repository.requests], [[], [], []]);
  });
});

describe('the client', { concurrency: true }, () => {
  test('gives up on a silent GitHub, and serves others meanwhile', async () => {
    const [silent, other] = [await project(), await project()];
    other.repository.add();
    silent.repository.hold();

    const waiting = list(silent.task);
    await waitFor('the request', () => silent.repository.requests.length);

    assert.deepEqual(await Promise.race([listed(other.task), waiting]), [1]);
    assertProblem(await waiting, { status: 502, code: 'github_timeout' });
  });

  test('follows pages, escapes the branch, and asks conditionally the second time', async () => {
    const branch = 'fix/a&b#1+é';
    const { repository, task } = await project({ checkout_branch: branch });
    repository.pageSize = 2;
    ['closed', 'merged', 'open'].forEach((state) => repository.add({ state, branch }));

    assert.deepEqual(await listed(task, 'state'), ['open', 'merged', 'closed']);
    repository.pullRequests[0].state = 'open';
    assert.deepEqual(await listed(task, 'state'), ['open', 'merged', 'open']);

    assert.deepEqual(
      repository.requests.map((one) => one.status),
      [200, 200, 304, 200],
    );
    assert.equal(repository.requests[0].headers['x-github-api-version'], '2022-11-28');
  });

  test('follows a repository that was renamed', async () => {
    const { repository, task } = await project({ checkout_branch: 'work' });
    repository.add({ branch: 'work' });
    repository.fullName = 'acme/renamed';

    assert.deepEqual(await listed(task, 'head_repository'), ['acme/renamed']);
  });

  test('sends the token to no other origin, by a redirect or by a link', async () => {
    const elsewhere = Object.assign(await GitHub.start(), { token: undefined });
    const { repository, task } = await project({ checkout_branch: 'work' });
    elsewhere.addRepository(undefined, repository.fullName).add({ branch: 'work' });
    const url = `${elsewhere.url}/repos/${repository.fullName}/pulls`;

    repository.intercept = () => ({ status: 302, headers: { location: url } });
    assert.deepEqual(await listed(task), [1]);
    repository.intercept = (_, usual) => ({ ...usual, headers: { link: `<${url}>; rel="next"` } });
    assert.deepEqual(await listed(task), [1]);

    assert.deepEqual(
      elsewhere.requests.map((one) => one.headers.authorization),
      [undefined, undefined],
    );
  });

  test('gives up on endless redirects, endless pages and replies that are too large', async () => {
    const { repository, task } = await project({ checkout_branch: 'work' });
    const self = `${github.url}/repos/${repository.fullName}/pulls`;
    const replies = [
      { status: 301, headers: { location: self } },
      { status: 200, body: [], headers: { link: `<${self}>; rel="next"` } },
      { status: 200, raw: `[${' '.repeat(9 << 20)}]` },
      { status: 200, raw: '{"not": "a list"}' },
    ];

    for (const reply of replies) {
      // Without an ETag that matches, the reply is never a 304.
      repository.intercept = () => ({ ...reply, headers: { etag: '"other"', ...reply.headers } });
      assertProblem(await list(task), { status: 502, code: 'github_protocol_error' });
    }
    assert.equal(repository.requests.length, 6 + 10 + 1 + 1);
  });

  test('shares one request in a storm, but never one that was sent before the question', async () => {
    const { repository, task } = await project();
    const pullRequest = repository.add();
    const release = repository.hold();
    const early = listed(task, 'state');
    await waitFor('the first request', () => repository.requests.length);

    pullRequest.state = 'merged';
    const storm = Promise.all(Array.from({ length: 40 }, () => listed(task, 'state')));
    await waitFor('the second request', () => repository.requests.length > 1);
    release();

    assert.deepEqual(await early, ['open']);
    assert.deepEqual((await storm).flat(), Array(40).fill('merged'));
    assert.ok(repository.requests.length < 10, `${repository.requests.length} requests`);
  });
});

test('at most 16 requests are in flight, and the others follow', async () => {
  const repository = await github.register(stack, sharedOrigin);
  const create = (_, index) =>
    api.post('/tasks', {
      title: 'look',
      repositories: [repository.row({ checkout_branch: `b${index}` })],
    });
  const tasks = await Promise.all(Array.from({ length: 24 }, create));
  const release = repository.hold();

  const replies = Promise.all(tasks.map((task) => listed(task)));
  await waitFor('16 requests', () => repository.requests.length >= 16);
  await create(undefined, 'after');
  assert.equal(repository.requests.length, 16);
  release();

  await replies;
  assert.equal(repository.requests.length, 24);
});

test('the token reaches no service but the engine, and no log', () => {
  const holds = ({ pid }) => fs.readFileSync(`/proc/${pid}/environ`).includes(github.token);

  assert.deepEqual(
    stack
      .services()
      .filter(holds)
      .map((one) => one.service),
    ['workflow-engine'],
  );
  assert.ok(!stack.logs().includes(github.token));
});

test('an address with a password is refused at start, without showing it', async () => {
  const env = {
    SLIPWAY_DATABASE_URL: stack.databaseUrl,
    SLIPWAY_BUS_DIR: stack.folder,
    SLIPWAY_GITHUB_API_URL: github.url.replace('//', '//me:hunter2@'),
  };

  const { status, output } = await run(program('slipway-workflow-engine'), [], { env });

  assert.equal(status, 2);
  assert.match(output, /SLIPWAY_GITHUB_API_URL.* without credentials/);
  assert.doesNotMatch(output, /hunter2/);
});

// Last, because a limit silences the whole engine.
test('nothing is sent while GitHub limits requests', async () => {
  const { repository, task } = await project();
  repository.add();
  const limitWith = async (reply) => {
    repository.intercept = () => reply;
    assertProblem(await list(task), { code: 'github_rate_limited' });
    repository.intercept = undefined;
  };
  const resumed = () => waitFor('the limit to end', async () => (await list(task)).status === 200);

  await limitWith({ status: 429, headers: { 'retry-after': '1' } });
  await resumed();
  const reset = Math.floor(Date.now() / 1000) + 1;
  await limitWith({
    status: 403,
    headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset },
  });
  await resumed();
  await limitWith({ status: 403, body: { message: 'You have exceeded a secondary rate limit.' } });

  assertProblem(await list(task), { code: 'github_rate_limited' });
  assert.equal(repository.requests.length, 5);
});
