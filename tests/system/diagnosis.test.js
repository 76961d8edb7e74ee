// From the command line: recovering, reading a failure's output, and checking before a launch.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  GitHub,
  GitServer,
  Program,
  Repository,
  assertProblem,
  isAlive,
  program,
  temporaryFolder,
  useStack,
} from '../support/index.js';

const github = await GitHub.start();
const stack = await useStack({ settings: github.settings, env: { FROM_LAUNCHER: 'quince-5512' } });
const { api } = stack;

const origin = Repository.origin();
['release/1', 'release/2', 'spike'].forEach((name) => origin.git('branch', name));
const repository = await stack.addRepository(origin.url);
const instant = await stack.addInstantAgent();

async function failure(agent, { id, base_branch } = {}) {
  const repositories = id ? [{ repository_id: id, base_branch }] : [];
  const task = await stack.launch(agent, 'go', { repositories });
  return (await api.waitForTask(task.id, { state: 'failed' })).status_summary.active_error;
}

const missingBase = () => failure(instant, { id: repository.id, base_branch: 'gone' });
const baseOf = async (id) => (await api.get(`/tasks/${id}`)).repositories[0].base_branch;

function onTerminal(words) {
  const command = `${program('slipway')} ${words}`;
  return new Program('script', ['-qec', command, '/dev/null'], { env: stack.env, cwd: stack.home });
}

test('a failed run prints a recovery command that works as it stands', async () => {
  const flags = ['--agent', instant.name, '--repo', repository.name, '--base', 'gone'];
  const run = await stack.cli(['run', 'go', ...flags]);
  const [, command, id] = run.stderr.match(/slipway (task recover (\S+) retry_default .*)/);
  assert.equal(run.status, 1);
  assert.ok((await stack.cli(['task', 'show', id])).stdout.includes(command));

  const recovered = await stack.cli(command.split(' '));

  assert.equal(recovered.status, 0, recovered.output);
  assert.equal(recovered.stdout.trim(), 'done');
  assert.equal(await baseOf(id), 'main');
  assert.match((await stack.cli(['task', 'recover', id])).stderr, /no active failure/);
});

test('without a terminal, recover lists the actions and the branches, and guesses nothing', async () => {
  const { task_id: id } = await missingBase();

  const noAction = await stack.cli(['task', 'recover', id]);
  const noBranch = await stack.cli(['task', 'recover', id, 'pick_base_branch']);
  const notOffered = await stack.cli(['task', 'recover', id, 'retry_launch']);

  assert.deepEqual([noAction.status, noBranch.status, notOffered.status], [2, 2, 1]);
  assert.match(noAction.stderr, /"gone" does not exist[^]*retry_default[^]*pick_base_branch/);
  assert.match(noBranch.stderr, /main \(default\)[^]*release\/2[^]*needs --base/);
  assert.match(notOffered.stderr, /retry_default[^]*does not offer "retry_launch"/);
  assert.equal(await baseOf(id), 'gone');
  assert.equal((await stack.cli(['task', 'recover', id, '--base', 'typo'])).status, 1);
  const task = await stack.cliJson(['task', 'recover', id, '--base', 'spike']);
  assert.equal(task.repositories[0].base_branch, 'spike');
});

test('on a terminal, recover asks for the action and searches the branches', async () => {
  const { task_id: id } = await missingBase();
  const terminal = onTerminal(`task recover ${id}`);

  await terminal.waitForOutput(/2\. pick_base_branch[^]*Action/);
  terminal.write('2\n');
  await terminal.waitForOutput(/4\. spike[^]*Base branch/);
  terminal.write('rel\n');
  await terminal.waitForOutput(/2\. release\/2[^]*Base branch/);
  terminal.write('2\n');

  assert.equal((await terminal.finished()).status, 0);
  assert.equal(await baseOf(id), 'release/2');
});

test('a failure that changed while the user chose is shown, and is not acted on', async () => {
  const { task_id: id, stamp } = await missingBase();
  const terminal = onTerminal(`task recover ${id}`);
  await terminal.waitForOutput(/Action/);
  await stack.cli(['task', 'recover', id, '--base', 'typo']);

  terminal.write('1\n');

  const result = await terminal.finished();
  assert.equal(result.status, 1);
  assert.match(result.output, /has changed or been resolved[^]*"typo" does not exist/);
  const pasted = await stack.cli([
    'task',
    'recover',
    id,
    'retry_default',
    '--stamp',
    stamp,
    '--json',
  ]);
  assert.equal(JSON.parse(pasted.stdout).code, 'stale_error_stamp');
  assert.equal(await baseOf(id), 'gone');
});

