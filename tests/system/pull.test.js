import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';

import { Checkouts } from '../support/checkouts.js';
import { Repository, assertProblem, useStack } from '../support/index.js';

const stack = await useStack();
const checkouts = await Checkouts.on(stack);

async function launchOnClone() {
  const clone = Repository.origin().clone();
  return { clone, ...(await checkouts.run({ url: clone.path })) };
}

async function pull(task, clone, ...flags) {
  return (await stack.cliJson(['task', 'pull', task.id, ...flags], { cwd: clone.path })).pulls;
}

function indexOf(repository) {
  return fs.readFileSync(
    repository.git('rev-parse', '--path-format=absolute', '--git-path', 'index'),
  );
}

test('a pull brings commits and uncommitted files, and touches neither working tree', async () => {
  const { task, row, checkout, clone } = await launchOnClone();
  const commit = checkout.commit({ 'committed.txt': 'one\n' });
  checkout.write({ 'untracked.txt': 'two\n' });
  clone.write({ 'README.md': 'mine\n' });
  const indexes = [indexOf(clone), indexOf(checkout)];

  const { status, stdout } = await stack.cli(['task', 'pull', task.id], { cwd: clone.path });

  assert.equal(status, 0);
  assert.ok(stdout.includes(`git switch ${row.branch}`), stdout);
  assert.equal(clone.git('show', `${row.branch}:untracked.txt`), 'two');
  assert.equal(clone.head(`${row.branch}^`), commit);
  assert.deepEqual([indexOf(clone), indexOf(checkout)], indexes);
  assert.equal(
    clone.git('status', '--porcelain', '--branch'),
    '## main...origin/main\n M README.md',
  );
  assert.equal(checkout.head(), commit);
});

test('the files of repositories made inside the checkout are pulled, and committed', async () => {
  const { task, row, checkout, clone } = await launchOnClone();
  const files = { 'app/a.txt': 'a\n', 'app/inner/b.txt': 'b\n', 'fresh/c.txt': 'c\n' };
  checkout.write(files);
  ['app', 'app/inner', 'fresh', 'empty'].forEach((folder) => checkout.git('init', folder));
  checkout.git('-C', 'app', 'commit', '--allow-empty', '--message', 'Nested');
  const namesIn = (repository, revision) =>
    repository.git('ls-tree', '-r', '--name-only', revision).split('\n');

  await pull(task, clone);
  const commit = { message: 'All', author_name: 'Tester', author_email: 'tester@example.com' };
  await stack.api.post(`/tasks/${task.id}/commit`, commit);

  const expected = ['README.md', ...Object.keys(files)];
  assert.deepEqual(namesIn(clone, row.branch), expected);
  assert.deepEqual(namesIn(checkout, 'HEAD'), expected);
});

test('pulling again changes nothing until there is more work, and then updates the branch', async () => {
  const { task, row, checkout, clone } = await launchOnClone();
  checkout.write({ 'work.txt': 'first\n' });
  const [first] = await pull(task, clone);
  const [same] = await pull(task, clone);
  checkout.write({ 'work.txt': 'second\n' });

  const [second] = await pull(task, clone);

  const outcomes = [first, same, second].map(({ outcome }) => outcome);
  assert.deepEqual(outcomes, ['created', 'up_to_date', 'updated']);
  assert.equal(clone.git('show', `${row.branch}:work.txt`), 'second');
});

test("a branch that is checked out, or has the user's commits, is not moved", async () => {
  const { task, row, checkout, clone } = await launchOnClone();
  checkout.commit({ 'work.txt': 'first\n' });
  const [first] = await pull(task, clone);
  clone.git('switch', row.branch);
  checkout.commit({ 'work.txt': 'second\n' });

  const [whileCheckedOut] = await pull(task, clone);
  assert.equal(clone.head(), first.commit);
  const mine = clone.commit({ 'mine.txt': '' });
  clone.git('switch', 'main');
  const third = checkout.commit({ 'work.txt': 'third\n' });
  const [afterMine] = await pull(task, clone);

  for (const { branch, kept_branch } of [whileCheckedOut, afterMine]) {
    assert.deepEqual([branch, kept_branch], [`${row.branch}-update`, row.branch]);
  }
  assert.equal(clone.head(row.branch), mine);
  assert.equal(clone.head(afterMine.branch), third);
});

test('work of several pieces is pulled from an archived task, without its ignored files', async () => {
  const { clone, ...launch } = await launchOnClone();
  const files = { 'large.bin': randomBytes(2_500_000), '.gitignore': '.env\n', '.env': 'secret' };
  launch.checkout.write(files);
  const blob = launch.checkout.git('hash-object', 'large.bin');
  await checkouts.shelve(launch);

  await pull(launch.task, clone, '--branch', 'review');

  assert.equal(clone.git('ls-tree', '--name-only', 'review'), '.gitignore\nREADME.md\nlarge.bin');
  assert.equal(clone.head('review:large.bin'), blob);
  clone.git('fsck');
});

test('only the rows of this clone are pulled, even if it is behind', async () => {
  const origin = Repository.origin();
  const clone = origin.clone();
  origin.commitTo('main', { 'newer.txt': '' });
  const other = Repository.origin({ files: { 'other.txt': '' } });
  const { task } = await checkouts.run([{ url: other.url }, { url: origin.url }]);
  const stranger = Repository.origin({ files: { 'stranger.txt': '' } }).clone();

  const pulls = await pull(task, clone);
  const refused = await stack.cli(['task', 'pull', task.id], { cwd: stranger.path });

  assert.deepEqual(
    pulls.map(({ outcome }) => outcome),
    ['skipped', 'created'],
  );
  assert.equal(clone.head(task.repositories[1].branch), origin.head());
  assert.equal(refused.status, 1);
  assert.match(refused.stderr, /--repo/);
  assert.deepEqual(stranger.branches(), ['main']);
});

test("a bundle request with a false commit, offset or another task's bundle is refused", async () => {
  const { task } = await launchOnClone();
  const other = await launchOnClone();
  const ask = ({ id }, body) => stack.api.request('POST', `/tasks/${id}/bundle`, body);
  const { bundle, size } = (await ask(task, {})).body;

  assertProblem(await ask(task, { have: ['--all'] }), { status: 400, field: 'have[0]' });
  assertProblem(await ask(task, { bundle, offset: size }), { status: 400, field: 'offset' });
  assertProblem(await ask(other.task, { bundle }), { status: 404, field: 'bundle' });
});
