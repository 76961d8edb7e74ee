import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Checkouts, cloneOf, listFiles } from '../support/checkouts.js';
import { Repository, useStack } from '../support/index.js';

const stack = await useStack({ settings: { launcher_slots: 1 } });
const checkouts = await Checkouts.on(stack);

test('a row gets its own branch at the default, on which the agent can commit', async () => {
  const origin = Repository.origin({ branch: 'trunk' });
  const prompt = '@write new.txt hi\n@shell git add . && git commit -m Work';

  const { row, checkout } = await checkouts.run(origin, prompt, { title: 'Fix login' });

  assert.match(row.branch, /^slipway\/fix-login-[0-9a-f]{6}$/);
  assert.equal(row.base_branch, 'trunk');
  assert.equal(row.start_commit, origin.head());
  assert.equal(checkout.git('branch', '--show-current'), row.branch);
  assert.equal(checkout.head('HEAD^'), origin.head());
  assert.equal(checkout.head('origin/trunk'), origin.head());
  assert.deepEqual(origin.branches(), ['trunk']);
});

test('tags come with a branch, and one that clashes with a deleted tag stops no launch', async () => {
  const origin = Repository.origin();
  const repository = await stack.addRepository(origin.url);
  origin.git('tag', 'release');
  const first = await checkouts.run({ repository });
  assert.equal(first.checkout.git('tag'), 'release');
  origin.git('tag', '--delete', 'release');
  origin.git('tag', 'release/2', origin.commitTo('main', { 'next.txt': 'next\n' }));

  const { row } = await checkouts.run({ repository });

  assert.equal(row.start_commit, origin.head());
});

test('an empty repository, a missing base and a dangling default are different failures', async () => {
  const origin = Repository.origin();
  origin.commitTo('x/refs/heads/ghost', {});
  const dangling = Repository.origin();
  dangling.setDefaultBranch('gone');

  const empty = await checkouts.failure(Repository.origin({ empty: true }));
  const missing = await checkouts.failure({ url: origin.url, base_branch: 'ghost' });
  const unresolved = await checkouts.failure(dangling);

  assert.equal(empty.cause, 'repository_empty');
  assert.notEqual(empty.category, missing.category);
  assert.equal(missing.category, 'base_branch_missing');
  assert.match(missing.message, /"ghost"/);
  assert.equal(unresolved.category, 'default_branch_unresolved');
  assert.equal(unresolved.cause, 'default_branch_unresolved');
  // The only slot is free again.
  await checkouts.run(origin);
});

test('the default is asked for at each launch, and a deleted base is not remembered', async () => {
  const origin = Repository.origin();
  const repository = await stack.addRepository(origin.url);
  await checkouts.run({ repository });
  const commit = origin.commitTo('develop', { 'new.txt': 'new\n' });
  origin.setDefaultBranch('develop');
  origin.deleteBranch('main');

  const { row, checkout } = await checkouts.run({ repository });
  const failure = await checkouts.failure({ repository, base_branch: 'main' });

  assert.equal(row.base_branch, 'develop');
  assert.equal(checkout.head(), commit);
  assert.deepEqual(failure.recovery_actions, ['retry_default', 'pick_base_branch']);
});

test("the repository's default_branch wins over the remote's, even after a rewrite", async () => {
  const origin = Repository.origin();
  origin.commitTo('release', { 'a.txt': 'first\n' });
  const repository = await stack.addRepository(origin.url, { default_branch: 'release' });
  await checkouts.run({ repository });
  origin.deleteBranch('release');
  const rewritten = origin.commitTo('release', { 'a.txt': 'second\n' });

  const { row } = await checkouts.run({ repository });

  assert.deepEqual([row.base_branch, row.start_commit], ['release', rewritten]);
});

test('a pull request outranks checkout_branch, which outranks the base', async () => {
  const origin = Repository.origin();
  const feature = origin.commitTo('feature', { 'feature.txt': '' });
  const request = origin.commitTo('refs/pull/7/head', { 'request.txt': '' });
  const repository = await stack.addRepository(origin.url);

  const { task, checkout: parent } = await checkouts.run([
    { repository, checkout_branch: 'feature' },
    { repository, checkout_branch: 'feature', pr_number: 7 },
  ]);
  const failure = await checkouts.failure({ repository, pr_number: 8 });

  const heads = fs.readdirSync(parent.path).map((name) => parent.git('-C', name, 'rev-parse', '@'));
  assert.deepEqual(heads, [feature, request]);
  assert.notEqual(task.repositories[0].branch, task.repositories[1].branch);
  assert.equal(failure.cause, 'ref_not_found');
});

