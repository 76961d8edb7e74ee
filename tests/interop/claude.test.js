import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { childrenOf, program, temporaryFolder, useStack, waitFor } from '../support/index.js';
import { spareRequests, waitForSpares } from '../support/spares.js';
import { startModel } from './model.js';
import { cloneProject, snapshot, startRun, withClaude } from './setting.js';

const model = await startModel();
const stack = await useStack(withClaude(model));

/** Starts a run whose command leaves a mark outside the checkout, and waits for the question. */
async function runUntilAsked(clone, command) {
  const mark = path.join(temporaryFolder(), 'ran');
  const started = await startRun(stack, clone, [`Work.\nMOCK_SHELL ${command} && touch ${mark}`]);
  await started.run.waitForOutput(/asks for permission[^]*Waiting for an answer/);
  await stack.api.waitForTask(started.taskId, { waiting_for: 'permission' });
  return { ...started, hasRun: () => fs.existsSync(mark) };
}

test('a shell command waits for permission, and its file reaches the clone only by a pull', async () => {
  const clone = cloneProject();
  const before = snapshot(clone);

  const { run, taskId, hasRun } = await runUntilAsked(clone, 'echo hello > greeting.txt');
  assert.equal(hasRun(), false);
  run.write('y\n');
  const result = await run.finished();

  assert.equal(result.status, 0, result.output);
  assert.equal(hasRun(), true);
  assert.match(result.stdout, /Done\./);
  assert.match(result.output, new RegExp(`slipway task pull ${taskId}\\s*$`));
  assert.deepEqual(snapshot(clone), before);

  const pull = await stack.cli(['task', 'pull', taskId], { cwd: clone.path });

  assert.equal(pull.status, 0, pull.output);
  const task = await stack.api.waitForTask(taskId, { workflow_step_name: 'Review' });
  assert.equal(clone.git('show', `${task.repositories[0].branch}:greeting.txt`), 'hello');
  assert.deepEqual({ ...snapshot(clone), refs: before.refs }, before);
});

test('a shell command that the user rejects never runs', async () => {
  const { run, taskId, hasRun } = await runUntilAsked(cloneProject(), 'echo no > refused.txt');

  run.write('n\n');
  await run.finished();

  assert.notEqual((await stack.api.waitUntilSettled(taskId)).state, 'failed');
  assert.equal(hasRun(), false);
});

test('a follow-up after a restart resumes the conversation', async () => {
  const clone = cloneProject();
  const { run, taskId } = await startRun(stack, clone, ['Remember the word marmalade.']);
  assert.equal((await run.finished()).status, 0, run.output);

  await stack.restart();
  const followUp = await stack.cli(['run', '--task', taskId, 'Which word was it?']);

  assert.equal(followUp.status, 0, followUp.output);
  assert.match(model.conversations.at(-1), /marmalade.*Done\..*Which word was it\?/);
  const isSaid = ({ kind, text }) => kind !== 'usage' && !/^Cloning /.test(text);
  const said = (await stack.api.messages(taskId)).filter(isSaid);
  assert.deepEqual(
    said.map(({ kind, text }) => `${kind}: ${text}`),
    [
      'user: Remember the word marmalade.',
      'agent: Done.',
      'user: Which word was it?',
      'agent: Done.',
    ],
  );
});

test('Ctrl-C cancels a turn that waits for the model', async () => {
  const { run, taskId } = await startRun(stack, cloneProject(), ['MOCK_HANG']);
  await waitFor('the model to be asked', () => model.conversations.at(-1)?.includes('MOCK_HANG'));

  run.signal('SIGINT');

  assert.equal((await run.finished()).status, 130, run.output);
  await stack.api.waitForTask(taskId, { sessions: [{ stop_reason: 'cancelled' }] });
});

test('a rejected key fails the run with advice on signing in', async () => {
  const { run, taskId } = await startRun(stack, cloneProject(), ['MOCK_STATUS 401']);

  const result = await run.finished();

  assert.notEqual(result.status, 0);
  const failure = (await stack.api.get(`/tasks/${taskId}`)).status_summary.active_error;
  assert.equal(failure.cause, 'authentication_required');
  assert.ok(result.stderr.includes(failure.hint), result.stderr);
});

