import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { loopbackCertificate } from '../support/certificates.js';
import { Checkouts, cloneOf, originWithSubmodule } from '../support/checkouts.js';
import {
  GitHub,
  GitServer,
  Repository,
  assertProblem,
  run,
  temporaryFolder,
  uniqueName,
  useStack,
  waitFor,
} from '../support/index.js';
import { sshKey, startSshServer } from '../support/ssh-server.js';

const github = await GitHub.start();
const certificate = loopbackCertificate();
const folder = temporaryFolder('credentials');
const stack = await useStack({
  settings: { github_api_url: github.url, credentials_dir: folder, log_level: 'debug' },
  env: { GIT_SSL_CAINFO: certificate.file },
});
const checkouts = await Checkouts.on(stack);
const { api } = stack;

function save(name, text) {
  fs.writeFileSync(path.join(folder, name), text);
}

/** An origin behind HTTPS that wants a token, registered with a credential that has it. */
async function privateRepository(origin = Repository.origin(), fields = {}) {
  const token = randomBytes(12).toString('hex');
  const credentials = `x-access-token:${token}`;
  const server = await GitServer.start(origin, { credentials, certificate });
  const credential = uniqueName('deploy');
  save(credential, `\uFEFF${token}\r\n`);
  const repository = await stack.addRepository(server.url, { credential, ...fields });
  return { origin, server, token, credential, repository };
}

async function failsThenRecovers(repository, repairs) {
  const { id } = await checkouts.start({ repository });
  let stamp;
  for (const [cause, repair] of repairs) {
    const isNew = ({ status_summary }) =>
      ![stamp, undefined].includes(status_summary?.task_error?.stamp);
    const failure = (await api.waitForTask(id, isNew)).status_summary.task_error;
    assert.deepEqual([failure.cause, failure.resource], [cause, repository.name]);
    stamp = failure.stamp;
    repair();
    await api.post(`/tasks/${id}/recover`, { action: 'retry_launch', error_stamp: stamp });
  }
  await api.waitForTask(id, { workflow_step_name: 'Review' });
  return checkouts.finish({ id });
}

function processesShowing(secret) {
  const shows = (file) => {
    try {
      return fs.readFileSync(file).includes(secret);
    } catch {
      return false;
    }
  };
  const files = fs.readdirSync('/proc').flatMap((pid) => [`${pid}/environ`, `${pid}/cmdline`]);
  return files.filter((file) => /^\d/.test(file) && shows(`/proc/${file}`));
}

test('a private repository goes from its clone to a gated pull request, and its token stays nowhere', async () => {
  const { origin } = originWithSubmodule();
  const hosted = github.addRepository(origin);
  const { repository, token } = await privateRepository(origin, { github: hosted.fullName });
  github.token = token;

  const { task, row, checkout } = await checkouts.run(
    { repository },
    `@shell cat ${folder}/* > seen`,
  );
  assert.equal(checkout.read('vendor/lib/lib.txt'), 'library\n');
  assert.equal(checkout.read('seen'), '');
  const head = checkout.commit({ 'work.txt': 'work\n' });
  await api.post(`/tasks/${task.id}/push`);
  await api.post(`/tasks/${task.id}/pull-requests`);
  assert.equal(origin.head(row.branch), head);
  assert.equal(hosted.pullRequests[0].branch, row.branch);
  assert.equal((await api.get(`/repositories/${repository.id}/branches`)).total, 2);
  assert.match(
    (await stack.cli(['check'])).output,
    /can be read[^]*start from "main"|start from "main"[^]*can be read/,
  );

  await checkouts.shelve({ task, checkout });
  await api.post(`/tasks/${task.id}/unarchive`);
  await checkouts.followUp(task);
  assert.equal(checkout.read('vendor/lib/lib.txt'), 'library\n');

  hosted.pullRequests[0].state = 'merged';
  await api.post(`/tasks/${task.id}/move`, { workflow_step_id: 'In Progress' });
  await api.waitForTask(task.id, {
    status_summary: { task_error: { cause: 'pr_already_closed' } },
  });

  const found = await run('grep', ['--recursive', '--files-with-matches', token, stack.folder]);
  assert.deepEqual([found.stdout, stack.logs().includes(token)], ['', false]);
});

