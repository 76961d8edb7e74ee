import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Checkouts, listFiles } from '../support/checkouts.js';
import {
  GitHub,
  GitServer,
  Repository,
  assertProblem,
  useStack,
  waitFor,
} from '../support/index.js';

const github = await GitHub.start();
const stack = await useStack({ settings: github.settings });
const checkouts = await Checkouts.on(stack);
const home = new Repository(stack.home);

const AUTHOR = { author_name: 'Zoë Example', author_email: 'zoe@example.invalid' };

function commit(task, fields) {
  return stack.api.request('POST', `/tasks/${task.id}/commit`, { message: 'Do it', ...fields });
}

function push(task) {
  return stack.api.request('POST', `/tasks/${task.id}/push`, {});
}

function identityOf(checkout) {
  return checkout.git('log', '-1', '--format=%an <%ae> %cn <%ce>');
}

/** A task whose agent has written a file. */
async function withEdit(row = Repository.origin()) {
  const run = await checkouts.run(row);
  run.checkout.write({ 'work.txt': 'work\n' });
  return run;
}

/** A task whose agent has made a commit. */
async function withCommit(row) {
  const run = await checkouts.run(row);
  return { ...run, head: run.checkout.commit({ 'work.txt': 'work\n' }) };
}

/** A shell command that reports that it has started, and then waits to be released. */
function pause(name) {
  const [started, released] = ['started', 'released'].map((end) => `${home.path}/${name}.${end}`);
  return {
    command: `touch ${started}; until test -e ${released}; do sleep 0.02; done`,
    reached: () => waitFor(`the ${name} to start`, () => fs.existsSync(started)),
    release: () => fs.writeFileSync(released, ''),
  };
}

/** Lets a paused request finish at the launcher while its answer is lost with the engine. */
async function loseAnswer(paused, isDone, meanwhile) {
  await paused.reached();
  stack.signal('workflow-engine', 'SIGSTOP');
  try {
    paused.release();
    await waitFor('the request to take effect', isDone);
    meanwhile();
  } finally {
    await stack.kill('workflow-engine');
  }
}

test("a commit has all the work, the message and the user's identity, and is not pushed", async () => {
  const origin = Repository.origin();
  const { task, row, checkout } = await withEdit(origin);
  const message = '--amend $(true)\n\n# Not a comment';

  const { body } = await commit(task, { ...AUTHOR, message });

  assert.deepEqual(body, {
    ...AUTHOR,
    task_repository_id: row.id,
    branch: row.branch,
    commit: checkout.head(),
  });
  assert.equal(identityOf(checkout), 'Zoë Example <zoe@example.invalid> '.repeat(2).trim());
  assert.equal(checkout.git('log', '-1', '--format=%B'), message);
  assert.equal(checkout.git('status', '--porcelain'), '');
  assert.equal(checkout.head('HEAD^'), row.start_commit);
  assert.deepEqual(origin.branches(), ['main']);
  assertProblem(await commit(task, AUTHOR), { status: 409, code: 'nothing_to_commit' });
});

test("without an author, the clone's or the launcher's is used, and none is made up", async (t) => {
  const clone = Repository.origin().clone();
  clone.git('config', 'user.name', 'Clone');
  clone.git('config', 'user.email', 'clone@example.invalid');
  const [remote, local] = await Promise.all([withEdit(), withEdit({ url: clone.path })]);
  assertProblem(await commit(remote.task), { status: 400, code: 'identity_required' });
  assert.equal(remote.checkout.git('status', '--porcelain'), '?? work.txt');

  home.write({ '.gitconfig': '[user]\nname = Launcher\nemail = launcher@example.invalid\n' });
  t.after(() => home.write({ '.gitconfig': '' }));
  await Promise.all([commit(remote.task), commit(local.task)]);

  assert.match(identityOf(remote.checkout), /^Launcher <launcher@example.invalid> Launcher/);
  assert.match(identityOf(local.checkout), /^Clone <clone@example.invalid> Clone/);
});

test('a commit that is refused changes nothing', async () => {
  const run = await withEdit();
  const { task, row, checkout } = run;
  const faults = [
    { message: ' \n' },
    { message: 'x'.repeat(70000) },
    { author_email: '' },
    { author_name: '...' },
    { author_name: 'A\nB' },
    { author_email: 'a> <b' },
  ];
  for (const fault of faults) {
    const reply = await commit(task, { ...AUTHOR, ...fault });
    assertProblem(reply, { status: 400, field: Object.keys(fault)[0] });
  }
  const lock = checkout.git('rev-parse', '--path-format=absolute', '--git-path', 'index.lock');
  fs.writeFileSync(lock, '');
  assertProblem(await commit(task, AUTHOR), { status: 409, code: 'checkout_busy' });
  fs.rmSync(lock);
  assert.equal(checkout.git('status', '--porcelain'), '?? work.txt');
  assert.equal(checkout.head(), row.start_commit);

  await checkouts.shelve(run);
  assertProblem(await commit(task, AUTHOR), { status: 409, code: 'checkout_shelved' });
});

