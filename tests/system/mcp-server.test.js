import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

import {
  Mcp,
  STATELESS_VERSION,
  assertProblem,
  program,
  statelessMeta,
  uniqueName,
  useStack,
  waitFor,
} from '../support/index.js';

const stack = await useStack({ settings: { allowed_hosts: 'other.test, board.test' } });
const member = await stack.api.asRole('member');
const agent = await stack.addAgent();
const handshake = new Mcp(member);
const stateless = new Mcp(member, { stateless: true });

function assertError(reply, status, code) {
  assert.deepEqual([reply.status, reply.body?.error?.code], [status, code], reply.text);
}

const TRANSPORTS = {
  HTTP() {
    const headers = { authorization: `Bearer ${member.token}` };
    const url = new URL('/mcp', stack.url);
    return new StreamableHTTPClientTransport(url, { requestInit: { headers } });
  },
  stdio: () =>
    new StdioClientTransport({ command: program('slipway'), args: ['mcp'], env: stack.env }),
};

for (const [name, transport] of Object.entries(TRANSPORTS)) {
  test(`the official client creates and follows a task over ${name}`, async (t) => {
    const client = new Client({ name: 'test', version: '0' });
    await client.connect(transport());
    t.after(() => client.close());
    // From here on the client checks each result against the tool's output schema.
    await client.listTools();
    const call = async (tool, args) =>
      (await client.callTool({ name: tool, arguments: args })).structuredContent;

    const { id: task_id } = await call('create_task', {
      prompt: 'héllo "there"',
      agent_profile_id: agent.name,
    });

    const inReview = async () =>
      (await call('get_task', { task_id })).workflow_step_name === 'Review';
    await waitFor('the task to reach Review', inReview);
    const { messages } = await call('get_task_conversation', { task_id });
    assert.deepEqual(
      messages.map(({ text }) => text),
      ['héllo "there"', 'You said: héllo "there"'],
    );
    assert.equal((await call('list_workflows', {})).workflows[0].name, 'Kanban');
    assert.ok((await call('archive_task', { task_id })).archived_at);
  });
}

for (const mcp of [handshake, stateless]) {
  const style = mcp.stateless ? 'stateless' : 'with a handshake';

  test(`a tool's structured content is the REST result, ${style}`, async () => {
    const { id } = await mcp.call('create_task', { prompt: 'later', start_agent: false });

    const task = await mcp.call('get_task', { task_id: id });

    assert.deepEqual(task, await member.get(`/tasks/${id}`));
    assert.deepEqual([task.description, task.state], ['later', 'created']);
  });

  test(`a refusal is a result that names the field, ${style}`, async () => {
    const refusals = [
      ['get_task', {}, 'invalid_field', 'task_id'],
      ['get_task', { task_id: 'nothing' }, 'not_found', 'task_id'],
      ['create_task', { prompt: 7 }, 'invalid_field', 'prompt'],
      ['create_task', { prompt: 'a', description: 'b' }, 'duplicate_field', 'description'],
      ['create_task', { titel: 'a' }, 'unknown_field', 'titel'],
      ['create_task', { start_agent: true, auto_start: true }, 'invalid_field', 'auto_start'],
      ['create_task', { workflow_step_id: 'Nowhere' }, 'not_found', 'workflow_step_id'],
    ];
    for (const [tool, args, code, field] of refusals) {
      const problem = await mcp.refusal(tool, args);
      assert.deepEqual([problem.code, problem.field], [code, field]);
    }
    assertError(await mcp.send('tools/call', { name: 'create_token' }), 200, -32602);
    assertError(await mcp.send('tools/call', { name: 'get_task', arguments: [] }), 200, -32602);
  });
}

test('auto_start leaves the start to the step', async () => {
  const create = (workflow_step_id) =>
    handshake.call('create_task', {
      prompt: 'go',
      agent_profile_id: agent.id,
      workflow_step_id,
      auto_start: true,
    });

  const [idle, started] = [await create('Backlog'), await create('In Progress')];

  assert.deepEqual([idle.state, idle.sessions], ['created', []]);
  await stack.api.waitForTask(started.id, { workflow_step_name: 'Review' });
});

test('a failed task is recovered with its stamp, and only once', async () => {
  const flaky = await stack.addAgent({ on: { start: '@exit 3' } });
  const { id: task_id } = await stack.launch(flaky, 'try');
  const failed = await stack.api.waitForTask(task_id, { state: 'failed' });
  const error_stamp = failed.status_summary.active_error.stamp;
  flaky.configure({});

  await stateless.call('recover_task', { task_id, error_stamp, action: 'retry_launch' });

  await stack.api.waitForMessage(task_id, { text: 'You said: try' });
  const again = await stateless.refusal('recover_task', {
    task_id,
    error_stamp,
    action: 'retry_launch',
  });
  assert.equal(again.code, 'stale_error_stamp');
});

test('initialize agrees on a known revision, and issues no session', async () => {
  const agreed = async (protocolVersion) =>
    (await handshake.result('initialize', { protocolVersion })).protocolVersion;

  assert.equal(await agreed('2025-03-26'), '2025-03-26');
  assert.equal(await agreed('1999-01-01'), '2025-11-25');
  assert.equal((await handshake.send('initialize')).headers['mcp-session-id'], undefined);
  assert.deepEqual(await handshake.result('ping'), {});
  assertError(await handshake.send('prompts/list'), 200, -32601);
});