function descendantsOf(pid) {
  return childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child.pid)]);
}

test("a call to one of Slipway's tools needs no permission, and no token in any arguments", async () => {
  const description = 'MOCK_CALL mcp__slipway__create_task_plan {"text": "1. Look around"}';
  const task = await stack.api.post('/tasks', { description, start_agent: true });

  const settled = await stack.api.waitForTask(task.id, { waiting_for: /input|permission/ });

  assert.equal(settled.waiting_for, 'input');
  const plan = await stack.api.get(`/tasks/${task.id}/plan`);
  assert.equal(plan.text, '1. Look around');
  assert.match(plan.author, /^agent:/);
  const commands = descendantsOf(stack.up.pid).map(({ argv }) => argv.join(' '));
  assert.ok(commands.some((command) => command.includes('--permission-prompt-tool')));
  assert.ok(commands.every((command) => !command.includes('slipway_agent_')));
});

test("a spare works in its task's checkout, under its task's identity, and can resume", async () => {
  const { api } = stack;
  await stack.restart();
  await api.patch('/agent-profiles/claude', { permissions: 'allow' });
  const { id } = await stack.addRepository(cloneProject().path);
  const finish = async (task) => {
    const settled = await api.waitUntilSettled(task.id);
    assert.equal(settled.status_summary?.active_error, undefined);
    return settled;
  };
  const launch = async (description) => {
    const repositories = [{ repository_id: id }];
    return finish(await api.post('/tasks', { description, repositories, start_agent: true }));
  };
  const onSpare = async (act) => {
    await waitForSpares(api, 'agent', 1);
    const hits = await spareRequests(api, 'agent', 'hit');
    const task = await act();
    await waitFor('a hit', async () => (await spareRequests(api, 'agent', 'hit')) > hits);
    await waitFor('the next spare', () => spares().length === 1);
    return task;
  };
  // An adapter that serves a session has a child for it.
  const spares = () =>
    descendantsOf(stack.up.pid).filter(
      ({ pid, argv }) => argv[1]?.endsWith('claude-agent-acp') && childrenOf(pid).length === 0,
    );
  await launch('Warm up.');

  const text = '"$SLIPWAY_TASK_ID $(git branch --show-current)"';
  const command = `${program('slipway')} task plan "$SLIPWAY_TASK_ID" --set ${text}`;
  const task = await onSpare(() => launch(`Marmalade.\nMOCK_SHELL ${command}`));

  const plan = await api.get(`/tasks/${task.id}/plan`);
  assert.equal(plan.text, `${task.id} ${task.repositories[0].branch}`);
  assert.equal(plan.author, 'agent:claude');

  await api.post(`/tasks/${task.id}/archive`);
  await api.waitForTask(task.id, ({ sessions }) => !sessions[0].live);
  await api.post(`/tasks/${task.id}/unarchive`);
  const call = 'MOCK_CALL mcp__slipway__update_task_plan {"text": "Resumed", "revision": 1}';
  await onSpare(async () => {
    await api.post(`/tasks/${task.id}/messages`, { text: call });
    await finish(task);
  });

  assert.equal((await api.get(`/tasks/${task.id}/plan`)).text, 'Resumed');
  assert.match(model.conversations.at(-1), /Marmalade.*update_task_plan/);
});

test('check tells an agent with a key from one without', async () => {
  const { command } = await stack.api.get('/agent-profiles/claude');
  await stack.api.post('/agent-profiles', { name: 'keyless', command });

  const { checks } = await stack.api.post('/ops/check');

  const signIn = (name) => checks.find((one) => one.subject === 'sign_in' && one.name === name);
  assert.equal(signIn('claude').status, 'ok', JSON.stringify(checks));
  assert.equal(signIn('keyless').cause, 'authentication_required');
  assert.match(signIn('keyless').hint, /Run `claude`/);
});