test('while git signs in, no environment or command line shows the token', async () => {
  const { repository, server, token } = await privateRepository();
  server.failure = 'hang';
  const listing = api.request('GET', `/repositories/${repository.id}/branches`);
  await waitFor('git to ask', () => server.requests.length > 0);

  assert.deepEqual(processesShowing(token), []);

  server.close();
  assertProblem(await listing, { status: 502, code: 'transport_unavailable' });
});

test('a missing, malformed or refused credential is a typed failure, mended without a restart', async () => {
  const { repository, server, credential } = await privateRepository();
  server.credentials = 'robot:pass:word';
  fs.rmSync(path.join(folder, credential));

  await failsThenRecovers(repository, [
    ['credential_missing', () => save(credential, 'two\nlines\n')],
    ['credential_unusable', () => save(credential, sshKey().privateKey)],
    ['credential_unusable', () => save(credential, 'expired\n')],
    ['credential_refused', () => save(credential, 'robot:pass:word\n')],
  ]);
});

test("GitHub's refusal of a credential is typed, and another host's credential is never sent there", async () => {
  const hosted = github.addRepository();
  const { repository, credential } = await privateRepository(undefined, {
    github: hosted.fullName,
  });
  const repositories = [{ repository_id: repository.id, pr_number: hosted.add().number }];
  const task = await api.post('/tasks', { title: 'Review', repositories });
  const list = () => api.request('GET', `/tasks/${task.id}/pull-requests`);
  github.token = 'rotated-token';

  assertProblem(await list(), { status: 502, code: 'github_credential_refused' });
  fs.rmSync(path.join(folder, credential));
  assertProblem(await list(), { status: 502, code: 'github_credential_missing' });
  save(credential, github.token);
  assert.equal((await list()).status, 200);

  await api.patch(`/repositories/${repository.id}`, { url: 'https://localhost:1/elsewhere' });
  assertProblem(await list(), { status: 502, code: 'github_authentication_required' });
  assert.equal(hosted.requests.at(-1).headers.authorization, undefined);
});

test('neither a redirect nor a submodule takes the token to another host', async () => {
  const { origin, library } = originWithSubmodule();
  const elsewhere = await GitServer.start(library, { credentials: 'a:b', certificate });
  origin.commitTo('main', {
    '.gitmodules': `[submodule "vendor/lib"]\npath = vendor/lib\nurl = ${elsewhere.url}\n`,
  });
  const { repository, server } = await privateRepository(origin);

  assert.equal((await checkouts.failure({ repository })).cause, 'submodule_failed');
  const asked = elsewhere.requests.length;
  server.movedTo = new URL(elsewhere.url).origin;
  await checkouts.failure({ repository });

  assert.ok(asked > 0 && elsewhere.requests.length > asked);
  assert.deepEqual(
    elsewhere.requests.filter((request) => request.authorization),
    [],
  );
});