test('conflicts and a half-done rebase are neither committed nor pushed', async () => {
  const origin = Repository.origin();
  const { task, checkout } = await withCommit(origin);
  origin.commitTo('main', { 'work.txt': 'theirs\n' });
  assert.throws(() => checkout.git('pull', '--rebase', 'origin', 'main'));
  const refusal = { status: 409, code: 'operation_in_progress' };

  assertProblem(await commit(task, AUTHOR), refusal);
  assertProblem(await push(task), refusal);
  checkout.git('rebase', '--quit');
  assertProblem(await commit(task, AUTHOR), refusal);
});

test("a push sends only the commits to the row's own branch, even once it is shelved", async () => {
  const origin = Repository.origin();
  const run = await withEdit(origin);
  const { task, row, checkout } = run;
  assertProblem(await push(task), { status: 409, code: 'nothing_to_push', hint: /Commit/ });
  const first = checkout.commit({});
  checkout.git('tag', '--annotate', '--message=Tag', 'v1');
  checkout.git('config', 'push.followTags', 'true');

  const { body } = await push(task);

  assert.deepEqual(
    [body.branch, body.commit, Boolean(body.up_to_date)],
    [row.branch, first, false],
  );
  assert.deepEqual([origin.head(row.branch), origin.git('tag')], [first, '']);
  assert.equal((await push(task)).body.up_to_date, true);
  assert.ok(!(await stack.api.get(`/tasks/${task.id}/changes`)).checkouts[0].has_unpushed);

  const second = checkout.commit({ 'more.txt': 'more\n' });
  checkout.write({ 'draft.txt': 'draft\n' });
  await checkouts.shelve(run);
  assert.equal((await push(task)).body.has_uncommitted, true);
  assert.deepEqual([origin.head(row.branch), origin.head('main')], [second, row.start_commit]);
});

test('a push goes to the branch that was checked out, and only as a fast-forward', async () => {
  const origin = Repository.origin();
  origin.commitTo('feature', { 'feature.txt': 'one\n' });
  const row = { url: origin.url, checkout_branch: 'origin/feature' };
  const { task, checkout, head } = await withCommit(row);

  await push(task);
  assert.deepEqual([origin.branches(), origin.head('feature')], [['feature', 'main'], head]);

  const theirs = origin.commitTo('feature', { 'feature.txt': 'two\n' });
  checkout.commit({ 'more.txt': 'more\n' });
  assertProblem(await push(task), { status: 409, code: 'not_fast_forward' });
  checkout.git('fetch', 'origin');
  assertProblem(await push(task), { status: 409, code: 'not_fast_forward' });
  assert.equal(origin.head('feature'), theirs);
});

test("a push goes to the pull request's head, but not to a fork's namesake or a closed one", async () => {
  const origin = Repository.origin();
  const first = origin.commitTo('topic', { 'topic.txt': 'one\n' });
  const hosted = await github.register(stack, origin);
  const pullRequest = hosted.add({ branch: 'topic', fork: 'someone/project' });
  const { task, head } = await withCommit({
    repository: { id: hosted.row().repository_id },
    pr_number: pullRequest.number,
  });

  assertProblem(await push(task), { status: 409, code: 'head_in_fork', detail: /someone/ });
  Object.assign(pullRequest, { fork: undefined, state: 'merged' });
  assertProblem(await push(task), { status: 409, code: 'pr_already_closed' });
  assert.equal(origin.head('topic'), first);

  pullRequest.state = 'open';
  assert.equal((await push(task)).body.branch, 'topic');
  assert.deepEqual([origin.branches(), origin.head('topic')], [['main', 'topic'], head]);
});

test('the head of a pull request that cannot be looked up is not guessed', async () => {
  const origin = Repository.origin();
  origin.commitTo('refs/pull/7/head', { 'topic.txt': 'one\n' });
  const { task } = await withCommit({ url: origin.url, pr_number: 7 });

  assertProblem(await push(task), { status: 409, code: 'pull_request_unknown' });

  assert.deepEqual(origin.branches(), ['main']);
});

