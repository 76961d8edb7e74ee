// Checkouts that are made before their task exists.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';

import { Checkouts, cloneOf, originWithSubmodule } from '../support/checkouts.js';
import {
  GitServer,
  Repository,
  isAlive,
  run,
  temporaryFolder,
  useStack,
  waitFor,
} from '../support/index.js';
import { spareFolders, spareRequests, waitForSpares } from '../support/spares.js';

const settings = { spare_checkouts: 32, spare_min_free_mb: 1, launcher_slots: 16, lease_s: 12 };
const stack = await useStack({ settings });
await run('git', ['lfs', 'install', '--skip-repo'], { env: stack.env });
const checkouts = await Checkouts.on(stack);
const KEPT = 'deep/kept.txt';
let origins = 0;

/** The file KEPT tells whose spare a folder is, and by its inode whether a checkout came of it. */
function marked(files = {}) {
  return { [KEPT]: `origin ${++origins}\n`, 'README.md': 'hello\n', ...files };
}

const readKept = (folder) =>
  fs.existsSync(path.join(folder, KEPT)) && fs.readFileSync(path.join(folder, KEPT), 'utf8');

function identityOf(folder) {
  const { ino, mtimeNs } = fs.statSync(path.join(folder, KEPT), { bigint: true });
  return `${ino} ${mtimeNs}`;
}

/** Runs a first task on a new repository, which is in use from then on. */
async function use(origin, { url = origin.url, prompt, ...fields } = {}) {
  const repository = await stack.addRepository(url, fields);
  const { checkout: first } = await checkouts.run({ repository }, prompt);
  const findSpare = () =>
    spareFolders(first).find((folder) => readKept(folder) === first.read(KEPT));
  return { origin, repository, first, findSpare };
}

const useNew = (files, fields) => use(Repository.origin({ files: marked(files) }), fields);

/** Runs the next task, and says whether its checkout was the spare. */
async function runNext({ repository, findSpare }, row = {}, prompt = 'hello') {
  const identity = identityOf(findSpare());
  const result = await checkouts.run({ repository, ...row }, prompt);
  return { ...result, wasSpare: identityOf(result.checkout.path) === identity };
}

const statusOf = (checkout) => checkout.git('status', '--porcelain', '--ignored');
const waitUntilGone = (used) => waitFor('the spare to be removed', () => !used.findSpare());

const TAMPERINGS = {
  'an edit that keeps size and time'(folder) {
    const file = path.join(folder, 'README.md');
    const { atime, mtime } = fs.statSync(file);
    fs.writeFileSync(file, 'evil!\n');
    fs.utimesSync(file, atime, mtime);
  },
  'an ignored file': (folder) => fs.writeFileSync(path.join(folder, 'deep/.env'), 'planted'),
  'a lost index': (folder) => fs.rmSync(path.join(folder, '../index')),
};

async function useWithSubmodule() {
  const { origin } = originWithSubmodule();
  origin.commitTo('main', marked());
  return use(origin);
}

