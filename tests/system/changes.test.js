import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Checkouts, listFiles, originWithSubmodule } from '../support/checkouts.js';
import { Repository, assertProblem, useStack } from '../support/index.js';

const stack = await useStack();
const checkouts = await Checkouts.on(stack);
const home = new Repository(stack.home);

async function changesOf(task) {
  return (await stack.api.get(`/tasks/${task.id}/changes`)).checkouts[0];
}

function diffRoute(task, query) {
  return `/tasks/${task.id}/diff?${new URLSearchParams(query)}`;
}

function diffOf(task, file) {
  return stack.api.get(diffRoute(task, { path: file }));
}

/** Each file as one line. */
function describe({ files }) {
  return files.map((file) => {
    const flags = ['binary', 'submodule', 'uncommitted'].filter((flag) => file[flag]);
    const lines = `+${file.added_lines ?? 0} -${file.removed_lines ?? 0}`;
    return [file.status, file.old_path, file.path, lines, ...flags].filter(Boolean).join(' ');
  });
}

test('committed, staged, edited and untracked work is listed, live and shelved alike', async () => {
  const files = {
    'edit.txt': 'a\nb\n',
    'gone.txt': 'x\n',
    'old.txt': 'same\n',
    '.gitignore': '.env',
  };
  const run = await checkouts.run(Repository.origin({ files }));
  const { task, row, checkout } = run;
  assert.deepEqual((await changesOf(task)).files, []);
  checkout.git('mv', 'old.txt', 'renamed.txt');
  const head = checkout.commit({ 'committed.txt': 'one\n' });
  checkout.git('rm', 'gone.txt');
  checkout.write({ 'edit.txt': 'a\nc\nd\n', 'new/image.bin': '\0\x01', '.env': 'SECRET=1' });

  const live = await changesOf(task);
  const diff = await diffOf(task, 'edit.txt');

  assert.deepEqual(describe(live), [
    'added committed.txt +1 -0',
    'modified edit.txt +2 -1 uncommitted',
    'deleted gone.txt +0 -1 uncommitted',
    'added new/image.bin +0 -0 binary uncommitted',
    'renamed old.txt renamed.txt +0 -0',
  ]);
  assert.deepEqual(
    [live.base_commit, live.head_commit, live.has_uncommitted, live.unpushed_commits],
    [row.start_commit, head, true, 1],
  );
  assert.deepEqual([live.file_count, live.added_lines, live.removed_lines], [5, 3, 2]);
  assert.match(diff.text, /^diff --git a\/edit.txt b\/edit.txt\n[^]*@@\n a\n-b\n\+c\n\+d\n$/);
  assert.match((await diffOf(task, 'renamed.txt')).text, /rename from old.txt\n/);

  await checkouts.shelve(run);

  assert.deepEqual(await changesOf(task), { ...live, shelved: true });
  assert.deepEqual(await diffOf(task, 'edit.txt'), diff);
});

test("reading leaves the agent's index and files alone, and works while the index is locked", async () => {
  const { task, checkout } = await checkouts.run(Repository.origin());
  checkout.write({ 'README.md': 'changed\n', 'new.txt': 'new\n' });
  checkout.git('init', 'empty-repository');
  const index = checkout.git('rev-parse', '--path-format=absolute', '--git-path', 'index');
  fs.writeFileSync(`${index}.lock`, '');
  const state = () => [fs.readFileSync(index), listFiles(checkout.path), checkout.head()];
  const before = state();

  assert.equal((await changesOf(task)).file_count, 2);
  assert.match((await diffOf(task, 'new.txt')).text, /\+new\n/);

  assert.deepEqual(state(), before);
  assert.ok(fs.existsSync(`${index}.lock`));
});

test("a branch's changes start where it left the base, and what it merges is not its own", async () => {
  const origin = Repository.origin();
  origin.commitTo('feature', { 'feature.txt': 'feature\n' });
  origin.commitTo('main', { 'later.txt': 'later\n' });
  const { task, checkout } = await checkouts.run({ url: origin.url, checkout_branch: 'feature' });
  const first = await changesOf(task);
  assert.deepEqual(describe(first), ['added feature.txt +1 -0']);
  assert.ok(!first.has_unpushed);

  const newest = origin.commitTo('main', { 'latest.txt': 'latest\n' });
  checkout.git('pull', '--no-rebase', '--no-edit', 'origin', 'main');

  const merged = await changesOf(task);
  assert.deepEqual([describe(merged), merged.base_commit], [describe(first), newest]);
});

test('a submodule that has moved is one entry', async () => {
  const { task, checkout } = await checkouts.run(originWithSubmodule().origin);
  new Repository(path.join(checkout.path, 'vendor/lib')).commit({ 'lib.txt': 'newer\n' });

  assert.deepEqual(describe(await changesOf(task)), [
    'modified vendor/lib +0 -0 submodule uncommitted',
  ]);
  assert.match((await diffOf(task, 'vendor/lib')).text, /\+Subproject commit/);
});

test('no path or link leads outside the checkout', async () => {
  const { task, checkout } = await checkouts.run(Repository.origin());
  home.write({ 'private/secret.txt': 'top secret\n' });
  const secret = path.join(home.path, 'private/secret.txt');
  fs.symlinkSync(secret, path.join(checkout.path, 'link'));
  fs.symlinkSync(path.dirname(secret), path.join(checkout.path, 'folder'));
  const paths = [secret, path.relative(checkout.path, secret), 'folder/secret.txt', '.git', '.'];

  for (const file of [...paths, '*', ':(glob)**', ':/link', '--output=x', 'README.md']) {
    const reply = await stack.api.request('GET', diffRoute(task, { path: file }));
    assertProblem(reply, { status: 404, field: 'path' });
  }
  assert.ok((await diffOf(task, 'link')).text.includes(`+${secret}\n`));
  assert.doesNotMatch((await diffOf(task, '')).text, /top secret/);
});

