import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Checkouts, cloneOf, originWithSubmodule } from '../support/checkouts.js';
import { Repository, temporaryFolder, useStack, waitFor } from '../support/index.js';

const stack = await useStack();
const checkouts = await Checkouts.on(stack);

function stateOf(checkout) {
  const commands = ['status --porcelain=v2 --branch', 'diff', 'diff --cached'];
  return commands.map((command) => checkout.git('--no-optional-locks', ...command.split(' ')));
}

async function restore({ task }) {
  await stack.api.post(`/tasks/${task.id}/unarchive`);
  await checkouts.followUp(task);
}

/** A shell command that counts its runs, and waits in each until it is released. */
function pause() {
  const folder = temporaryFolder('pause');
  const runs = () => fs.readdirSync(folder).filter((name) => name !== 'go').length;
  return {
    command: `touch '${folder}'/$$; until [ -e '${folder}/go' ]; do sleep 0.02; done`,
    runs,
    reached: () => waitFor('the command to run', runs),
    release: () => fs.writeFileSync(path.join(folder, 'go'), ''),
  };
}

const SLOW_FILES = { '.gitattributes': 'slow.txt filter=slow\n', 'slow.txt': 'slow\n' };

/** Makes the launcher's git pause while it checks out SLOW_FILES. */
function addPausingFilter() {
  const filter = pause();
  const home = new Repository(stack.home);
  home.git('config', '--file=.gitconfig', 'filter.slow.smudge', `${filter.command}; cat`);
  return filter;
}

test('archiving keeps all kinds of work, in spite of a stale lock, and brings it back', async () => {
  const files = { '.gitignore': '.env\nnode_modules\n', 'a.txt': 'a\n', 'b.txt': 'b\n' };
  const launch = await checkouts.run(Repository.origin({ files }));
  const { checkout } = launch;
  const clone = cloneOf(checkout);
  checkout.git('switch', '--detach');
  checkout.commit({ 'unpushed.txt': 'unpushed\n' });
  checkout.write({ 'a.txt': 'staged\n' });
  checkout.git('add', 'a.txt');
  checkout.write({ 'a.txt': 'edited\n', 'new/c.txt': 'c\n', '.env': 'e\n', 'node_modules/x': '' });
  fs.rmSync(path.join(checkout.path, 'b.txt'));
  const before = stateOf(checkout);
  fs.writeFileSync(checkout.git('rev-parse', '--git-path', 'index.lock'), '');

  await checkouts.shelve(launch);
  clone.git('gc', '--prune=now');
  const shelf = clone.git('for-each-ref', '--format=%(refname)', 'refs/slipway/shelves');
  assert.equal(clone.git('show', `${shelf}:new/c.txt`), 'c');
  await restore(launch);

  assert.deepEqual(stateOf(checkout), before);
  assert.equal(checkout.read('.env'), 'e\n');
  assert.ok(!fs.existsSync(path.join(checkout.path, 'node_modules')));
  checkout.commit({});
});

test('a merge with conflicts and a clean submodule come back as they were', async () => {
  const launch = await checkouts.run(originWithSubmodule().origin);
  const { checkout } = launch;
  const theirs = checkout.commit({ 'README.md': 'theirs\n' });
  checkout.git('switch', '--create', 'other', 'HEAD^');
  checkout.commit({ 'README.md': 'ours\n' });
  assert.throws(() => checkout.git('merge', theirs));
  const before = stateOf(checkout);

  await checkouts.shelve(launch);
  await restore(launch);

  assert.deepEqual(stateOf(checkout), before);
  assert.equal(checkout.head('MERGE_HEAD'), theirs);
  assert.equal(checkout.read('vendor/lib/lib.txt'), 'library\n');
});

test('what a commit cannot keep stays on the disk', async () => {
  const repository = await stack.addRepository(originWithSubmodule().origin.url, { name: 'r' });
  const { task, checkout: parent } = await checkouts.run(Array(4).fill({ repository }));
  const work = ['r/vendor/lib/lib.txt', 'r-2/nested/file', 'r-3/README.md', 'beside.txt'];
  parent.write(Object.fromEntries(work.map((name) => [name, 'work\n'])));
  parent.git('init', 'r-2/nested');
  parent.git('-C', 'r-2/nested', 'commit', '--allow-empty', '--message', 'Nested');
  parent.git('-C', 'r-3', 'update-index', '--assume-unchanged', 'README.md');

  await checkouts.shelve({ task, checkout: new Repository(path.join(parent.path, 'r-4')) });

  work.forEach((name) => assert.equal(parent.read(name), 'work\n'));
});