test("a local clone's work goes to the remote that its base tracks, never into the clone", async () => {
  const [origin, upstream] = [Repository.origin(), Repository.origin({ empty: true })];
  const clone = origin.clone();
  clone.git('remote', 'add', 'upstream', path.relative(clone.path, upstream.path));
  clone.git('config', 'branch.main.remote', 'upstream');
  const { task, row, head } = await withCommit({ url: clone.path });
  const before = listFiles(clone.path);

  await push(task);

  assert.deepEqual([upstream.head(row.branch), origin.branches()], [head, ['main']]);
  assert.deepEqual(listFiles(clone.path), before);

  clone.git('remote', 'remove', 'upstream');
  await push(task);
  assert.equal(origin.head(row.branch), head);

  for (const itself of ['.', `${clone.url}/.git`]) {
    clone.git('remote', 'set-url', 'origin', itself);
    assertProblem(await push(task), { status: 409, code: 'no_upstream' });
  }
  clone.git('remote', 'remove', 'origin');
  assertProblem(await push(task), { status: 409, code: 'no_upstream' });
  assert.deepEqual(clone.branches(), ['main']);
});

test('a push that fails has a typed problem, with nothing that git or the remote printed', async () => {
  const origin = Repository.origin();
  const server = await GitServer.start(origin);
  const { task } = await withCommit({ url: server.url });
  const hook = '#!/bin/sh\necho planted /srv/private\nexit 1\n';
  fs.writeFileSync(path.join(origin.path, 'hooks/pre-receive'), hook, { mode: 0o755 });
  const causes = [
    [undefined, 'push_rejected'],
    [401, 'authentication_required'],
    [403, 'permission_denied'],
    [503, 'transport_unavailable'],
  ];

  for (const [failure, code] of causes) {
    server.failure = failure;
    const reply = await push(task);
    assertProblem(reply, { code });
    assert.doesNotMatch(reply.text, /planted|\/srv|127\.0\.0\.1|fatal|declined/);
  }
});

test('a viewer can neither commit nor push', async () => {
  const { task } = await withEdit();
  const viewer = await stack.api.asRole('viewer', 'default');

  assertProblem(await viewer.request('POST', `/tasks/${task.id}/push`, {}), { status: 403 });
  const reply = await viewer.request('POST', `/tasks/${task.id}/commit`, { message: 'No' });
  assertProblem(reply, { status: 403 });
});

test("the CLI commits with its user's identity, and pushes", async () => {
  const origin = Repository.origin();
  const { task, row, checkout } = await withEdit(origin);
  const mine = origin.clone();
  mine.git('config', 'user.name', 'Me');
  mine.git('config', 'user.email', 'me@example.invalid');

  const committed = await stack.cli(['task', 'commit', task.id, 'Add work'], { cwd: mine.path });
  const pushed = await stack.cli(['task', 'push', task.id]);

  assert.match(committed.stdout, /^Committed \w{12} on .*, as Me <me@example.invalid>/);
  assert.equal(pushed.stdout, `Pushed ${checkout.head().slice(0, 12)} to ${row.branch}.\n`);
  assert.equal(origin.git('log', '-1', '--format=%an %s', row.branch), 'Me Add work');
});

test('a commit that the gateway sends again is made once', async () => {
  const { task, row, checkout } = await withEdit();
  const paused = pause('filter');
  checkout.git('config', 'filter.slow.clean', `${paused.command}; cat`);
  checkout.write({ '.gitattributes': 'work.txt filter=slow\n' });
  const reply = stack.api.post(`/tasks/${task.id}/commit`, { ...AUTHOR, message: 'Once' });

  await loseAnswer(
    paused,
    () => checkout.head() !== row.start_commit,
    () => checkout.write({ 'later.txt': 'later\n' }),
  );

  assert.equal((await reply).commit, checkout.head());
  assert.equal(checkout.head('HEAD^'), row.start_commit);
  assert.equal(checkout.git('status', '--porcelain'), '?? later.txt');
});

test('a push that the gateway sends again takes no later commit along', async () => {
  const origin = Repository.origin();
  const { task, row, checkout, head } = await withCommit(origin);
  const paused = pause('hook');
  const hook = `#!/bin/sh\n${paused.command}\n`;
  fs.writeFileSync(path.join(origin.path, 'hooks/pre-receive'), hook, { mode: 0o755 });
  const reply = stack.api.post(`/tasks/${task.id}/push`);

  await loseAnswer(
    paused,
    () => origin.branches().includes(row.branch),
    () => checkout.commit({ 'later.txt': 'later\n' }),
  );

  assert.deepEqual([(await reply).commit, origin.head(row.branch)], [head, head]);
});
