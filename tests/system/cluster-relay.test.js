// Agents' requests, on their way from a launcher through an engine to a gateway.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { after, test } from 'node:test';

import {
  BusClient,
  Mcp,
  Program,
  assertProblem,
  usePlainStack,
  waitFor,
} from '../support/index.js';

const stack = await usePlainStack({}, after);
const { api } = stack;

const stopped = await stack.addLauncher();
await stack.end(stopped);

function speakAsLauncher(t) {
  const [{ address }] = stack.services('workflow-engine');
  const keyFile = path.join(stopped.settings.launcher_dir, 'key');
  return BusClient.connect(t, address, stopped.id, keyFile);
}

const bearing = (token) => [{ name: 'Authorization', value: `Bearer ${token}` }];

/** `relayed` calls as the task's agent does. */
async function launchWaiting(script = '@wait', behaviour = {}) {
  const agent = await stack.addAgent(behaviour);
  const task = await stack.launch(agent, script);
  await agent.waitFor({ event: 'waiting' });
  await api.waitForTask(task.id, { state: 'running' });
  const { SLIPWAY_URL, SLIPWAY_TOKEN } = agent.starts()[0].env;
  return { task, relayed: new api.constructor(SLIPWAY_URL, SLIPWAY_TOKEN) };
}

/** Keeps the engine from committing a change to the task, until `release` is called. */
async function holdChanges(t, task) {
  const holder = new Program('psql', ['--no-psqlrc', stack.databaseUrl], { env: stack.env });
  t.after(() => holder.signal('SIGKILL'));
  holder.write(`BEGIN; SELECT 'held' FROM tasks WHERE id = '${task.id}' FOR UPDATE;\n`);
  await holder.waitForOutput(/held/);
  const waiters = () => stack.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'");
  return {
    waitForChange: () => waitFor('a change to wait', async () => (await waiters()).length > 0),
    release: () => holder.write('COMMIT;\n'),
  };
}

test('agents reach their tools through their launcher, and nothing else does', async (t) => {
  const script = '@mcp create_task_plan {"text":"from afar"}\n@wait';
  const { task, relayed } = await launchWaiting(script, { mcpOverHttp: true });

  assert.notEqual(relayed.url, api.url);
  assert.equal((await api.get(`/tasks/${task.id}/plan`)).text, 'from afar');
  assert.equal((await new Mcp(relayed).call('get_task')).id, task.id);
  assert.equal((await relayed.get(`/tasks/${task.id}/messages?limit=1`)).messages.length, 1);
  const env = { SLIPWAY_URL: relayed.url, SLIPWAY_TOKEN: relayed.token };
  assert.equal((await stack.cliJson(['task', 'show', task.id], { env })).id, task.id);
  assertProblem(await relayed.request('GET', '/events'), { status: 403 });
  assertProblem(await relayed.as(api.token).request('GET', '/tasks'), { status: 401 });
  assertProblem(await relayed.fetch('GET', '/openapi.json'), { status: 404 });

  const client = await speakAsLauncher(t);
  const headers = bearing(api.token);
  client.send({ relayed_requests: [{ id: 'a', method: 'GET', path: '/api/v1/tasks', headers }] });
  assert.equal((await client.waitForMessage('relayed_responses')).status, 401);
});

test('copies of a batch that meet at a gateway make each of its changes once', async (t) => {
  const { task, relayed } = await launchWaiting();
  const calls = [
    { name: 'create_task_plan', arguments: { text: 'first' } },
    { name: 'update_task_plan', arguments: { text: 'second', revision: 1 } },
  ];
  const batch = calls.map((params, id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params }));
  const body = Buffer.from(JSON.stringify(batch)).toString('base64');
  const request = { id: randomUUID(), method: 'POST', path: '/mcp', body };
  const headers = [...bearing(relayed.token), { name: 'Host', value: '127.0.0.1' }];
  const copy = { ...request, headers };
  const client = await speakAsLauncher(t);
  const hold = await holdChanges(t, task);

  client.send({ relayed_requests: [copy, copy] });
  await hold.waitForChange();
  hold.release();

  await waitFor('both responses', () => {
    client.send({ hellos: [{ service: 'launcher' }] });
    return client.received('relayed_responses').length === 2;
  });
  for (const response of client.received('relayed_responses')) {
    const text = Buffer.from(response.body, 'base64').toString();
    assert.equal(response.status, 200, text);
    const replies = JSON.parse(text);
    const refusals = replies.filter(({ result }) => !result.structuredContent);
    assert.deepEqual([replies.length, refusals], [2, []]);
  }
  const { text, revision } = await api.get(`/tasks/${task.id}/plan`);
  assert.deepEqual({ text, revision }, { text: 'second', revision: 2 });
});

test("an agent's call waits for a gateway that restarts", async () => {
  const { task, relayed } = await launchWaiting();
  const [gateway] = stack.services('gateway');
  await stack.end(gateway);

  const planned = new Mcp(relayed).call('create_task_plan', { text: 'patient' });
  await stack.add('gateway', gateway.settings);

  await planned;
  assert.equal((await api.get(`/tasks/${task.id}/plan`)).text, 'patient');
});

for (const service of ['gateway', 'workflow-engine']) {
  test(`a change that its ${service} dies with is made once, and answered`, async (t) => {
    const { task, relayed } = await launchWaiting();
    const [replica] = stack.services(service);
    const hold = await holdChanges(t, task);
    // A second first plan would be refused.
    const planned = new Mcp(relayed).call('create_task_plan', { text: 'once' });
    planned.catch(() => {});
    await hold.waitForChange();

    await stack.end(replica, 'SIGKILL');
    hold.release();
    await stack.add(service, replica.settings);

    assert.equal((await planned).revision, 1);
  });
}

test("an agent's call sits out a restart of the database", async () => {
  const { relayed } = await launchWaiting();
  const [gateway] = stack.services('gateway');
  const refused = async () => {
    const { text } = await api.fetch('GET', '/metrics');
    return /slipway_http_requests_total\{.*"mcp".*"503"/.test(text);
  };
  await stack.stopDatabase();

  const planned = new Mcp(relayed).call('create_task_plan', { text: 'stored' });
  planned.catch(() => {});
  await waitFor('the gateway to refuse it', refused, { explain: () => gateway.output });
  await stack.startDatabase();

  assert.equal((await planned).text, 'stored');
});