test('the folder of a task without repositories is removed only if it is empty', async () => {
  const used = await checkouts.run([], '@write notes.txt kept');
  const unused = await checkouts.run([]);

  await stack.api.post(`/tasks/${used.task.id}/archive`);
  await checkouts.shelve(unused);
  await restore(used);

  assert.match(used.checkout.read('notes.txt'), /kept/);
});

test('a vanished folder is restored from its commits, and a vanished clone is a failure', async () => {
  const { task, checkout } = await checkouts.run(Repository.origin());
  const clone = cloneOf(checkout);
  const commit = checkout.commit({ 'work.txt': 'work\n' });
  fs.rmSync(checkout.path, { recursive: true });

  await checkouts.followUp(task);

  assert.equal(checkout.head(), commit);
  assert.equal(checkout.git('status', '--porcelain'), '');

  fs.rmSync(checkout.path, { recursive: true });
  fs.rmSync(clone.path, { recursive: true });
  await stack.api.post(`/tasks/${task.id}/messages`, { text: 'again' });
  await stack.api.waitForTask(task.id, {
    status_summary: { active_error: { cause: 'checkout_missing' } },
  });
});

test('a checkout deleted under a running agent settles the turn and offers a retry', async () => {
  const { id } = await checkouts.start(Repository.origin(), '@shell rm -rf "$PWD"');

  const task = await stack.api.waitUntilSettled(id);

  assert.deepEqual(task.status_summary.active_error.recovery_actions, ['retry_launch']);
});

test('the set-up command runs once for each new or restored checkout, and after it fails', async () => {
  const runs = path.join(temporaryFolder('setup'), 'runs');
  const setup_command = `cat README.md >> '${runs}'; [ $(wc -l < '${runs}') -gt 1 ]`;
  const repository = await stack.addRepository(Repository.origin().url, { setup_command });
  const task = await checkouts.start({ repository });
  await stack.api.waitForTask(task.id, {
    status_summary: { task_error: { cause: 'setup_failed' } },
  });

  await stack.api.post(`/tasks/${task.id}/start`);
  await stack.api.waitForTask(task.id, { workflow_step_name: 'Review' });
  const launch = await checkouts.followUp(task);
  assert.equal(fs.readFileSync(runs, 'utf8'), 'hello\n'.repeat(2));

  await checkouts.shelve(launch);
  await restore(launch);
  assert.equal(fs.readFileSync(runs, 'utf8'), 'hello\n'.repeat(3));
});

test('a checkout that a killed launcher left half made is made again', async () => {
  const filter = addPausingFilter();
  const task = await checkouts.start(Repository.origin({ files: SLOW_FILES }));
  await filter.reached();

  await stack.kill('launcher');
  filter.release();
  const { row, checkout } = await checkouts.finish(task);

  assert.equal(checkout.read('slow.txt'), 'slow\n');
  assert.equal(checkout.git('status', '--porcelain'), '');
  assert.deepEqual(cloneOf(checkout).branches(), [row.branch]);
});

test('a set-up command that a killed launcher cut short runs again, on the same branch', async () => {
  const setup = pause();
  const fields = { setup_command: setup.command };
  const repository = await stack.addRepository(Repository.origin().url, fields);
  const task = await checkouts.start({ repository });
  await setup.reached();

  await stack.kill('launcher');
  await waitFor('a second run', () => setup.runs() === 2);
  setup.release();
  const { row, checkout } = await checkouts.finish(task);

  assert.deepEqual(cloneOf(checkout).branches(), [row.branch]);
});

test('archiving in the middle of a checkout stops git, and leaves no folder or branch', async () => {
  const origin = Repository.origin();
  const repository = await stack.addRepository(origin.url);
  const { row, checkout } = await checkouts.run({ repository });
  const filter = addPausingFilter();
  origin.commitTo('main', SLOW_FILES);
  const task = await checkouts.start({ repository });
  await filter.reached();
  const tasksFolder = path.join(checkout.path, '../../..', task.id.at(-1));
  const folder = fs.readdirSync(tasksFolder).find((name) => name.startsWith(task.id));

  await checkouts.shelve({ task, checkout: new Repository(path.join(tasksFolder, folder)) });

  assert.deepEqual(cloneOf(checkout).branches(), [row.branch]);
});
