// An agent that misbehaves gives one typed failure, and leaves no process behind.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';

import { Repository, childrenOf, isAlive, useStack, waitFor } from '../support/index.js';

const stack = await useStack({ settings: { cancel_timeout_s: 1 } });
const { api } = stack;

const REVIEWED = { state: 'waiting', workflow_step_name: 'Review' };

async function failureOf(task) {
  const failed = await api.waitForTask(task.id, { state: 'failed' });
  assert.notEqual(failed.workflow_step_name, 'Review');
  return failed.status_summary.active_error;
}

/** A shell wraps an agent, whose own child leaves the session and ignores SIGTERM. */
async function launchWithOrphan() {
  const agent = await stack.addAgent({ ignoreEndOfInput: true });
  const command = ['sh', '-c', '"$@"; exit', 'sh', ...agent.command];
  await api.patch(`/agent-profiles/${agent.id}`, { command });
  const task = await stack.launch(agent, '@ignore-cancel\n@ignore-term\n@orphan\n@say on\n@hang');
  const { pid, orphanPid } = await agent.waitFor({ event: 'orphan' });
  await api.waitForMessage(task.id, { kind: 'agent' });
  return { task, pids: [pid, orphanPid] };
}

function launcherPeakBytes() {
  const status = fs.readFileSync(`/proc/${stack.services('launcher')[0].pid}/status`, 'utf8');
  return 1024 * Number(status.match(/VmHWM:\s+(\d+)/)[1]);
}

describe('a failure has its own cause, and is not retried', () => {
  const atStart = (directive) => ({ on: { start: directive } });
  const at = (method, directive) => ({ on: { [method]: directive } });
  const CASES = [
    ['an exit before the handshake', atStart('@exit 3'), 'hello', 'agent_exited'],
    ['an exit with status 0 and no event', {}, '@exit 0', 'agent_exited'],
    ['a death in mid-turn', {}, '@say working\n@kill', 'agent_exited'],
    ['a closed output', { ignoreEndOfInput: true }, '@close-stdout\n@hang', 'agent_exited'],
    ['another version', at('initialize', '@result {"protocolVersion":9}'), 'hi', 'protocol_error'],
    ['a reply with no stop reason', {}, '@result {}', 'protocol_error'],
    [
      'no sign-in at the start',
      at('session/new', '@error -32000 no'),
      'hi',
      'authentication_required',
    ],
    ["a provider's limit", {}, '@error -32603 rate limit reached', 'rate_limited'],
    ['any other error', {}, '@error -32603 oops', 'agent_error'],
    ['an unknown model', { models: ['a'], profile: { model: 'b' } }, 'hi', 'setting_rejected'],
  ];
  for (const [name, behaviour, prompt, cause] of CASES) {
    test(name, async () => {
      const agent = await stack.addAgent(behaviour);
      const failure = await failureOf(await stack.launch(agent, prompt));
      assert.equal(failure.cause, cause);
      assert.equal(agent.starts().length, 1);
      assert.ok(!isAlive(agent.starts()[0].pid));
    });
  }
});

test('a command that is missing, or cannot be run, says which', async () => {
  const missing = await stack.addAgent({ profile: { command: ['no-such-agent'] } });
  const plainFile = await stack.addAgent({ profile: { command: ['/etc/passwd'] } });
  assert.equal((await failureOf(await stack.launch(missing, 'hi'))).cause, 'command_not_found');
  assert.equal((await failureOf(await stack.launch(plainFile, 'hi'))).cause, 'permission_denied');
});

test('a prompt that needs a sign-in says how to sign in to that agent', async () => {
  const result = { protocolVersion: 1, agentInfo: { name: 'claude-agent-acp' } };
  const agent = await stack.addAgent({ on: { initialize: `@result ${JSON.stringify(result)}` } });
  const failure = await failureOf(await stack.launch(agent, '@error -32000 no'));
  assert.equal(failure.cause, 'authentication_required');
  assert.match(failure.hint, /claude/i);
  assert.equal(agent.prompts().length, 1);
});

test("the agent's words go to the log under the stamp, without its secrets", async () => {
  const on = { 'session/prompt': '@stderr warned plum-7731\n@error -32603 refused plum-7731' };
  const agent = await stack.addAgent({ on, profile: { env: { PLAIN: 'plum-7731' } } });
  const failure = await failureOf(await stack.launch(agent, 'hello'));

  await waitFor('the log', () => stack.logs().includes(`${failure.stamp}: warned [redacted]`));
  assert.ok(stack.logs().includes(`${failure.stamp}: refused [redacted]`));
  assert.doesNotMatch(stack.logs(), /plum-7731/);
  assert.doesNotMatch(JSON.stringify(failure), /warned|plum/);
});

