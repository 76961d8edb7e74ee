import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Checkouts, cloneOf, listFiles, originWithSubmodule } from '../support/checkouts.js';
import { GitServer, Repository, run, startStack, useStack, waitFor } from '../support/index.js';

const stack = await useStack({ settings: { launcher_slots: 50 } });
const checkouts = await Checkouts.on(stack);
const home = new Repository(stack.home);

function writeScript(name, text) {
  const file = path.join(stack.pathDir, name);
  fs.writeFileSync(file, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return file;
}

function configureGit(t, text) {
  home.write({ '.gitconfig': text });
  t.after(() => home.write({ '.gitconfig': '' }));
}

test('each way of failing to ask a remote has its own cause', async () => {
  const server = await GitServer.start(Repository.origin());
  const repository = await stack.addRepository(server.url);
  const causes = {
    401: 'authentication_required',
    403: 'permission_denied',
    404: 'repository_not_found',
    429: 'rate_limited',
    503: 'transport_unavailable',
  };
  for (const [status, cause] of Object.entries(causes)) {
    server.failure = Number(status);
    const failure = await checkouts.failure({ repository, base_branch: 'main' });
    assert.deepEqual([failure.category, failure.cause], ['workspace_checkout_failed', cause]);
  }
});

test('a remote that never answers is a time-out', async (t) => {
  const hasty = await Checkouts.on(await startStack(t, { settings: { git_timeout_s: 1 } }));
  const server = await GitServer.start(Repository.origin(), { failure: 'hang' });

  assert.equal((await hasty.failure({ url: server.url })).cause, 'timeout');
});

test("the user's credential helper is asked, and their hooks and askpass are not run", async (t) => {
  const server = await GitServer.start(Repository.origin(), { credentials: 'me:secret' });
  const ran = path.join(stack.folder, 'ran');
  const askpass = writeScript('askpass', `touch '${ran}'`);
  writeScript('reference-transaction', `touch '${ran}'`);
  writeScript('post-checkout', `touch '${ran}'`);
  const core = `[core]\nhooksPath = ${stack.pathDir}\naskPass = ${askpass}\n`;
  configureGit(t, core);
  const refused = await checkouts.failure({ url: server.url });

  const helper = writeScript('helper', 'echo username=me; echo password=secret');
  configureGit(t, `${core}[credential]\nhelper = ${helper}\n`);
  await checkouts.run({ url: server.url });

  assert.equal(refused.cause, 'authentication_required');
  assert.ok(!fs.existsSync(ran));
});

test('a token that git prints in two writes reaches no log, reply or table', async (t) => {
  const script = `printf 'https://me:hunter2' >&2; sleep 0.1; echo 'secret@host/x refused' >&2; exit 1`;
  configureGit(t, `[core]\nsshCommand = ${writeScript('fake-ssh', script)}\n`);

  const failure = await checkouts.failure({ url: 'ssh://127.0.0.1/x' });

  assert.match(stack.logs(), new RegExp(`${failure.stamp}.*@host/x refused`));
  const output = JSON.stringify(await stack.api.get(`/failures/${failure.stamp}/output`));
  assert.match(output, /@host\/x refused/);
  const tables = await run('pg_dump', ['--data-only', stack.databaseUrl], { env: stack.env });
  assert.ok(tables.stdout.includes(failure.stamp), tables.stderr);
  const everything = [stack.logs(), JSON.stringify(failure), output, tables.stdout].join();
  // A column of bytes is dumped in hexadecimal.
  assert.doesNotMatch(everything, /hunter2|secret@|68756e74657232/);
});

test('fifty launches at once share one fetch, and leave no stray branch or lock', async () => {
  const server = await GitServer.start(Repository.origin());
  const repository = await stack.addRepository(server.url);
  const agent = await stack.addInstantAgent();
  const fields = { title: 'Same title', repositories: [{ repository_id: repository.id }] };

  const started = await Promise.all(
    Array.from({ length: 50 }, () => stack.launch(agent, 'go', fields)),
  );
  const branches = [];
  for (const { id } of started) {
    const task = await stack.api.waitUntilSettled(id);
    assert.equal(task.workflow_step_name, 'Review');
    branches.push(task.repositories[0].branch);
  }

  // A conversation with the remote is one GET and one POST, and a fetch adds another POST.
  const count = (method) => server.requests.filter((request) => request.method === method).length;
  assert.equal(count('POST') - count('GET'), 1);
  assert.ok(count('GET') < 50, `${count('GET')} look-ups`);
  const { row, checkout } = await checkouts.run({ repository });
  assert.deepEqual(cloneOf(checkout).branches(), [...branches, row.branch].sort());
  assert.doesNotMatch(listFiles(cloneOf(checkout).path).join('\n'), /\.lock |draft-/);
});

test('a launch does not use an answer that was asked for before it began', async (t) => {
  const origin = Repository.origin();
  const [asked, go] = ['asked', 'go'].map((name) => path.join(stack.folder, name));
  // The remote has answered, and git waits only for this program to end.
  const script = `git upload-pack '${origin.path}'; touch '${asked}'
    until [ -e '${go}' ]; do sleep 0.02; done`;
  configureGit(
    t,
    `[core]\nsshCommand = ${writeScript('slow-ssh', script)}\n[ssh]\nvariant = simple\n`,
  );
  const repository = await stack.addRepository('ssh://127.0.0.1/x');
  const first = await checkouts.start({ repository });
  await waitFor('the first look-up', () => fs.existsSync(asked));
  const newer = origin.commitTo('main', { 'new.txt': '' });

  const second = await checkouts.start({ repository });
  // Orders reach the launcher in sequence, so it has the second one by the end of this launch.
  await checkouts.run([]);
  fs.writeFileSync(go, '');

  await checkouts.finish(first);
  assert.equal((await checkouts.finish(second)).row.start_commit, newer);
});

test('a submodule is populated, or the failure names it and no branch is left', async () => {
  const { origin, library } = originWithSubmodule();
  const repository = await stack.addRepository(origin.url);

  const { row, checkout } = await checkouts.run({ repository });
  fs.rmSync(library.path, { recursive: true });
  const failure = await checkouts.failure({ repository });

  assert.equal(checkout.read('vendor/lib/lib.txt'), 'library\n');
  assert.equal(checkout.git('status', '--porcelain'), '');
  assert.equal(failure.cause, 'submodule_failed');
  assert.match(failure.message, /"vendor\/lib"/);
  assert.deepEqual(cloneOf(checkout).branches(), [row.branch]);
});

test("a local clone's submodule comes from that clone, unpushed commits included", async () => {
  const clone = originWithSubmodule().origin.clone();
  clone.git('submodule', 'update', '--init');
  new Repository(path.join(clone.path, 'vendor/lib')).commit({ 'lib.txt': 'unpushed\n' });
  clone.commit({});

  const { checkout } = await checkouts.run({ url: clone.path });

  assert.equal(checkout.read('vendor/lib/lib.txt'), 'unpushed\n');
});

test("a repository on the network cannot name one of this machine's as a submodule", async () => {
  const { origin, library } = originWithSubmodule();
  const modules = `[submodule "vendor/lib"]\npath = vendor/lib\nurl = ${library.path}\n`;
  origin.commitTo('main', { '.gitmodules': modules });
  const server = await GitServer.start(origin);

  assert.equal((await checkouts.failure({ url: server.url })).cause, 'submodule_failed');
});

test('nor can it through a local clone, whose own submodules still come from there', async () => {
  const { origin, library } = originWithSubmodule();
  const clone = origin.clone();
  clone.git('submodule', 'update', '--init');
  clone.git('remote', 'set-url', 'origin', (await GitServer.start(origin)).url);
  const repository = await stack.addRepository(clone.path);
  const { checkout } = await checkouts.run({ repository });

  clone.git('config', '--file', '.gitmodules', 'submodule.other.path', 'other');
  clone.git('config', '--file', '.gitmodules', 'submodule.other.url', library.path);
  clone.git('update-index', '--add', '--cacheinfo', `160000,${library.head()},other`);
  clone.git('add', '.gitmodules');
  clone.git('commit', '--message', 'Name a folder of this machine');
  const failure = await checkouts.failure({ repository });

  assert.equal(checkout.read('vendor/lib/lib.txt'), 'library\n');
  assert.equal(failure.cause, 'submodule_failed');
  assert.match(failure.message, /"other"/);
});

test("mending a checkout does not write through the repository's links", async () => {
  home.write({ 'precious.txt': 'mine\n' });
  const clone = Repository.origin().clone();
  fs.symlinkSync(path.join(home.path, 'precious.txt'), path.join(clone.path, '.git.new'));
  clone.commit({});
  const agent = await stack.addAgent({ profile: { idle_timeout_s: 0 } });
  const repositories = [{ repository_id: (await stack.addRepository(clone.path)).id }];
  const { id } = await stack.launch(agent, '@shell rm .git', { repositories });
  await stack.api.waitUntilSettled(id);

  await stack.api.post(`/tasks/${id}/start`, { text: 'Again', new_session: true });
  await stack.api.waitForMessage(id, { kind: 'agent', text: /Again/ });

  assert.equal(home.read('precious.txt'), 'mine\n');
});

test("a partial clone's missing history comes from its origin", async () => {
  const origin = Repository.origin();
  origin.commitTo('main', { 'README.md': 'newer\n' });
  origin.git('config', 'uploadpack.allowFilter', 'true');
  home.git('clone', '--filter=blob:none', origin.url, 'partial');
  const clone = new Repository(path.join(home.path, 'partial'));
  clone.commit({ 'mine.txt': 'unpushed\n' });

  const { checkout } = await checkouts.run({ url: clone.path });

  assert.equal(checkout.read('mine.txt'), 'unpushed\n');
  assert.equal(checkout.git('show', 'HEAD~2:README.md'), 'hello');
});