test('a diff has only its file, whatever the name looks like to git', async () => {
  const { task, checkout } = await checkouts.run(Repository.origin());
  fs.rmSync(path.join(checkout.path, 'README.md'));
  const names = ['*', ':(top)x', '-p', 'README.md/inner', 'naïve file'];
  checkout.write(Object.fromEntries(names.map((name) => [name, `in ${name}\n`])));

  for (const name of [...names, 'README.md']) {
    const { text, file } = await diffOf(task, name);
    assert.equal(file.path, name);
    assert.deepEqual(text.match(/^diff --git .*/gm), [`diff --git a/${name} b/${name}`]);
  }
});

test('no configuration makes a diff run a program or hide a change', async () => {
  const { task, checkout } = await checkouts.run(Repository.origin());
  const mark = path.join(home.path, 'driver-ran');
  for (const key of ['diff.external', 'diff.custom.command', 'diff.custom.textconv']) {
    checkout.git('config', key, `touch ${mark}; true`);
  }
  const attributes = checkout.git('rev-parse', '--path-format=absolute', '--git-common-dir');
  new Repository(attributes).write({ 'info/attributes': 'README.md diff=custom\n' });
  checkout.write({ '.gitattributes': '* -diff\n', 'README.md': 'changed\n', 'a.txt': 'shown\n' });

  assert.equal((await changesOf(task)).added_lines, 3);
  assert.match((await diffOf(task, '')).text, /\+changed\n[^]*\+shown\n/);
  assert.ok(!fs.existsSync(mark));
});

test('names and contents that are not plain text stay harmless, and can be told apart', async () => {
  const { task, checkout } = await checkouts.run(Repository.origin());
  for (const name of ['a\xfe', 'a\xff', 'b\n\x1b[2J', '"c"']) {
    const file = Buffer.from(`${checkout.path}/${name}`, 'latin1');
    fs.writeFileSync(file, Buffer.from(`caf\xe9 \x1b[2J ${name.charCodeAt(1)}\n`, 'latin1'));
  }

  const { files } = await changesOf(task);

  assert.deepEqual(
    files.map((file) => file.path),
    ['"\\"c\\""', '"a\\376"', '"a\\377"', '"b\\012\\033[2J"'],
  );
  assert.ok((await diffOf(task, files[2].path)).text.endsWith('+caf\ufffd \x1b[2J 255\n'));
  const { stdout } = await stack.cli(['task', 'diff', task.id]);
  assert.ok(stdout.includes('+caf') && !stdout.includes('\x1b'), stdout);
});

test('a long diff and a long list are cut, and say so', async () => {
  const { task, checkout } = await checkouts.run(Repository.origin());
  const many = Array.from({ length: 3001 }, (_, i) => [`many/${i}`, 'same\n']);
  checkout.write({ 'long.txt': 'é'.repeat(50).concat('\n').repeat(40000) });

  const diff = await diffOf(task, 'long.txt');
  checkout.write(Object.fromEntries(many));
  const changes = await changesOf(task);

  assert.ok(diff.truncated && Buffer.byteLength(diff.text) < 2 ** 20 + 100);
  assert.match(diff.text.slice(-200), /^[é\n+]+\n\\ The diff is cut here.*\n$/);
  assert.deepEqual(
    [changes.truncated, changes.files.length, changes.file_count, changes.added_lines],
    [true, 3000, 3002, 43001],
  );
});

test("each of several checkouts has its own changes, and no other task's row can be named", async () => {
  const origins = [Repository.origin(), Repository.origin()];
  const [{ task, checkout: parent }, other] = await Promise.all([
    checkouts.run(origins),
    checkouts.run(origins[0]),
  ]);
  const { name } = await stack.api.get(`/repositories/${task.repositories[1].repository_id}`);
  parent.write({ [`${name}/second.txt`]: 'second\n' });

  const changes = await stack.api.get(`/tasks/${task.id}/changes`);

  assert.deepEqual(changes.checkouts.map(describe), [[], ['added second.txt +1 -0 uncommitted']]);
  const ask = (query) =>
    stack.api.request('GET', diffRoute(task, { path: 'second.txt', ...query }));
  assertProblem(await ask({}), { status: 400, field: 'task_repository_id' });
  assertProblem(await ask({ task_repository_id: other.row.id }), { status: 404 });
  const unclear = await stack.cli(['task', 'diff', task.id, 'second.txt']);
  assert.deepEqual([unclear.status, unclear.stderr.includes('--repo')], [2, true]);
  const chosen = await stack.cli(['task', 'diff', task.id, 'second.txt', '--repo', name]);
  assert.match(chosen.stdout, /^\+second$/m);
  const summary = await stack.cli(['task', 'diff', task.id, '--stat']);
  assert.match(summary.stdout, /added +\+1 -0 +second.txt \(uncommitted\)\n +1 file changed/);
});

test("a viewer may read changes, but not another workspace's", async () => {
  const { task } = await checkouts.run(Repository.origin());
  const other = await stack.api.post('/workspaces', { name: 'other' });
  const viewer = await stack.api.asRole('viewer', 'default');
  const stranger = await stack.api.asRole('admin', other.id);

  for (const route of [`/tasks/${task.id}/changes`, `/tasks/${task.id}/diff`]) {
    await viewer.get(route);
    assertProblem(await stranger.request('GET', route), { status: 404 });
  }
});