test('a stateless request must agree with its headers', async () => {
  const list = { name: 'list_workflows' };
  const future = { _meta: statelessMeta('2099-01-01') };
  const discovered = await stateless.result('server/discover');

  assert.deepEqual(discovered.supportedVersions, [STATELESS_VERSION]);
  assert.deepEqual([discovered.resultType, discovered.cacheScope], ['complete', 'private']);
  assertError(await stateless.send('tools/list', { _meta: {} }), 400, -32602);
  for (const header of ['mcp-protocol-version', 'mcp-method', 'mcp-name']) {
    assertError(await stateless.send('tools/call', list, { [header]: undefined }), 400, -32020);
    assertError(await stateless.send('tools/call', list, { [header]: 'other' }), 400, -32020);
  }
  const encoded = { 'mcp-name': `=?base64?${btoa(list.name)}?=` };
  assert.equal((await stateless.send('tools/call', list, encoded)).status, 200);
  const version = { 'mcp-protocol-version': '2099-01-01' };
  assertError(await stateless.send('tools/list', future, version), 400, -32022);
  assertError(await stateless.send('ping'), 404, -32601);
});

test('notifications get no reply, batches one for each request, and junk an error', async () => {
  const post = (body) => member.fetch('POST', '/mcp', body);
  const notification = { jsonrpc: '2.0', method: 'notifications/initialized' };
  const ping = { jsonrpc: '2.0', id: 'a"b', method: 'ping' };
  const call = { jsonrpc: '2.0', id: 2, method: 'tools/call', params: { name: 'list_workflows' } };

  const accepted = await post(notification);
  const batch = await post([call, notification, ping]);

  assert.deepEqual([accepted.status, accepted.text], [202, '']);
  assert.deepEqual(new Set(batch.body.map(({ id }) => id)), new Set(['a"b', 2]));
  assertError(await post('{"jsonrpc":'), 400, -32700);
  for (const junk of [[], '7', {}, { ...ping, id: {} }, Array(17).fill(ping)]) {
    assertError(await post(junk), 400, -32600);
  }
  assertProblem(await member.fetch('GET', '/mcp'), { status: 405 });
});

test('a request needs a token, a known host and no foreign origin', async () => {
  const ping = (headers) => handshake.send('ping', {}, headers);

  assertProblem(await new Mcp(member.as()).send('ping'), { status: 401 });
  assertProblem(await new Mcp(member.as('wrong')).send('ping'), { status: 401 });
  assertProblem(await ping({ host: 'foreign.test' }), { status: 403, code: 'foreign_host' });
  for (const origin of ['http://foreign.test', 'http://127.0.0.1:1', 'null']) {
    assertProblem(await ping({ origin }), { status: 403, code: 'foreign_origin' });
  }
  assert.equal((await ping({ origin: stack.url })).status, 200);
  assert.equal((await ping({ host: 'board.test', origin: 'https://board.test' })).status, 200);
});

test('a token sees and uses only the tools and the workspace that it allows', async () => {
  const viewer = new Mcp(await stack.api.asRole('viewer'));
  const { name } = await stack.api.post('/workspaces', { name: uniqueName('team') });
  const stranger = new Mcp(await stack.api.asRole('member', name));
  const { id: task_id } = await member.post('/tasks', { title: 'ours' });

  const { tools } = await handshake.result('tools/list');

  const reading = tools.filter((tool) => tool.annotations.readOnlyHint).map((tool) => tool.name);
  assert.deepEqual(await viewer.toolNames(), reading.sort());
  assert.ok(reading.includes('get_task') && !reading.includes('create_task'));
  assert.equal((await viewer.refusal('archive_task', { task_id })).code, 'forbidden');
  assert.equal((await stranger.refusal('archive_task', { task_id })).code, 'not_found');
  const hintsOf = (tool) => tools.find((one) => one.name === tool).annotations;
  assert.ok(hintsOf('update_task_plan').destructiveHint && hintsOf('move_task').openWorldHint);
  const inputOf = (tool) => tools.find((one) => one.name === tool).inputSchema;
  assert.deepEqual(inputOf('update_task_plan').required, ['task_id', 'text', 'revision']);
  assert.equal(inputOf('create_task').properties.prompt.type, 'string');
});

test('the stdio bridge carries stateless requests, and answers those that fail', async () => {
  const params = { name: 'list_workflows', _meta: statelessMeta() };
  const call = JSON.stringify({ jsonrpc: '2.0', id: 5, method: 'tools/call', params });
  const bridge = async (input, env) => {
    const { stdout } = await stack.cli(['mcp'], { input, env });
    return stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
  };

  const [junk, served] = await bridge(`junk\n\n${call}\r\n`);
  const [refused] = await bridge(call, { SLIPWAY_TOKEN: 'wrong' });

  assert.deepEqual([junk.error.code, 'id' in junk], [-32700, false]);
  assert.equal(served.result.resultType, 'complete');
  assert.deepEqual([refused.id, refused.error.data.code], [5, 'invalid_token']);
});
