import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Checkouts } from '../support/checkouts.js';
import { GitServer, Repository, assertProblem, useStack } from '../support/index.js';

const stack = await useStack();
const checkouts = await Checkouts.on(stack);

function route({ id }, query = {}) {
  return `/repositories/${id}/branches?${new URLSearchParams(query)}`;
}

async function names(repository, query) {
  return (await stack.api.get(route(repository, query))).branches.map(({ name }) => name);
}

function originWith(...branches) {
  const origin = Repository.origin();
  branches.forEach((branch) => origin.git('branch', branch));
  return origin;
}

test('the list is what the remote has now, with its default marked and first', async () => {
  const origin = originWith('zebra', 'alpha');
  origin.git('tag', 'v1');
  const repository = await stack.addRepository(origin.url);
  const commit = origin.head();
  const { branches, total } = await stack.api.get(route({ id: repository.name }));
  assert.deepEqual(
    branches.map((branch) => [branch.name, branch.commit, Boolean(branch.is_default)]),
    [
      ['main', commit, true],
      ['alpha', commit, false],
      ['zebra', commit, false],
    ],
  );
  assert.equal(total, 3);

  origin.setDefaultBranch('zebra');
  origin.deleteBranch('alpha');

  assert.deepEqual(await names(repository), ['zebra', 'main']);
});

test('a search finds plain text in any letter case', async () => {
  const repository = await stack.addRepository(originWith('Fix/LOGIN', 'Übung', 'a.b', 'axb').url);

  assert.deepEqual(await names(repository, { search: 'x/login' }), ['Fix/LOGIN']);
  assert.deepEqual(await names(repository, { search: 'üBU' }), ['Übung']);
  assert.deepEqual(await names(repository, { search: 'a.b' }), ['a.b']);
  assert.deepEqual(await names(repository, { search: '*' }), []);
});

test('pages neither skip nor repeat a branch, and wrong ones are refused', async () => {
  const repository = await stack.addRepository(originWith('a', 'b', 'x').url);

  const branches = await stack.api.list(route(repository, { limit: 1 }), 'branches');

  assert.deepEqual(
    branches.map(({ name }) => name),
    ['main', 'a', 'b', 'x'],
  );
  for (const [field, value] of Object.entries({ limit: 0, cursor: 'nonsense' })) {
    const reply = await stack.api.request('GET', route(repository, { [field]: value }));
    assertProblem(reply, { status: 400, field });
  }
});

test('50,000 branches come in bounded pages, and can be searched', async () => {
  const origin = Repository.origin();
  const commit = origin.head();
  const lines = Array.from({ length: 50000 }, (_, i) => `${commit} refs/heads/topic/${i}\n`);
  fs.writeFileSync(path.join(origin.path, 'packed-refs'), lines.join(''));
  const repository = await stack.addRepository(origin.url);

  const page = await stack.api.get(route(repository, { limit: 5000 }));

  assert.deepEqual([page.branches.length, page.total], [1000, 50001]);
  assert.deepEqual(await names(repository, { search: 'C/49999' }), ['topic/49999']);
});

test('every branch that is listed for a local clone works as a base', async () => {
  const origin = originWith('theirs');
  const clone = origin.clone();
  clone.commit({ 'unpushed.txt': 'one\n' });
  clone.git('switch', '--create', 'work');
  const repository = await stack.addRepository(clone.path);

  const { branches } = await stack.api.get(route(repository));

  assert.deepEqual(
    branches.map(({ name }) => name),
    ['work', 'main', 'origin/main', 'theirs'],
  );
  const runs = branches.map(({ name }) => checkouts.run({ repository, base_branch: name }));
  assert.deepEqual(
    (await Promise.all(runs)).map(({ row }) => row.start_commit),
    branches.map(({ commit }) => commit),
  );
});

test('a remote that cannot be asked is a problem in the words of the failed launch', async () => {
  const server = await GitServer.start(Repository.origin(), { credentials: 'user:secret' });
  const repository = await stack.addRepository(server.url);
  const failure = await checkouts.failure({ repository });

  const reply = await stack.api.request('GET', route(repository));

  assertProblem(reply, { status: 502, code: 'authentication_required', detail: failure.message });
  assert.ok(reply.body.hint.startsWith(failure.hint));
  assert.doesNotMatch(reply.text, /127\.0\.0\.1|fatal/);
});

test('lists that are asked for together share look-ups', async () => {
  const server = await GitServer.start(Repository.origin());
  const repository = await stack.addRepository(server.url);

  await Promise.all(Array.from({ length: 30 }, () => names(repository)));

  const lookups = server.requests.filter(({ method }) => method === 'GET');
  assert.ok(lookups.length < 15, `${lookups.length} look-ups`);
});

test("a viewer may list branches, but not another workspace's", async () => {
  const repository = await stack.addRepository(Repository.origin().url);
  const other = await stack.api.post('/workspaces', { name: 'other' });
  const [viewer, stranger] = await Promise.all([
    stack.api.asRole('viewer', 'default'),
    stack.api.asRole('admin', other.id),
  ]);

  assert.equal((await viewer.get(route(repository))).total, 1);
  assertProblem(await stranger.request('GET', route(repository)), { status: 404 });
});

test('`repo branches` prints the branches that match', async () => {
  const origin = originWith('maintenance', 'other');
  const repository = await stack.addRepository(origin.url);

  const { stdout } = await stack.cli(['repo', 'branches', repository.name, 'MAIN']);

  assert.match(stdout, /^COMMIT +BRANCH\n\w{12} +main \(default\)\n\w{12} +maintenance\n$/);
});
