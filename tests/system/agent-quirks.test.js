// The fake agent plays back what the built-in agents do. tests/interop tries the real ones.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { Repository, useStack } from '../support/index.js';

const stack = await useStack();
const { api } = stack;

const REVIEWED = { state: 'waiting', workflow_step_name: 'Review' };
const YES = [{ optionId: 'yes', name: 'Allow', kind: 'allow_once' }];
const json = JSON.stringify;

async function finishTurn(agent, prompt, fields) {
  return api.waitForTask((await stack.launch(agent, prompt, fields)).id, REVIEWED);
}

async function failTurn(agent, prompt) {
  const task = await api.waitUntilSettled((await stack.launch(agent, prompt)).id);
  assert.deepEqual([task.state, task.workflow_step_name], ['failed', 'In Progress']);
  return { task, ...task.status_summary.active_error };
}

async function texts(task, kind) {
  return (await api.messages(task.id, kind)).map((message) => message.text);
}

function ask(request) {
  return `@request session/request_permission ${json({ ...request, options: YES })}`;
}

/** The first request is allowed by itself, and the second waits for a person. */
async function assertOnlySecondWaits(agent, task) {
  await api.waitForTask(task.id, { waiting_for: 'permission' });
  assert.equal(agent.log({ event: 'reply', result: { outcome: { optionId: 'yes' } } }).length, 1);
  assert.equal((await api.messages(task.id, 'permission')).length, 1);
}

describe('Codex', { concurrency: true }, () => {
  const news = (codex) =>
    `@update ${json({ sessionUpdate: 'session_info_update', _meta: { codex } })}`;
  const status = (type) => news({ threadStatus: { type } });

  test("a provider's error that ends the turn as usual fails it, and is only logged", async () => {
    const script = `@say Looking.\n${status('systemError')}\n@say 429 Too Many Requests: plum`;
    const agent = await stack.addAgent({ named: 'codex-acp', on: { 'session/prompt': script } });

    const { task, cause, stamp } = await failTurn(agent, 'hello');

    assert.equal(cause, 'rate_limited');
    assert.deepEqual(await texts(task, 'agent'), ['Looking.']);
    assert.match((await stack.cli(['failure-output', stamp])).stdout, /Requests: plum/);
  });

  test('errors that it gets over give one notice, and no failure', async () => {
    const agent = await stack.addAgent({ named: 'codex-acp' });
    const retry = news({ error: { willRetry: true } });
    const script = [status('systemError'), status('active'), retry, retry, '@say Fine.'];

    const task = await finishTurn(agent, script.join('\n'));

    assert.deepEqual(await texts(task, 'agent'), ['Fine.']);
    assert.equal((await texts(task, 'notice')).filter((one) => /trying again/.test(one)).length, 1);
  });

  test('only the server that it was handed, under a name of its own, needs no permission', async () => {
    const agent = await stack.addAgent({ named: 'codex-acp' });
    const task = await finishTurn(agent, 'hello');
    const [{ name }] = agent.log({ event: 'session/new' })[0].params.mcpServers;
    const call = (server) => [
      `@update ${json({ sessionUpdate: 'tool_call', toolCallId: server, rawInput: { server, tool: 'x' } })}`,
      ask({ toolCall: { toolCallId: server }, _meta: { is_mcp_tool_approval: true } }),
    ];

    const text = [name, 'slipway'].flatMap(call).join('\n');
    await api.post(`/tasks/${task.id}/messages`, { text });

    assert.match(name, /^slipway_[0-9a-f]{8}$/);
    await assertOnlySecondWaits(agent, task);
  });
});

describe('Claude', { concurrency: true }, () => {
  const retry = (error_status, attempt) => {
    const message = { type: 'system', subtype: 'api_retry', error_status, attempt };
    return `@stdout ${json({ jsonrpc: '2.0', method: '_claude/sdkMessage', params: { message } })}`;
  };

  test('a key that is refused three times fails the turn without more waiting', async () => {
    const agent = await stack.addAgent({ named: 'claude-agent-acp' });

    const { cause } = await failTurn(agent, `${retry(401, 3)}\n@hang`);

    assert.equal(cause, 'authentication_required');
    const { claudeCode } = agent.log({ event: 'session/new' })[0].params._meta;
    assert.deepEqual(claudeCode.emitRawSDKMessages, [{ type: 'system', subtype: 'api_retry' }]);
  });

  test('it may renew a token, and wait out an overload', async () => {
    const agent = await stack.addAgent({ named: 'claude-agent-acp' });
    const task = await finishTurn(agent, `${retry(401, 2)}\n${retry(529, 9)}`);
    assert.match((await texts(task, 'notice')).join(), /trying again/);
  });
});

