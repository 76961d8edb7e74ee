// An agent that behaves: its transcript, settings, permissions, idleness and resumption.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { isAlive, program, useStack, waitFor } from '../support/index.js';

const stack = await useStack({ env: { SHARED_WITH_AGENT: 'given', KEPT_FROM_AGENT: 'withheld' } });
const { api } = stack;

const REVIEWED = { state: 'waiting', workflow_step_name: 'Review' };

async function finishTurn(agent, prompt) {
  const task = await stack.launch(agent, prompt);
  return api.waitForTask(task.id, REVIEWED);
}

async function followUp(task, text) {
  await api.post(`/tasks/${task.id}/messages`, { text });
  await api.waitForMessage(task.id, { kind: 'agent', text: `You said: ${text}` });
}

function waitUntilDormant(task) {
  return api.waitForTask(task.id, ({ sessions }) => !sessions[0].live);
}

async function texts(task, kind) {
  return (await api.messages(task.id, kind)).map((message) => message.text);
}

test('the transcript has thoughts, tool calls, plans, text and usage, in order', async () => {
  const plan = { sessionUpdate: 'plan', entries: [{ content: 'Read', status: 'completed' }] };
  const prompt = `@think hm\n@tool Look\n@update ${JSON.stringify(plan)}\n@stream 500\n@usage`;
  const task = await finishTurn(await stack.addAgent(), prompt);

  const messages = await api.messages(task.id);
  const kinds = messages.map((message) => message.kind);
  assert.deepEqual(kinds, ['user', 'thought', 'tool_call', 'plan', 'agent', 'usage']);
  assert.deepEqual(messages[2].tool_call, {
    title: 'Look',
    kind: 'read',
    status: 'completed',
    input: '{"title":"Look"}',
    output: 'result of Look',
  });
  assert.equal(messages[4].text, Array.from({ length: 500 }, (_, i) => `${i + 1} `).join(''));
  assert.equal(messages[5].usage.input_tokens, 200);
  assert.equal(messages[5].usage.cost, 0.25);
});

test("a tool's output shows its resources, and says what is left out", async () => {
  const content = [
    { type: 'resource', resource: { uri: 'file:///notes', text: 'the notes' } },
    { type: 'image', mimeType: 'image/png', data: 'AAAA' },
  ].map((block) => ({ type: 'content', content: block }));
  const update = { sessionUpdate: 'tool_call', toolCallId: 'one', title: 'Read', content };

  const task = await finishTurn(await stack.addAgent(), `@update ${JSON.stringify(update)}`);

  const [{ tool_call }] = await api.messages(task.id, 'tool_call');
  assert.equal(tool_call.output, 'the notes\n[an image is left out]');
});

test('text is stored while the turn still runs', async () => {
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@say early\n@wait\n@say  and late');
  await api.waitForMessage(task.id, { kind: 'agent', text: 'early' });

  agent.release();

  await api.waitForTask(task.id, REVIEWED);
  assert.deepEqual(await texts(task, 'agent'), ['early and late']);
});

test("an agent gets its profile's variables and its task's id, and nothing else", async () => {
  const profile = { env: { OWN: 'value' }, env_from: ['SHARED_WITH_AGENT'] };
  const agent = await stack.addAgent({ profile });
  const task = await finishTurn(agent, 'hello');

  const [{ env, cwd }] = agent.starts();
  assert.equal(env.OWN, 'value');
  assert.equal(env.SHARED_WITH_AGENT, 'given');
  assert.equal(env.HOME, stack.home);
  assert.equal(env.KEPT_FROM_AGENT, undefined);
  const settings = Object.keys(env).filter((name) => name.startsWith('SLIPWAY_'));
  assert.deepEqual(settings.sort(), ['SLIPWAY_TASK_ID', 'SLIPWAY_TOKEN', 'SLIPWAY_URL']);
  assert.equal(env.SLIPWAY_TASK_ID, task.id);
  assert.deepEqual(fs.readdirSync(cwd), []);
});

test('the command line, run by an agent, does not act as the operator', async () => {
  const agent = await stack.addAgent();
  await finishTurn(agent, `@shell ${program('slipway')} token list`);
  const [{ status, stderr }] = agent.log({ event: 'shell' });
  assert.notEqual(status, 0);
  assert.match(stderr, /agent/);
  assert.notEqual(agent.starts()[0].env.SLIPWAY_TOKEN, stack.token);
});

for (const legacySettings of [false, true]) {
  const form = legacySettings ? 'the older methods' : 'config options';
  test(`the model and mode are set through ${form} before the prompt`, async () => {
    const choices = { models: ['small', 'large'], modes: ['calm', 'bold'], legacySettings };
    const agent = await stack.addAgent({ ...choices, profile: { model: 'large', mode: 'bold' } });
    await finishTurn(agent, 'hello');
    assert.equal(agent.prompts({ model: 'large', mode: 'bold' }).length, 1);
  });
}

test('a live agent takes changed settings, and returns to its own when they go', async () => {
  const agent = await stack.addAgent({ models: ['small', 'large'], profile: { model: 'large' } });
  const task = await finishTurn(agent, 'first');

  await api.patch(`/agent-profiles/${agent.id}`, { model: '' });
  await followUp(task, 'second');

  assert.equal(agent.starts().length, 1);
  assert.equal(agent.prompts()[1].model, 'small');
});

