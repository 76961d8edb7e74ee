import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Program, Repository, program, startStack, useStack } from '../support/index.js';

const stack = await useStack();

const taskIdIn = (output) => output.match(/Task ([0-9a-f-]{36})/)[1];
const run = (agent, prompt, flags = [], options = {}) =>
  stack.cli(['run', prompt, '--agent', agent.name, ...flags], options);
const startRun = (agent, prompt, options) =>
  stack.startCli(['run', prompt, '--agent', agent.name], options);

test('with no agent set up, it says how to get one and creates no task', async () => {
  await stack.api.post('/workspaces', { name: 'bare' });
  const result = await stack.cli(['run', 'hello', '--workspace', 'bare']);
  assert.equal(result.status, 1);
  assert.match(result.stderr, /no agent is set up[^]*slipway agent add/);
  assert.equal((await stack.api.get('/tasks?workspace_id=bare')).total, 0);
});

test('inside a clone it needs no set-up, names what it leaves out, and ends with the pull', async () => {
  const agent = await stack.addAgent();
  const clone = Repository.origin().clone();
  clone.git('remote', 'set-url', 'origin', 'git@github.com:acme/billing.git');
  clone.git('checkout', '-b', 'feature');
  const unpushed = clone.commit({ 'source/main.c': 'int x;\n' });
  clone.write({ 'draft.txt': 'unfinished' });

  const cwd = path.join(clone.path, 'source');
  const result = await run(agent, '@tool Reading\n@write done.txt yes\n@say all done', [], { cwd });

  assert.equal(result.status, 0, result.output);
  assert.equal(result.stdout, 'all done\n');
  assert.match(result.stderr, /base feature[^]*left out: draft\.txt[^]*Reading/);
  const task = await stack.api.get(`/tasks/${taskIdIn(result.stderr)}`);
  const [row] = task.repositories;
  assert.equal(row.start_commit, unpushed);
  assert.ok(result.stderr.includes(row.branch));
  assert.ok(result.stderr.endsWith(`slipway task pull ${task.id}\n`));
  assert.ok(!fs.existsSync(path.join(agent.prompts()[0].cwd, 'draft.txt')));
  const repository = await stack.api.get(`/repositories/${row.repository_id}`);
  assert.deepEqual([repository.url, repository.github], [clone.path, 'acme/billing']);

  await run(agent, 'again', ['--include-changes'], { cwd });
  assert.ok(fs.existsSync(path.join(agent.prompts()[1].cwd, 'draft.txt')));
});

test('runs that race register a clone once, and a namesake gets a name of its own', async () => {
  const agent = await stack.addAgent();
  const paths = [1, 2].map(() => {
    const origin = Repository.origin().clone();
    origin.git('clone', '.', 'twin');
    return path.join(origin.path, 'twin');
  });

  const results = await Promise.all(
    [...paths, ...paths].map((cwd) => run(agent, 'hello', [], { cwd })),
  );

  results.forEach((result) => assert.equal(result.status, 0, result.output));
  const all = await stack.api.list('/repositories', 'repositories');
  const names = all.filter(({ url }) => paths.includes(url)).map(({ name }) => name);
  assert.deepEqual(names.sort(), ['twin', 'twin-2']);
});

test("a member's clone stands for the registered repository that it came from", async () => {
  const agent = await stack.addAgent();
  const origin = Repository.origin();
  const repository = await stack.addRepository(origin.path);
  const env = { SLIPWAY_TOKEN: (await stack.api.asRole('member')).token };

  const result = await run(agent, 'hello', ['--json'], { cwd: origin.clone().path, env });

  assert.match(result.stderr, /not pushed is left out/);
  assert.equal(JSON.parse(result.stdout).repositories[0].repository_id, repository.id);
});

test('--task continues the conversation, and shows only the new answer', async () => {
  const agent = await stack.addAgent();
  const id = taskIdIn((await run(agent, '@say first')).stderr);
  const result = await stack.cli(['run', '-', '--task', id.slice(-8)], { input: '@say second' });
  assert.equal(result.status, 0, result.output);
  assert.equal(result.stdout, 'second\n');
});

test("an agent's escape sequences do not reach the terminal", async () => {
  const result = await run(await stack.addAgent(), '@tool a\x1b[2J\n@say b\x1b]0;title\x07');
  assert.match(result.stdout, /^b.*title/);
  assert.ok(!result.output.includes('\x1b') && !result.output.includes('\x07'));
});

test('piped answers go to the permission requests in order', async () => {
  const agent = await stack.addAgent();
  const prompt = '@ask first\n@say allowed\n@ask second\n@say never';
  const result = await run(agent, prompt, [], { input: 'perhaps\ny\nn\n' });
  assert.match(result.stderr, /"perhaps" is none of the options/);
  assert.match(result.stdout, /allowed/);
  assert.doesNotMatch(result.stdout, /never/);
  assert.equal(agent.log({ event: 'permission' }).length, 2);
});