describe('Gemini', { concurrency: true }, () => {
  const addGemini = (behaviour) => stack.addAgent({ named: 'gemini', ...behaviour });

  async function launchIn(files, profile) {
    const agent = await addGemini({ profile });
    const { id } = await stack.addRepository(Repository.origin({ files }).url);
    const task = await finishTurn(agent, 'hello', { repositories: [{ repository_id: id }] });
    const isTold = (await texts(task, 'notice')).some((text) => /trust this folder/.test(text));
    return [agent.starts()[0].env.GEMINI_CLI_TRUST_WORKSPACE, isTold];
  }

  test('it trusts a folder only if that lets nothing run unasked', async () => {
    const hooks = { '.gemini/settings.json': '{}' };
    const outcomes = await Promise.all([
      launchIn({ 'README.md': '' }),
      launchIn(hooks),
      launchIn({ '.env': '' }),
      launchIn(hooks, { permissions: 'allow' }),
    ]);
    const [trusted, distrusted] = [
      ['true', false],
      [undefined, true],
    ];
    assert.deepEqual(outcomes, [trusted, distrusted, distrusted, trusted]);
  });

  test('a turn with no text and no tool call fails, unless it ran a command of its own', async () => {
    const agent = await addGemini();
    const [{ cause }] = await Promise.all([
      failTurn(agent, '@think Retrying'),
      finishTurn(agent, '@tool read'),
      finishTurn(agent, '/compress\n@stop end_turn'),
    ]);
    assert.equal(cause, 'empty_answer');
  });

  test("only Slipway's server needs no permission", async () => {
    const agent = await addGemini();
    const call = (server_name) =>
      ask({ toolCall: { _meta: { 'gemini-cli': { mcp: { server_name } } } } });
    const task = await stack.launch(agent, ['slipway', 'other'].map(call).join('\n'));
    await assertOnlySecondWaits(agent, task);
  });

  async function reload(on) {
    const behaviour = { resume: 'load', signInToLoad: true };
    const agent = await addGemini({ ...behaviour, profile: { idle_timeout_s: 0 } });
    const task = await finishTurn(agent, 'first');
    agent.configure({ ...behaviour, on });
    await api.post(`/tasks/${task.id}/messages`, { text: 'second' });
    return { agent, task };
  }

  test('it is signed in with its key to load a conversation', async () => {
    const { agent } = await reload({});
    const { params } = await agent.waitForPrompt(2);
    assert.equal(params.sessionId, agent.prompts()[0].params.sessionId);
    assert.equal(agent.log({ event: 'authenticate' })[0].params.methodId, 'gemini-api-key');
  });

  test('a sign-in that has lapsed is not replaced', async () => {
    const { agent, task } = await reload({ 'session/new': '@error -32000 lapsed' });
    const active_error = { cause: 'authentication_required' };
    await api.waitForTask(task.id, { status_summary: { active_error } });
    assert.deepEqual(agent.log({ event: 'authenticate' }), []);
  });
});

describe('OpenCode', { concurrency: true }, () => {
  const FREE = ['opencode/big-pickle', 'opencode/small-free'];
  const addOpenCode = (models, profile) => stack.addAgent({ named: 'opencode', models, profile });

  for (const [models, expected] of [
    [FREE, 'authentication_required'],
    [[...FREE, 'other/paid'], 'model_not_chosen'],
  ]) {
    test(`no prompt goes to a free model that nobody named: ${expected}`, async () => {
      const agent = await addOpenCode(models);
      assert.equal((await failTurn(agent, 'hello')).cause, expected);
      assert.deepEqual(agent.prompts(), []);
    });
  }

  test('a free model serves a profile that names it', async () => {
    await finishTurn(await addOpenCode(FREE, { model: FREE[0] }), 'hello');
  });
});
