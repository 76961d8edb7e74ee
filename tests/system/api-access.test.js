import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertProblem, useStack, waitFor } from '../support/index.js';

const stack = await useStack({ replicas: 2 });
const { api } = stack;
const other = await api.post('/workspaces', { name: 'other' });
const task = await api.post('/tasks', { title: 'ours' });
const repository = await stack.addRepository('https://git.invalid/ours.git');
const agent = await stack.addAgent({ profile: { env: { API_KEY: 'hush-hush' } } });

async function statusOf(client, method, path, body) {
  return (await client.request(method, path, body)).status;
}

test('only health, readiness, the description and the front page need no token', async () => {
  const nobody = api.as(undefined);
  for (const path of ['/', '/healthz', '/readyz', '/openapi.json']) {
    assert.equal((await nobody.fetch('GET', path)).status, 200, path);
  }
  const reply = await nobody.request('GET', '/tasks');

  assertProblem(reply, { status: 401, code: 'missing_token' });
  assert.equal(reply.headers['www-authenticate'], 'Bearer');
  assertProblem(await api.as(`${stack.token}x`).request('GET', '/events'), {
    status: 401,
    code: 'invalid_token',
  });
});

test('a wrong role is refused, with only those that a token can have as choices', async () => {
  for (const role of ['boss', 'operator', 'agent']) {
    const reply = await api.request('POST', '/tokens', { name: 'wrong', role });
    const detail = '"role" takes one of viewer, member, admin, oncall';
    assertProblem(reply, { status: 400, field: 'role', detail });
  }
});

test('each role may do its own work and no more', async () => {
  const attempts = [
    ['GET', `/tasks/${task.id}`],
    ['POST', '/tasks', { title: 'new' }],
    ['POST', '/tokens', { name: 'new', role: 'viewer' }],
    ['POST', '/tokens', { name: 'new', role: 'oncall' }],
    ['PATCH', `/repositories/${repository.id}`, { setup_command: 'true' }],
    ['PATCH', `/agent-profiles/${agent.id}`, { command: ['true'] }],
    ['POST', '/workspaces', { name: 'new' }],
  ];
  for (const [role, expected] of Object.entries({
    viewer: [200, 403, 403, 403, 403, 403, 403],
    oncall: [200, 403, 403, 403, 403, 403, 403],
    member: [200, 201, 403, 403, 403, 403, 403],
    admin: [200, 201, 201, 403, 403, 403, 403],
  })) {
    const client = await api.asRole(role);
    const seen = await Promise.all(attempts.map((attempt) => statusOf(client, ...attempt)));
    assert.deepEqual(seen, expected, role);
  }
});

test("another workspace's objects do not exist", async () => {
  const stranger = await api.asRole('admin', 'other');
  const [workflow] = (await api.get('/workflows')).workflows;
  const token = await api.post('/tokens', { name: 'ours', role: 'viewer' });

  for (const attempt of [
    ...['', '/messages', '/history'].map((part) => ['GET', `/tasks/${task.id}${part}`]),
    ...['/archive', '/bundle'].map((part) => ['POST', `/tasks/${task.id}${part}`]),
    ['POST', '/tasks', { title: 'planted', workspace_id: 'default' }],
    ['GET', `/events?task_id=${task.id}`],
    ['GET', '/events?workspace_id=default'],
    ['GET', '/tasks?workspace_id=default'],
    ['GET', `/tasks?workflow_id=${workflow.id}`],
    ['GET', `/tasks?workflow_step_id=${task.workflow_step_id}`],
    ['GET', `/workflows/${workflow.id}`],
    ['GET', `/repositories/${repository.id}`],
    ['GET', `/repositories/${repository.name}`],
    ['GET', `/agent-profiles/${agent.id}`],
    ['GET', '/workspaces/default'],
    ['GET', `/tokens/${token.id}`],
    ['DELETE', `/tokens/${token.id}`],
  ]) {
    assert.equal(await statusOf(stranger, ...attempt), 404, attempt.join(' '));
  }
  assert.deepEqual(await stranger.get('/tasks'), {
    tasks: [],
    total: 0,
    total_is_lower_bound: false,
  });
  assert.deepEqual((await stranger.get('/repositories')).repositories, []);
  assert.deepEqual((await stranger.get('/workspaces')).workspaces, [other]);
});

test('an oncall token reads every workspace', async () => {
  const oncall = await api.asRole('oncall');
  const theirs = await api.post('/tasks', { title: 'theirs', workspace_id: 'other' });

  assert.deepEqual(await oncall.get(`/tasks/${theirs.id}`), theirs);
  assert.deepEqual((await oncall.get('/tasks?workspace_id=other')).tasks, [theirs]);
});

test("a token's secret and a profile's variables are never shown again", async () => {
  const token = await api.post('/tokens', { name: 'once', role: 'viewer' });
  const replies = await Promise.all(
    ['/tokens', `/tokens/${token.id}`, '/agent-profiles', `/agent-profiles/${agent.name}`].map(
      (path) => api.get(path),
    ),
  );

  assert.match(token.token, /^slipway_[0-9a-f]{64}$/);
  assert.doesNotMatch(JSON.stringify([replies, agent.profile]), /slipway_[0-9a-f]|hush-hush/);
  assert.ok(replies[3].env_names.includes('API_KEY'));
});

test('a revoked token stops working on every gateway, and its streams end', async () => {
  const token = await api.post('/tokens', { name: 'brief', role: 'viewer' });
  const [near, far] = stack.gateways.map((gateway) => gateway.as(token.token));
  const stream = await far.events({ task_id: task.id });
  await near.get('/tasks');

  await api.delete(`/tokens/${token.id}`);

  assert.equal(await statusOf(near, 'GET', '/tasks'), 401);
  await waitFor('the stream to end', () => stream.ended);
  assert.equal(await statusOf(far, 'GET', '/tasks'), 401);
});

test('a revocation takes effect even if no gateway hears of it', async () => {
  const token = await api.post('/tokens', { name: 'quiet', role: 'viewer' });
  const client = api.as(token.token);
  const stream = await client.events();

  await stack.sql("DELETE FROM tokens WHERE id = :'id'", { id: token.id });

  await waitFor('a refusal', async () => (await statusOf(client, 'GET', '/tasks')) === 401);
  await waitFor('the stream to end', () => stream.ended);
});