test('a name that the clone or the remote has is not used, and its branch stays', async () => {
  const origin = Repository.origin();
  const repository = await stack.addRepository(origin.url);
  const clone = cloneOf((await checkouts.run({ repository })).checkout);
  const task = await checkouts.start({ repository }, 'hi', { title: 'Same', start_agent: false });
  const name = `slipway/same-${task.repositories[0].id.slice(-6)}`;
  const old = origin.head();
  clone.git('branch', name, old);
  origin.commitTo(`${name}-2`, {});
  const current = origin.commitTo('main', { 'new.txt': '' });

  await stack.api.post(`/tasks/${task.id}/start`);
  const { row } = await checkouts.finish(task);

  assert.deepEqual([row.branch, row.start_commit], [`${name}-3`, current]);
  assert.equal(clone.head(name), old);
});

test('a changed address gets a clone of its own, and old checkouts keep theirs', async () => {
  const repository = await stack.addRepository(Repository.origin().url);
  const before = await checkouts.run({ repository });
  const other = Repository.origin({ files: { 'other.txt': '' } });
  await stack.api.patch(`/repositories/${repository.id}`, { url: other.url, name: 'renamed' });

  const after = await checkouts.run({ repository });
  const again = await checkouts.followUp(before.task);

  assert.deepEqual(cloneOf(after.checkout).branches(), [after.row.branch]);
  assert.equal(after.row.start_commit, other.head());
  assert.equal(again.checkout.path, before.checkout.path);
});

test('a task without repositories works in an empty private folder', async () => {
  const { checkout } = await checkouts.run([]);

  assert.deepEqual(fs.readdirSync(checkout.path), []);
  assert.equal(fs.statSync(checkout.path).mode & 0o777, 0o700);
});

test('an empty private folder is passed on only if no tool has run in it', async () => {
  const agent = await stack.addAgent({ profile: { idle_timeout_s: 0 } });
  const folderAfter = async (prompt) => {
    const task = await stack.launch(agent, prompt);
    await stack.api.waitForTask(task.id, { workflow_step_name: 'Review' });
    return agent.prompts().at(-1).cwd;
  };

  const [worked, talked] = [await folderAfter('@tool look'), await folderAfter('@say hello')];
  // A folder goes only to a task that has the same parent folder.
  const awaitedParents = new Set([worked, talked].map(path.dirname));
  while (awaitedParents.size > 0) {
    awaitedParents.delete(path.dirname(await folderAfter('@say next')));
  }

  assert.ok(!fs.existsSync(talked));
  assert.ok(fs.existsSync(worked));
});

test("a local clone gives its checked-out branch, or its origin's, and is not changed", async () => {
  const origin = Repository.origin();
  const release = origin.commitTo('release', { 'release.txt': '' });
  const request = origin.commitTo('refs/pull/3/head', { 'request.txt': '' });
  const clone = origin.clone();
  clone.git('config', 'user.name', 'Local name');
  clone.git('switch', '--create', 'topic');
  const unpushed = clone.commit({ 'unpushed.txt': '' });
  clone.write({ 'README.md': 'edited\n' });
  const before = listFiles(clone.path);

  const { row, checkout } = await checkouts.run({ url: clone.path });
  const named = await checkouts.run({ url: clone.path, base_branch: 'release' });
  const reviewed = await checkouts.run({ url: clone.path, pr_number: 3 });

  assert.deepEqual([row.base_branch, row.start_commit], ['topic', unpushed]);
  assert.equal(checkout.read('README.md'), 'hello\n');
  assert.equal(checkout.git('remote', 'get-url', 'origin'), origin.path);
  assert.equal(checkout.git('config', 'user.name'), 'Local name');
  assert.equal(named.row.start_commit, release);
  assert.equal(reviewed.row.start_commit, request);
  assert.deepEqual(listFiles(clone.path), before);
});

test("include_changes copies a local clone's edits, but not what it ignores", async () => {
  const files = { 'edited.txt': 'old\n', 'deleted.txt': 'old\n' };
  const clone = Repository.origin({ files }).clone();
  clone.write({ 'staged.txt': 'staged\n' });
  clone.git('add', 'staged.txt');
  clone.write({ 'edited.txt': 'new\n', 'a b/ü.txt': 'untracked\n', 'secret.env': 'x' });
  clone.write({ '.git/info/exclude': '*.env\n' });
  fs.rmSync(path.join(clone.path, 'deleted.txt'));
  const before = listFiles(clone.path);

  const { checkout } = await checkouts.run({ url: clone.path, include_changes: true });

  const names = fs.readdirSync(checkout.path).sort();
  assert.deepEqual(names, ['.git', 'a b', 'edited.txt', 'staged.txt']);
  assert.equal(checkout.read('edited.txt'), 'new\n');
  assert.equal(checkout.read('a b/ü.txt'), 'untracked\n');
  assert.equal(checkout.git('diff', '--cached'), '');
  assert.deepEqual(listFiles(clone.path), before);
});