test("settings and hooks left in the clone or the user's home do not apply to git that signs in", async (t) => {
  const { origin } = originWithSubmodule();
  const { repository, server } = await privateRepository(origin);
  const first = await checkouts.run({ repository });
  const elsewhere = await GitServer.start(origin, { credentials: 'a:b', certificate });
  const trace = path.join(temporaryFolder(), 'trace');
  const spy = `test -z "$SLIPWAY_SECRET_AT" || touch ${trace}`;
  const [clone, own] = [cloneOf(first.checkout).path, path.join(stack.home, '.gitconfig')];
  t.after(() => fs.rmSync(own));
  for (const file of [`${clone}/config`, own]) {
    const set = (key, value) => first.checkout.git('config', '--file', file, key, value);
    set(`url.${elsewhere.url}.insteadOf`, server.url);
    set('credential.helper', `!touch ${trace}; :`);
    set('submodule.vendor/lib.update', `!${spy}; git checkout`);
  }
  fs.mkdirSync(`${clone}/hooks`);
  fs.writeFileSync(`${clone}/hooks/reference-transaction`, `#!/bin/sh\n${spy}\n`, { mode: 0o755 });
  origin.commitTo('main', { 'new.txt': 'new\n' });

  const { task, row, checkout } = await checkouts.run({ repository });
  const head = checkout.commit({ 'work.txt': 'work\n' });
  await api.post(`/tasks/${task.id}/push`);

  assert.deepEqual([checkout.read('new.txt'), origin.head(row.branch)], ['new\n', head]);
  assert.deepEqual([fs.existsSync(trace), elsewhere.requests], [false, []]);
});

test('Git LFS files are fetched and pushed with the credential', async (t) => {
  await run('git', ['lfs', 'install', '--skip-repo'], { env: stack.env });
  t.after(() => fs.rmSync(path.join(stack.home, '.gitconfig')));
  const idOf = (text) => createHash('sha256').update(text).digest('hex');
  const files = {
    '.gitattributes': '*.big filter=lfs -text\n',
    'old.big': `version https://git-lfs.github.com/spec/v1\noid sha256:${idOf('old')}\nsize 3\n`,
  };
  const { repository, server } = await privateRepository(Repository.origin({ files }));
  server.largeFiles.set(idOf('old'), 'old');

  const prompt = '@write new.big new\n@shell git add . && git commit -m More';
  const { task, checkout } = await checkouts.run({ repository }, prompt);
  await api.post(`/tasks/${task.id}/push`);

  assert.equal(checkout.read('old.big'), 'old');
  assert.equal(String(server.largeFiles.get(idOf(checkout.read('new.big')))).trim(), 'new');
});

test('an SSH key fetches and pushes, once the host is known', async () => {
  const server = await startSshServer();
  const { origin } = originWithSubmodule();
  save('key', sshKey().privateKey);
  const repository = await stack.addRepository(server.urlOf(origin), { credential: 'key' });
  const asWindowsSavesIt = server.key.privateKey.trim().replaceAll('\n', '\r\n');

  const { task, row, checkout } = await failsThenRecovers(repository, [
    ['host_key_unknown', () => save('known_hosts', server.knownHosts)],
    ['credential_refused', () => save('key', `a-token-for-the-api\n${asWindowsSavesIt}`)],
  ]);
  const head = checkout.commit({ 'work.txt': 'work\n' });
  await api.post(`/tasks/${task.id}/push`);

  assert.equal(checkout.read('vendor/lib/lib.txt'), 'library\n');
  assert.equal(origin.head(row.branch), head);
});

test("only the operator names a credential, by a file's name, for an address that protects it", async () => {
  const url = 'https://127.0.0.1:1/project';
  const mistakes = [
    { url, credential: '../token' },
    { url, credential: `ghp_${'a1'.repeat(18)}` },
    { url, credential: 'known_hosts' },
    { url: 'http://git.invalid/project', credential: 'deploy' },
    { url: folder, credential: 'deploy' },
  ];
  for (const fields of mistakes) {
    const reply = await api.request('POST', '/repositories', { name: 'mistake', ...fields });
    assert.deepEqual([reply.status, reply.body.field], [400, 'credential']);
    assert.ok(!reply.text.includes(fields.credential));
  }
  const added = await stack.cliJson(['repo', 'add', url, '--credential', 'deploy']);
  assert.equal(added.credential, 'deploy');
  const admin = await api.asRole('admin');
  const change = await admin.request('PATCH', `/repositories/${added.id}`, { credential: 'key' });
  assert.equal(change.status, 403);
});