test('a banner and junk are logged up to a cap, and never taken for a reply', async () => {
  const junk = ['Welcome aboard', '42', '{"id":1}', ...Array(30).fill('chatter')];
  const start = junk.map((line) => `@stdout ${line}`).join('\n');
  const agent = await stack.addAgent({ on: { start } });
  const task = await stack.launch(agent, '@stdout {"id":3}\n@stdout {"id":2,"result":{}}\n@say ok');

  await api.waitForTask(task.id, REVIEWED);
  await api.waitForMessage(task.id, { kind: 'agent', text: 'ok' });
  const logged = stack.logs('launcher').match(new RegExp(`task=${task.id} .*: ignored.*`, 'g'));
  assert.equal(logged.length, 10);
  assert.match(logged[0], /Welcome aboard/);
});

test('a line that never ends fails in bounded memory', async () => {
  const before = launcherPeakBytes();
  const failure = await failureOf(await stack.launch(await stack.addAgent(), '@endless'));
  assert.equal(failure.cause, 'output_too_large');
  assert.ok(launcherPeakBytes() - before < 160e6);
});

test('an 11 MB line is stored whole', async () => {
  const task = await stack.launch(await stack.addAgent(), '@huge 11000000');
  await api.waitForTask(task.id, REVIEWED);
  const messages = await api.messages(task.id, 'agent');
  assert.equal(messages.map((message) => message.text).join('').length, 11_000_000);
});

test('a checkout that is deleted under its agent fails the turn, with a retry', async () => {
  const agent = await stack.addAgent();
  const repository = await stack.addRepository(Repository.origin().url);
  const repositories = [{ repository_id: repository.id }];
  const task = await stack.launch(agent, '@say working\n@hang', { repositories });
  const { cwd } = await agent.waitForPrompt();

  fs.rmSync(cwd, { recursive: true });

  const failure = await failureOf(task);
  assert.equal(failure.cause, 'checkout_missing');
  assert.ok(failure.recovery_actions.includes('retry_launch'));
});

test('a completion that follows a cancel settles nothing, and the next prompt runs', async () => {
  const on = { 'session/prompt': '@ignore-cancel' };
  const agent = await stack.addAgent({ on });
  const task = await stack.launch(agent, '@say working\n@wait');
  await agent.waitFor({ event: 'waiting' });
  await api.post(`/tasks/${task.id}/cancel`);
  await agent.waitFor({ event: 'session/cancel' });
  await api.post(`/tasks/${task.id}/messages`, { text: '@say anew\n@wait second' });

  agent.release();

  await api.waitForMessage(task.id, { kind: 'agent', text: 'anew' });
  const history = await api.history(task.id);
  assert.ok(!history.some((event) => event.to_step_name === 'Review'));
  agent.release('second');
  await api.waitForTask(task.id, REVIEWED);
});

test('a message that follows the cancel of a turn that never ends gets a new process', async () => {
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@ignore-cancel\n@say working\n@hang');
  await api.waitForMessage(task.id, { kind: 'agent' });

  await api.post(`/tasks/${task.id}/cancel`);
  await api.post(`/tasks/${task.id}/messages`, { text: '@say anew' });

  await api.waitForTask(task.id, REVIEWED);
  await api.waitForMessage(task.id, { kind: 'agent', text: 'anew' });
  assert.deepEqual([agent.starts().length, agent.prompts().length], [2, 2]);
});

test('a cancel that is ignored kills the agent and all that it started', async () => {
  const bystander = await launchWithOrphan();
  const { task, pids } = await launchWithOrphan();

  await api.post(`/tasks/${task.id}/cancel`);

  const ended = await api.waitForTask(task.id, ({ sessions }) => !sessions[0].live);
  assert.equal(ended.state, 'waiting');
  assert.deepEqual(pids.filter(isAlive), []);
  assert.deepEqual(bystander.pids.filter(isAlive), bystander.pids);
});

test("no agent or descendant survives its task's archiving", async () => {
  const { task, pids } = await launchWithOrphan();
  await api.post(`/tasks/${task.id}/archive`);
  await api.waitForTask(task.id, ({ sessions }) => !sessions[0].live);
  assert.deepEqual(pids.filter(isAlive), []);
});

test('no agent or descendant survives its launcher', async () => {
  const { task, pids } = await launchWithOrphan();
  await stack.kill('launcher');
  await failureOf(task);
  assert.deepEqual(pids.filter(isAlive), []);
});

test('no agent or descendant survives the guardian', async () => {
  const { task, pids } = await launchWithOrphan();
  const [launcher] = stack.services('launcher');
  stack.excuse(launcher.pid);

  process.kill(childrenOf(launcher.pid)[0].pid, 'SIGKILL');

  await failureOf(task);
  assert.ok(!isAlive(launcher.pid));
  assert.deepEqual(pids.filter(isAlive), []);
});
