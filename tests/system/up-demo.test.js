// What a newcomer meets: the demo, and profiles for the agents that are installed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Repository, run, useStack } from '../support/index.js';

const stack = await useStack({
  firstStart: true,
  args: ['--demo'],
  env: { ANTHROPIC_API_KEY: 'from-the-shell' },
});

async function wholeWelcome() {
  await stack.up.waitForOutput(/Try next[^]*export PATH=.*\n/);
  return stack.up.stdout;
}

async function demoTask(title) {
  return (await stack.api.get('/tasks')).tasks.find((task) => task.title === `Demo: ${title}`);
}

function install(name, script = 'exit 1') {
  fs.writeFileSync(path.join(stack.pathDir, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

test('the demo shows a finished launch, by an agent that says it is scripted', async () => {
  const welcome = await wholeWelcome();
  const task = await demoTask('a first launch');

  assert.equal(task.workflow_step_name, 'Review');
  assert.match(welcome, /Prompt +Leave a note about the greeter\./);
  assert.match(welcome, /Answer +I am a scripted agent, not a model/);
  assert.match(welcome, /Tool +Add a line to SCRIPTED_NOTES\.md/);
  assert.ok(welcome.includes(task.repositories[0].branch), welcome);
  assert.doesNotMatch(stack.up.stderr, /warning|error/);
});

test('the commands that it suggests work in a shell, and the work can be pulled', async () => {
  const welcome = await wholeWelcome();
  const clone = Repository.origin().clone();
  const type = async (line) => {
    const result = await run('sh', ['-c', line], { cwd: clone.path, env: stack.env });
    assert.equal(result.status, 0, result.output);
    return result.output;
  };

  assert.match(await type(welcome.match(/.* task list$/m)[0]), /Demo: say goodbye too/);
  const answer = await type(welcome.match(/.* run --agent .*/)[0]);
  assert.match(answer, /not a model/);
  await type(`${welcome.match(/export PATH=.*/)[0]}; ${answer.match(/slipway task pull .*/)[0]}`);
  assert.match(clone.git('log', '--all', '--patch'), /scripted agent was asked: Leave a note/);
});

test('the task whose base is gone is recovered by the command that it suggests', async () => {
  const [command] = (await wholeWelcome()).match(/.* task recover .*/);
  const failed = await demoTask('a base branch that is gone');
  assert.equal(failed.status_summary.task_error.category, 'base_branch_missing');

  const result = await run('sh', ['-c', `${command} retry_default`], { env: stack.env });

  assert.equal(result.status, 0, result.output);
  assert.equal((await demoTask('a base branch that is gone')).workflow_step_name, 'Review');
});

test('the scripted agent never stands in for a task that names no agent', async () => {
  await wholeWelcome();
  assert.equal((await stack.api.get('/workspaces/default')).default_agent_profile_id, undefined);

  const result = await stack.cli(['run', 'Do real work'], {
    cwd: Repository.origin().clone().path,
  });

  assert.notEqual(result.status, 0);
  assert.doesNotMatch(result.output, /I am a scripted agent/);
});

test('the scripted agent asks permission, and obeys a refusal', async () => {
  const { id } = await demoTask('ask before editing');
  await stack.api.post(`/tasks/${id}/start`);
  const request = await stack.api.waitForMessage(id, { kind: 'permission' });

  await stack.api.post(`/tasks/${id}/permission`, { message_id: request.id, option_id: 'reject' });

  await stack.api.waitForMessage(id, { kind: 'agent', text: /I changed nothing/ });
});

test('a later start shows the same launch, resumes it, and finds new agents', async () => {
  const { total } = await stack.api.get('/tasks');
  const { id } = await demoTask('a first launch');
  install('claude-agent-acp', `echo "$HOME $ANTHROPIC_API_KEY" > "$HOME/seen"`);
  install('codex');
  install('gemini');

  await stack.restart();

  const welcome = await wholeWelcome();
  assert.match(welcome, /Prompt +Leave a note about the greeter\./);
  assert.equal((await stack.api.get('/tasks')).total, total);
  assert.equal((await stack.api.messages(id, 'user')).length, 1);
  await stack.api.post(`/tasks/${id}/messages`, { text: 'Once more' });
  await stack.api.waitForMessage(id, { kind: 'agent', text: /conversation was resumed/ });

  assert.match(welcome, /Agents +claude, gemini\n/);
  assert.match(welcome, /npm install --global @agentclientprotocol\/codex-acp\n/);
  assert.deepEqual((await stack.api.get('/agent-profiles/gemini')).command, ['gemini', '--acp']);
});

test('a real agent becomes the default, and gets HOME and its own key', async () => {
  const task = await stack.api.post('/tasks', { description: 'hello', start_agent: true });
  await stack.api.waitUntilSettled(task.id);

  const seen = fs.readFileSync(path.join(stack.home, 'seen'), 'utf8');
  assert.equal(seen, `${stack.home} from-the-shell\n`);
});

test('a restart keeps the edits to a profile', async () => {
  const edited = await stack.api.patch('/agent-profiles/gemini', { command: ['gemini', '--mine'] });

  await stack.restart();

  assert.deepEqual(await stack.api.get('/agent-profiles/gemini'), edited);
});