test('what git, a set-up command and an agent print reaches only the operator, less secrets', async (t) => {
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const planted = `echo 'at /srv/private/tree with ${token} password=pear-9021' >&2
    printf 'https://me:fig-' >&2; sleep 0.05; echo '3318@host/x' >&2`;
  const script = (name, text) => {
    const file = path.join(stack.pathDir, name);
    fs.writeFileSync(file, `#!/bin/sh\n${planted}\n${text}\nexit 1\n`, { mode: 0o755 });
    return file;
  };
  const tokenFile = path.join(temporaryFolder('token'), 'token');
  const ownSecrets = `printf %s "$SLIPWAY_TOKEN" > ${tokenFile}
    printf 'own %.9s' "$SLIPWAY_TOKEN" >&2; sleep 0.05
    echo "\${SLIPWAY_TOKEN#?????????} $PLAIN $FROM_LAUNCHER" >&2`;
  const home = new Repository(stack.home);
  home.write({ '.gitconfig': `[core]\nsshCommand = ${script('ssh-stand-in', '')}\n` });
  t.after(() => home.write({ '.gitconfig': '' }));
  const agent = await stack.addAgent({
    profile: {
      command: ['sh', '-c', `exec 3>&1; ${script('talker', ownSecrets)}`],
      env: { PLAIN: 'plum-7731' },
      env_from: ['FROM_LAUNCHER'],
    },
  });

  const failures = await Promise.all([
    failure(instant, await stack.addRepository('ssh://127.0.0.1/x')),
    failure(
      instant,
      await stack.addRepository(origin.url, { setup_command: script('set-up', '') }),
    ),
    failure(agent),
  ]);

  let outputs = '';
  const served = [await stack.rows('SELECT * FROM failure_states, error_summaries')];
  for (const { stamp, task_id: id } of failures) {
    const { stdout } = await stack.cli(['failure-output', stamp]);
    assert.match(stdout, /at \/srv\/private\/tree with \[redacted\][^]*\[redacted\]@host\/x/);
    outputs += stdout;
    served.push(await api.get(`/tasks/${id}`), await api.messages(id), await api.history(id));
  }
  assert.match(outputs, /own \[redacted\] \[redacted\] \[redacted\]/);
  const secrets = [token, 'pear-9021', '3318@', 'plum-7731', 'quince-5512'];
  secrets.push(fs.readFileSync(tokenFile, 'utf8').slice(-20));
  for (const secret of secrets) {
    assert.ok(!(outputs + stack.logs()).includes(secret), `${secret} was kept`);
  }
  for (const text of [...secrets, '/srv/private', stack.folder]) {
    assert.ok(!JSON.stringify(served).includes(text), `${text} was stored or served`);
  }
  const admin = await api.asRole('admin');
  assertProblem(await admin.request('GET', `/failures/${failures[0].stamp}/output`), {
    status: 403,
  });
  for (const unknown of [repository.id, '..%2Fid']) {
    assertProblem(await api.request('GET', `/failures/${unknown}/output`), { status: 404 });
  }
});