const idOf = (text) => createHash('sha256').update(text).digest('hex');
const pointerTo = (text) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${idOf(text)}\nsize ${text.length}\n`;

async function usePrivateWithLargeFiles() {
  const files = marked({ '.gitattributes': '*.big filter=lfs -text\n', 'a.big': pointerTo('old') });
  const origin = Repository.origin({ files });
  const server = await GitServer.start(origin, { credentials: 'user:secret' });
  ['old', 'new'].forEach((text) => server.largeFiles.set(idOf(text), text));
  fs.writeFileSync(path.join(stack.dataDir, 'private/credentials/large'), 'user:secret');
  return { ...(await use(origin, { url: server.url, credential: 'large' })), server };
}

async function useLocalClone() {
  const clone = Repository.origin({ files: marked() }).clone();
  return use(clone, { url: clone.path });
}

const gate = path.join(temporaryFolder(), 'gate');
const hold = `test ! -e ${gate} || { touch ${gate}.reached; sleep 60; }`;

// One lull serves them all.
const making = {
  same: useNew({}, { setup_command: 'echo ran >> set-up', prompt: '@write left-behind x' }),
  moved: useNew({ 'gone.txt': 'old\n' }),
  late: useNew(),
  converted: useNew(),
  baseless: useNew(),
  renamed: useNew(),
  crashed: useNew({}, { setup_command: hold }),
  submodule: useWithSubmodule(),
  large: usePrivateWithLargeFiles(),
  local: useLocalClone(),
  ...Object.fromEntries(
    Object.keys(TAMPERINGS).map((name) => [name, useNew({ '.gitignore': '.env\n' })]),
  ),
};
const used = {};
for (const [name, promise] of Object.entries(making)) {
  used[name] = await promise;
}
await waitForSpares(stack.api, 'checkout', Object.keys(used).length);

describe('a checkout that was a spare', () => {
  test('is on its own branch, is set up once, and has nothing of an earlier task', async () => {
    const { checkout, row, wasSpare } = await runNext(used.same);

    assert.ok(wasSpare);
    assert.equal(checkout.git('branch', '--show-current'), row.branch);
    assert.equal(checkout.head(), used.same.origin.head());
    assert.equal(statusOf(checkout), '?? set-up');
    assert.equal(checkout.read('set-up'), 'ran\n');
    assert.equal(cloneOf(checkout).git('worktree', 'list').split('\n').length, 3);
    await waitFor('the hit to be counted', () => spareRequests(stack.api, 'checkout', 'hit'));
    assert.equal(await spareRequests(stack.api, 'checkout', 'miss'), Object.keys(used).length);
  });

  test('is at the commit that the remote has now, and its agent stands in it', async () => {
    const clone = used.moved.origin.clone();
    clone.git('rm', 'gone.txt');
    const commit = clone.commit({ 'README.md': 'changed\n', 'deep/new.txt': 'new\n' });
    clone.git('push', 'origin', 'HEAD');

    const { checkout, row, wasSpare } = await runNext(used.moved, {}, '@shell cat README.md; ls');

    assert.ok(wasSpare);
    assert.deepEqual([checkout.head(), row.start_commit], [commit, commit]);
    assert.equal(statusOf(checkout), '');
    const { stdout } = checkouts.agent.log({ event: 'shell' }).at(-1);
    assert.equal(stdout, 'changed\nREADME.md\ndeep\n');
  });

  test('serves an agent that starts after it', async () => {
    const command = ['env', ...checkouts.agent.command];
    const agent = await stack.addAgent({ profile: { command, idle_timeout_s: 0 } });
    const identity = identityOf(used.late.findSpare());
    const repositories = [{ repository_id: used.late.repository.id }];

    await stack.launch(agent, 'hello', { repositories });

    const checkout = new Repository((await agent.waitForPrompt()).cwd);
    assert.equal(identityOf(checkout.path), identity);
    assert.equal(statusOf(checkout), '');
  });

  test('has its submodules', async () => {
    const { checkout, wasSpare } = await runNext(used.submodule);

    assert.ok(wasSpare);
    assert.equal(checkout.read('vendor/lib/lib.txt'), 'library\n');
    assert.equal(statusOf(checkout), '');
  });

  test('has old and new Git LFS files, which need the credential', async (t) => {
    t.after(() => used.large.server.close());
    used.large.origin.commitTo('main', { 'b.big': pointerTo('new') });

    const { checkout, wasSpare } = await runNext(used.large);

    assert.ok(wasSpare);
    assert.deepEqual([checkout.read('a.big'), checkout.read('b.big')], ['old', 'new']);
  });

  test("takes a local clone's uncommitted edits", async () => {
    used.local.origin.write({ 'README.md': 'edited\n', 'untracked.txt': 'new\n' });

    const { checkout, wasSpare } = await runNext(used.local, { include_changes: true });

    assert.ok(wasSpare);
    assert.equal(statusOf(checkout), ' M README.md\n?? untracked.txt');
  });
});

test('a spare does not stand in for a base that the remote has lost', async () => {
  const { origin, repository } = used.baseless;
  origin.commitTo('other', {});
  origin.setDefaultBranch('other');
  origin.deleteBranch('main');

  const failure = await checkouts.failure({ repository, base_branch: 'main' });

  assert.equal(failure.cause, 'branch_not_found');
});

test('a spare is not used once attributes would convert its files differently', async () => {
  used.converted.origin.commitTo('main', { '.gitattributes': '*.md eol=crlf\n' });

  const { checkout } = await runNext(used.converted);

  assert.equal(checkout.read('README.md'), 'hello\r\n');
});

for (const [name, tamper] of Object.entries(TAMPERINGS)) {
  test(`a spare with ${name} is discarded`, async () => {
    const folder = used[name].findSpare();
    tamper(folder);

    const { checkout, wasSpare } = await runNext(used[name]);

    assert.ok(!wasSpare);
    assert.equal(checkout.read('README.md'), 'hello\n');
    assert.equal(statusOf(checkout), '');
    await waitFor('its files to be removed', () => !fs.existsSync(folder));
  });
}

test("a spare goes when its repository's address changes", async () => {
  const { repository } = used.renamed;
  assert.ok(used.renamed.findSpare());

  await stack.api.patch(`/repositories/${repository.id}`, { url: Repository.origin().url });

  await waitUntilGone(used.renamed);
});

test('after a crash the launch is finished, and no spare of the old launcher is kept', async () => {
  const { repository, first } = used.crashed;
  fs.writeFileSync(gate, '');
  const task = await checkouts.start({ repository });
  await waitFor('the set-up command', () => fs.existsSync(`${gate}.reached`));
  const before = spareFolders(first);
  fs.rmSync(gate);

  await stack.kill('launcher');

  const { checkout } = await checkouts.finish(task);
  assert.equal(statusOf(checkout), '');
  assert.ok(before.length > 1);
  await waitFor('the old spares to go', () => before.every((folder) => !fs.existsSync(folder)));
});

test('spares keep within their number and their size', async () => {
  await stack.restart({ spare_checkouts: 2, spare_disk_mb: 1 });
  checkouts.api = stack.api;
  const oldest = await useNew();
  await waitFor('a spare', oldest.findSpare);

  const small = await useNew();
  const big = await useNew({ 'big.txt': 'x'.repeat(2 << 20) });

  await waitUntilGone(oldest);
  await waitFor('a spare', small.findSpare);
  await waitForSpares(stack.api, 'checkout', 1);
  assert.equal(big.findSpare(), undefined);
});

test('spares go when their repository and profile are no longer used', async () => {
  await stack.restart({ spare_idle_s: 3 });
  checkouts.api = stack.api;
  const agent = await stack.addAgent({ sessionEnvironment: true });
  await stack.launch(agent, 'hello');
  const { pid } = await agent.waitFor({ event: 'start', cwd: '/' });
  const idle = await useNew();
  await waitFor('a spare', idle.findSpare);

  await waitUntilGone(idle);
  await waitFor('the spare agent to end', () => !isAlive(pid));
});

test('no spare is made on a disk that is nearly full', async () => {
  await stack.restart({ spare_min_free_mb: 2 ** 31 - 1, spare_idle_s: 3600 });
  checkouts.api = stack.api;
  const { first, repository } = await useNew();
  // A spare agent shows that a lull has come.
  const witness = await stack.addAgent({ sessionEnvironment: true });
  await stack.launch(witness, 'hello', { repositories: [{ repository_id: repository.id }] });
  await waitForSpares(stack.api, 'agent', 1);

  assert.deepEqual(spareFolders(first), []);
});