test('a built-in agent is put in its asking mode, unless its profile allows', async () => {
  const modes = ['auto', 'default'];
  const asking = await stack.addAgent({ named: 'claude-agent-acp', modes });
  const profile = { permissions: 'allow' };
  const allowed = await stack.addAgent({ named: 'claude-agent-acp', modes, profile });
  await Promise.all([finishTurn(asking, 'hello'), finishTurn(allowed, 'hello')]);
  assert.equal(asking.prompts()[0].mode, 'default');
  assert.equal(allowed.prompts()[0].mode, 'auto');
});

test('the asking mode is found among values that the agent has put in groups', async () => {
  const modes = ['auto', 'default'];
  const options = modes.map((name) => ({ group: name, name, options: [{ value: name, name }] }));
  const mode = { id: 'mode', name: 'Mode', type: 'select', currentValue: 'auto', options };
  const on = {
    'session/new': `@result ${JSON.stringify({ sessionId: 's', configOptions: [mode] })}`,
  };
  const agent = await stack.addAgent({ named: 'claude-agent-acp', modes, on });
  await finishTurn(agent, 'hello');
  assert.equal(agent.prompts()[0].mode, 'default');
});

test('the transcript says so when a built-in agent has no asking mode', async () => {
  const result = { protocolVersion: 1, agentInfo: { name: 'gemini-cli' } };
  const agent = await stack.addAgent({ on: { initialize: `@result ${JSON.stringify(result)}` } });
  const task = await finishTurn(agent, 'hello');
  assert.match((await texts(task, 'notice')).join(), /without asking/);
});

test('a permission request waits for a person, whose choice reaches the agent', async () => {
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@ask make install\n@say installed');
  await api.waitForTask(task.id, { waiting_for: 'permission' });
  const request = await api.waitForMessage(task.id, { kind: 'permission', status: 'pending' });
  assert.equal(request.tool_call.input, '{"command":"make install"}');
  assert.deepEqual(agent.log({ event: 'permission' }), []);

  await api.post(`/tasks/${task.id}/permission`, { message_id: request.id, option_id: 'always' });

  await api.waitForTask(task.id, REVIEWED);
  assert.equal(agent.log({ event: 'permission', optionId: 'always' }).length, 1);
  await api.waitForMessage(task.id, { id: request.id, status: 'answered', answer: 'always' });
});

test('a profile that allows answers once, by itself, and the transcript shows it', async () => {
  const agent = await stack.addAgent({ profile: { permissions: 'allow' } });
  const task = await finishTurn(agent, '@ask make install');
  const [request] = await api.messages(task.id, 'permission');
  assert.deepEqual([request.status, request.answer], ['answered', 'yes']);
});

test('a cancel dismisses an open permission request and keeps the agent', async () => {
  const agent = await stack.addAgent();
  const task = await stack.launch(agent, '@ask make install');
  await api.waitForTask(task.id, { waiting_for: 'permission' });

  await api.post(`/tasks/${task.id}/cancel`);

  await agent.waitFor({ event: 'permission', outcome: 'cancelled' });
  await api.waitForTask(task.id, { sessions: [{ stop_reason: 'cancelled' }] });
  await followUp(task, 'again');
  assert.equal(agent.starts().length, 1);
});

test('an unknown request is refused, and the turn goes on', async () => {
  const agent = await stack.addAgent();
  await finishTurn(agent, '@request fs/write_text_file {}');
  assert.equal(agent.log({ event: 'reply' })[0].error.code, -32601);
});

test('an idle agent leaves after its timeout, and the next one resumes', async () => {
  const agent = await stack.addAgent({ resume: 'both', profile: { idle_timeout_s: 1 } });
  const task = await finishTurn(agent, 'first');
  await waitUntilDormant(task);
  assert.ok(!isAlive(agent.starts()[0].pid));

  await followUp(task, 'second');

  const [first, second] = agent.prompts();
  assert.equal(second.params.sessionId, first.params.sessionId);
  assert.equal(agent.log({ event: 'session/resume' }).length, 1);
  assert.equal(agent.log({ event: 'session/load' }).length, 0);
});

test('a loaded conversation is not stored a second time', async () => {
  const agent = await stack.addAgent({ resume: 'load', profile: { idle_timeout_s: 0 } });
  const task = await finishTurn(agent, 'first');
  await followUp(task, 'second');
  assert.equal(agent.log({ event: 'session/load' }).length, 1);
  assert.deepEqual(await texts(task, 'agent'), ['You said: first', 'You said: second']);
  assert.deepEqual(await texts(task, 'notice'), []);
});

test('a conversation that cannot be resumed starts afresh, and says so', async () => {
  const on = { 'session/resume': '@error -32002 unknown session' };
  const agent = await stack.addAgent({ on, profile: { idle_timeout_s: 0 } });
  const task = await finishTurn(agent, 'first');
  await api.post(`/tasks/${task.id}/messages`, { text: 'second' });
  await agent.waitForPrompt(2);
  assert.equal(agent.log({ event: 'session/new' }).length, 2);
  assert.equal((await texts(task, 'notice')).length, 1);
});

test('an agent that dies while idle is no failure', async () => {
  const agent = await stack.addAgent();
  const task = await finishTurn(agent, 'first');

  process.kill(agent.starts()[0].pid, 'SIGKILL');

  await waitUntilDormant(task);
  await followUp(task, 'second');
  assert.deepEqual(await api.messages(task.id, 'error'), []);
});

test('an agent that ignores the end of its input and SIGTERM is killed', async () => {
  const behaviour = { ignoreEndOfInput: true, profile: { idle_timeout_s: 0 } };
  const agent = await stack.addAgent(behaviour);
  await finishTurn(agent, '@ignore-term');
  await waitFor('the agent to die', () => !isAlive(agent.starts()[0].pid));
  assert.equal(agent.log({ event: 'SIGTERM' }).length, 1);
});