test('check tries each agent and repository, in the words of the failures, with no prompt', async () => {
  const workspace_id = (await api.post('/workspaces', { name: 'checked' })).id;
  const addAgent = (name, { profile, ...behaviour }) =>
    stack.addAgent({ ...behaviour, profile: { name, workspace_id, ...profile } });
  const addRepository = (name, url, fields) =>
    stack.addRepository(url, { name, workspace_id, ...fields });
  const locked = await GitServer.start(origin, { credentials: 'a:b' });
  const agents = await Promise.all([
    addAgent('in', { signIn: 'authenticated' }),
    addAgent('out', { signIn: 'unauthenticated' }),
    addAgent('refuses', { on: { 'session/new': '@error -32000 no' } }),
    addAgent('silent', { ignoreEndOfInput: true, on: { start: '@ignore-term' } }),
    addAgent('crashes', { on: { start: '@stderr no config\n@exit 4' } }),
    addAgent('model', { models: ['a'], profile: { model: 'b' } }),
    addAgent('missing', { profile: { command: ['codex-acp'] } }),
    addAgent('shell', { profile: { kind: 'passthrough', command: ['sh'] } }),
    // A start looks for these two in the task's folder, not in the root.
    addAgent('relative', { profile: { kind: 'passthrough', command: ['bin/sh'] } }),
    addAgent('relative-path', {
      profile: { kind: 'passthrough', command: ['sh'], env: { PATH: ':' } },
    }),
    addAgent('no-shell', { profile: { kind: 'passthrough', command: ['no-such-shell'] } }),
  ]);
  await addRepository('good', origin.url, { github: github.addRepository().fullName });
  await addRepository('renamed', origin.url, { github: 'acme/unknown' });
  await addRepository('locked', locked.url);
  const stale = await addRepository('stale', origin.url, { default_branch: 'gone' });

  const result = await stack.cli(['check', '--workspace', 'checked', '--json']);

  const { usable, checks } = JSON.parse(result.stdout);
  const found = Object.fromEntries(
    checks
      .filter(({ subject }) => !['database', 'launcher'].includes(subject))
      .map((check) => [`${check.subject} ${check.name}`, check.cause ?? check.status]),
  );
  assert.deepEqual([result.status, usable], [1, false]);
  assert.deepEqual(found, {
    'agent in': 'ok',
    'sign_in in': 'ok',
    'agent out': 'ok',
    'sign_in out': 'authentication_required',
    'agent refuses': 'ok',
    'sign_in refuses': 'authentication_required',
    'agent silent': 'ok',
    'sign_in silent': 'unknown',
    'agent crashes': 'agent_exited',
    'agent model': 'setting_rejected',
    'agent missing': 'command_not_found',
    'agent shell': 'ok',
    'sign_in shell': 'unknown',
    'agent relative': 'command_not_found',
    'agent relative-path': 'command_not_found',
    'agent no-shell': 'command_not_found',
    'repository good': 'ok',
    'github good': 'ok',
    'repository renamed': 'ok',
    'github renamed': 'repository_not_found',
    'repository locked': 'authentication_required',
    'repository stale': 'branch_not_found',
  });
  assert.deepEqual(
    agents.flatMap((agent) => agent.prompts()),
    [],
  );
  assert.ok(agents.flatMap((agent) => agent.starts()).every(({ pid }) => !isAlive(pid)));
  const named = (name) => checks.find((check) => check.name === name);
  assert.match(named('missing').hint, /npm install -g @agentclientprotocol\/codex-acp/);
  assert.match((await api.get(`/failures/${named('crashes').stamp}/output`)).text, /no config/);
  const task = await stack.launch(agents[0], 'go', {
    workspace_id,
    repositories: [{ repository_id: stale.id }],
  });
  const { message, hint } = (await api.waitUntilSettled(task.id)).status_summary.task_error;
  assert.deepEqual([named('stale').message, named('stale').hint], [message, hint]);
});

test('check passes when what it is asked about works, and is for oncall but no admin', async () => {
  const result = await stack.cli(['check', '--agent', instant.name, '--repo', repository.name]);

  assert.equal(result.status, 0, result.output);
  assert.match(result.stdout, /ok +database.*\nok +launcher.*\nok +agent.*\nunknown +sign-in/);
  assert.match(result.stdout, /ok +repository .* start from "main"/);
  assert.match((await stack.cli(['check', '--repo', 'nothing'])).stderr, /slipway repo list/);
  assertProblem(await (await api.asRole('admin')).request('POST', '/ops/check', {}), {
    status: 403,
  });
  const env = { SLIPWAY_URL: stack.url, SLIPWAY_TOKEN: (await api.asRole('oncall')).token };
  const asOncall = await stack.cli(['check', '--agent', instant.name, '--repo', repository.name], {
    env,
  });
  assert.equal(asOncall.status, 0, asOncall.output);
});

test('check names the database, or the instance, when that is what does not answer', async () => {
  const failing = async () => {
    const result = await stack.cli(['check', '--json']);
    assert.equal(result.status, 1);
    const { checks } = JSON.parse(result.stdout);
    return checks
      .filter(({ status, hint }) => status === 'failed' && hint)
      .map((one) => one.subject);
  };
  const database = await stack.sql('SELECT current_database()');
  const elsewhere = (text) => stack.sql(`\\connect template1\n${text}`, { database });

  await elsewhere(`ALTER DATABASE :"database" ALLOW_CONNECTIONS false;
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = :'database'`);
  assert.deepEqual(await failing(), ['database']);

  await stack.stop();
  assert.deepEqual(await failing(), ['instance']);
});