test('with nobody to ask, it prints the command that answers, and waits', async () => {
  const running = startRun(await stack.addAgent(), '@ask make\n@say made', { input: '' });
  const [, command] = await running.waitForOutput(/slipway (task permit .*)\n/);

  const answer = await stack.cli(command.replace('NUMBER', '1').split(' '));

  assert.equal(answer.status, 0, answer.output);
  assert.equal((await running.finished()).stdout, 'made\n');
});

test('a terminal shows progress and asks for permission, ignoring what was typed before', async () => {
  const agent = await stack.addAgent();
  const env = { ...stack.env, TERM: 'xterm', SLIPWAY: program('slipway') };
  env.PROMPT = '@wait\n@ask make\n@say made';
  const command = `exec "$SLIPWAY" run "$PROMPT" --agent ${agent.name}`;
  const terminal = new Program('script', ['-qec', command, '/dev/null'], { env, cwd: stack.home });
  await terminal.waitForOutput(/working 0:\d\d/);
  terminal.write('no\n');
  await terminal.waitForOutput(/no\r\n/);

  agent.release();
  await terminal.waitForOutput(/Answer with/);
  terminal.write('y\n');

  const result = await terminal.finished();
  assert.equal(result.status, 0, result.output);
  assert.match(result.output, /made/);
});

test('a failure gives its cause and a command that delivers the kept prompt', async () => {
  const agent = await stack.addAgent();
  const origin = Repository.origin();
  const failed = await run(agent, '@say at last', ['--repo', origin.url, '--base', 'release']);
  assert.equal(failed.status, 1);
  assert.match(failed.stderr, /Failed \(branch_not_found\).*release/);

  origin.commitTo('release', { 'notes.txt': 'ready' });
  const [, command] = failed.stderr.match(/slipway (task recover \S+ pick_base_branch .*)/);
  const retried = await stack.cli([...command.split(' '), '--base', 'release']);

  assert.equal(retried.status, 0, retried.output);
  assert.equal(retried.stdout, 'at last\n');
});

test('a turn that is cut short is no success, and can be continued', async () => {
  const agent = await stack.addAgent();
  const stopped = await run(agent, '@say half\n@stop max_tokens');
  assert.equal(stopped.status, 1);
  assert.match(stopped.stderr, /max_tokens/);

  const crashed = await run(agent, '@say half\n@exit 3');
  assert.equal(crashed.status, 1);
  const [, command] = crashed.stderr.match(/slipway (task continue .*)/);
  const continued = await stack.cli([...command.split(' '), '--follow']);
  assert.equal(continued.status, 0, continued.output);
});

test('Ctrl-C cancels the turn and keeps the work', async () => {
  const agent = await stack.addAgent();
  const running = startRun(agent, '@write half.txt half\n@say begun\n@hang');
  await running.waitForOutput(/begun/);

  running.signal('SIGINT');

  const result = await running.finished();
  assert.equal(result.status, 130);
  const task = await stack.api.get(`/tasks/${taskIdIn(result.stderr)}`);
  assert.equal(task.sessions[0].stop_reason, 'cancelled');
  assert.ok(fs.existsSync(path.join(agent.prompts()[0].cwd, 'half.txt')));
});

test('a second Ctrl-C leaves without waiting for the agent', async () => {
  const running = startRun(await stack.addAgent(), '@ignore-cancel\n@say begun\n@hang');
  await running.waitForOutput(/begun/);
  running.signal('SIGINT');
  await running.waitForOutput(/Cancelling/);

  running.signal('SIGINT');

  const result = await running.finished();
  assert.equal(result.status, 130);
  assert.doesNotMatch(result.stderr, /cancelled turn/);
});

test('the answer goes on through a restart of the gateway, with nothing twice', async () => {
  const agent = await stack.addAgent();
  const running = startRun(agent, '@say before\n@wait\n@say after');
  await running.waitForOutput(/before/);

  await stack.kill('gateway');
  agent.release();

  const result = await running.finished();
  assert.equal(result.status, 0, result.output);
  assert.equal(result.stdout.replace(/\s/g, ''), 'beforeafter');
});

test('a run says that it is queued, and Ctrl-C there keeps its prompt for later', async (t) => {
  const small = await startStack(t, { settings: { launcher_slots: 1 } });
  const agent = await small.addAgent();
  const blocker = await small.launch(agent, '@wait');
  await agent.waitForPrompt();
  const running = small.startCli(['run', '@say my turn', '--agent', agent.name]);
  await running.waitForOutput(/queued for a launcher/);

  running.signal('SIGINT');

  const result = await running.finished();
  assert.equal(result.status, 130);
  agent.release();
  await small.api.waitUntilSettled(blocker.id);
  assert.equal(agent.prompts().length, 1);
  const [, command] = result.stderr.match(/slipway (task start .*)/);
  assert.equal((await small.cli([...command.split(' '), '--follow'])).stdout, 'my turn\n');
});
