import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Webhook } from 'standardwebhooks';

import { Receiver, assertProblem, uniqueName, useStack, waitFor } from '../support/index.js';
import { matches } from '../support/wait.js';

const settings = { webhook_timeout_s: 2, webhook_retries_s: '1,1' };
const stack = await useStack({ replicas: 2, settings });
const { api } = stack;

const verify = (secret, { text, headers }) => new Webhook(secret).verify(text, headers);
const deliveries = (hook) => api.list(`/webhooks/${hook.id}/deliveries?limit=5`, 'deliveries');

async function addWebhook(t, answer, fields = {}) {
  const receiver = await Receiver.start(answer);
  const hook = await api.post('/webhooks', {
    name: uniqueName('hook'),
    url: receiver.url,
    ...fields,
  });
  t.after(() => api.request('DELETE', `/webhooks/${hook.id}`));
  return { receiver, hook };
}

async function completeTask(fields = {}) {
  const task = await api.post('/tasks', { title: 'Small', ...fields });
  return api.post(`/tasks/${task.id}/move`, { workflow_step_id: 'Done' });
}

function waitForDelivery(hook, pattern) {
  const probe = async () => (await deliveries(hook)).find((one) => matches(one, pattern));
  return waitFor('a delivery', probe, { explain: () => deliveries(hook) });
}

test("a task's life is told in signed events that hold none of its text", async (t) => {
  const { receiver, hook } = await addWebhook(t);
  const agent = await stack.addAgent({
    on: { start: '@exit 1' },
    profile: { env: { KEY: 'hushhush' } },
  });
  const { id } = await stack.launch(agent, 'hushhush\n@ask hushhush', { external_id: 'T-1' });

  const { failure } = (await receiver.waitFor({ type: 'task.failed' })).body.data;
  agent.configure({});
  await api.post(`/tasks/${id}/recover`, { action: 'retry_launch', error_stamp: failure.stamp });
  const { message_id } = (await receiver.waitFor({ type: 'permission.requested' })).body.data;
  await api.post(`/tasks/${id}/permission`, { message_id, option_id: 'yes' });
  await receiver.waitFor({ type: 'task.recovered', data: { failure: { id: failure.id } } });
  await receiver.waitFor({ type: 'turn.ended', data: { stop_reason: 'end_turn' } });
  await api.post(`/tasks/${id}/move`, { workflow_step_id: 'Done' });
  await receiver.waitFor({ type: 'task.completed', data: { workflow_step_name: 'Done' } });

  assert.deepEqual([failure.cause, failure.resource], ['agent_exited', agent.name]);
  assert.equal((await deliveries(hook)).length, 5);
  for (const request of receiver.requests) {
    const { data } = verify(hook.secret, request);
    assert.deepEqual([data.task_id, data.external_id, data.workspace_name], [id, 'T-1', 'default']);
    assert.doesNotMatch(request.text, /hushhush/);
    assert.throws(() => verify(hook.secret, { ...request, text: `${request.text} ` }));
  }
  assert.ok(!stack.logs().includes(hook.secret) && !stack.logs().includes(receiver.url));
});

test("filters choose events and workspaces, and a storm's tasks send nothing", async (t) => {
  const team = await api.post('/workspaces', { name: 'team' });
  const storm = await api.post('/workspaces', { name: 'gale', storm: true });
  const all = await addWebhook(t);
  const ofTeam = await addWebhook(t, undefined, { workspace_ids: ['team'] });
  const failures = await addWebhook(t, undefined, { events: ['task.failed'] });
  const disabled = await addWebhook(t, undefined, { disabled: true });

  const here = await completeTask();
  const there = await completeTask({ workspace_id: team.id });
  await completeTask({ workspace_id: storm.id });

  const told = async ({ hook }) => (await deliveries(hook)).map(({ data }) => data.task_id);
  assert.deepEqual(await told(all), [there.id, here.id]);
  assert.deepEqual(await told(ofTeam), [there.id]);
  assert.deepEqual([await told(failures), await told(disabled)], [[], []]);
});

test('a failing delivery backs off, is abandoned, and can be sent again', async (t) => {
  const { receiver, hook } = await addWebhook(t, Receiver.status(500));
  await completeTask();
  const { id } = await waitForDelivery(hook, {
    status: 'abandoned',
    attempts: 3,
    last_error: 'HTTP 500',
  });
  const listed = await stack.cli(['webhook', 'deliveries', hook.name, '--status', 'abandoned']);
  assert.match(listed.stdout, /task\.completed.* abandoned +3 +HTTP 500/);

  receiver.answer = Receiver.status(200);
  assert.deepEqual(await stack.cliJson(['webhook', 'resend', hook.name]), { resent_count: 1 });
  await waitForDelivery(hook, { status: 'delivered', attempts: 4, last_error: undefined });
  assert.deepEqual(await api.post(`/webhooks/${hook.id}/resend`), { resent_count: 0 });
  await api.post(`/webhooks/${hook.id}/resend`, { delivery_id: id });
  await waitForDelivery(hook, { status: 'delivered', attempts: 5 });

  const [first, second] = receiver.requests;
  assert.ok(second.time - first.time >= 1000);
  assert.ok(second.headers['webhook-timestamp'] > first.headers['webhook-timestamp']);
  assert.ok(receiver.requests.every((one) => one.id === id && one.text === first.text));
});

test('an endpoint that hangs has few connections, and delays no other', async (t) => {
  const hung = await addWebhook(t, Receiver.hang);
  const sound = await addWebhook(t);
  const mostOpen = 2 * 8;
  let peak = 0;
  hung.receiver.answer = () => {
    peak = Math.max(peak, hung.receiver.requests.filter(({ open }) => open).length);
  };

  await Promise.all(Array.from({ length: 100 }, () => completeTask()));
  await sound.receiver.waitFor({ type: 'task.completed' }, 100);

  assert.ok(hung.receiver.requests.length < 100);
  await waitForDelivery(hung.hook, { status: 'pending', last_error: 'no reply within 2 s' });
  const isShown = async () =>
    (await api.get('/ops/queues')).queues.some(
      ({ queue, depth }) => queue === 'webhooks' && depth === 100,
    );
  await waitFor('the queue to show what is pending', isShown);
  assert.match(
    (await api.fetch('GET', '/metrics')).text,
    /slipway_queue_depth\{.*"webhooks".*\} 100$/m,
  );
  assert.ok(peak > 1 && peak <= mostOpen, `${peak} at once`);
  assert.equal(new Set(sound.receiver.requests.map(({ id }) => id)).size, 100);
  assert.equal(sound.receiver.requests.length, 100);
});

test("a dead projector's delivery is taken over once its claim has run out", async (t) => {
  const { receiver, hook } = await addWebhook(t, Receiver.hang);
  await completeTask();
  const first = await receiver.waitFor({});
  const [claim] = await stack.rows("SELECT * FROM webhook_deliveries WHERE id = :'id'", {
    id: first.id,
  });
  receiver.answer = Receiver.status(200);

  for (const replica of [1, 0]) {
    stack.signal('error-projector', 'SIGKILL', replica);
  }

  await waitForDelivery(hook, { id: first.id, status: 'delivered', attempts: 2 });
  assert.equal(receiver.requests.length, 2);
  assert.ok(receiver.requests[1].time >= Date.parse(claim.claimed_until));
  await stack.waitUntilReady();
});

test('a secret is shown once, and the old one signs too until the overlap ends', async (t) => {
  const { receiver, hook } = await addWebhook(t);
  const sendTest = async () => {
    const { id } = await stack.cliJson(['webhook', 'test', hook.name]);
    return receiver.requests.find((request) => request.id === id);
  };

  const second = (await stack.cli(['webhook', 'rotate', hook.name])).stdout.trim();
  const overlapping = await sendTest();
  const third = await stack.cliJson(['webhook', 'rotate', hook.name, '--overlap-s', '0']);
  const alone = await sendTest();

  assert.equal(verify(hook.secret, overlapping).type, 'webhook.test');
  verify(second, overlapping);
  verify(third.secret, alone);
  assert.throws(() => verify(second, alone));
  await api.post(`/webhooks/${hook.id}/rotate-secret`);
  const path = `/webhooks/${hook.name}`;
  const later = [
    await api.get(path),
    await api.get('/webhooks'),
    await api.patch(path, { events: [] }),
  ];
  assert.doesNotMatch(JSON.stringify(later), /whsec_/);
});

test('a redirect is not followed, and an endless reply is not read', async (t) => {
  const elsewhere = await Receiver.start();
  const { receiver, hook } = await addWebhook(t, Receiver.status(307, { location: elsewhere.url }));

  const redirected = await stack.cli(['webhook', 'test', hook.name]);
  receiver.answer = (response) => response.writeHead(200).write('and so on');
  const endless = await stack.cli(['webhook', 'test', hook.name]);

  assert.equal(redirected.status, 1);
  assert.match(redirected.stderr, /HTTP 307; redirects are not followed/);
  assert.deepEqual(elsewhere.requests, []);
  assert.equal(endless.status, 0, endless.output);
});

test('410 disables a webhook, which can be tested and enabled again', async (t) => {
  const { receiver, hook } = await addWebhook(t, Receiver.status(410));
  await completeTask();
  await waitForDelivery(hook, { status: 'abandoned', attempts: 1 });
  await completeTask();

  assert.equal((await api.get(`/webhooks/${hook.id}`)).disabled, true);
  assert.equal((await deliveries(hook)).length, 1);
  receiver.answer = Receiver.status(200);
  assert.equal((await stack.cliJson(['webhook', 'test', hook.name])).status, 'delivered');
  await stack.cliJson(['webhook', 'update', hook.name, '--enable']);
  await receiver.waitFor({ data: { task_id: (await completeTask()).id } });
});

test("old deliveries, and a removed webhook's, are deleted", async (t) => {
  const { hook } = await addWebhook(t);
  const [old, recent] = [await completeTask(), await completeTask()];
  const { id } = await waitForDelivery(hook, { status: 'delivered', data: { task_id: old.id } });
  const age =
    "UPDATE webhook_deliveries SET finished_at = now() - interval '8 days' WHERE id = :'id'";
  await stack.sql(age, { id });

  await stack.kill('error-projector', 'SIGTERM');

  const left = () => stack.rows('SELECT data FROM webhook_deliveries');
  await waitFor('one delivery to be left', async () => (await left()).length === 1);
  assert.equal((await left())[0].data.task_id, recent.id);
});

test('only the operator sets webhooks, and mistakes are named', async (t) => {
  const { hook } = await addWebhook(t);
  const [admin, oncall] = [await api.asRole('admin'), await api.asRole('oncall')];
  const add = (fields, client = api) =>
    client.request('POST', '/webhooks', { name: 'new', url: hook.url, ...fields });

  assertProblem(await add({}, admin), { status: 403 });
  assertProblem(await add({}, oncall), { status: 403 });
  assertProblem(await oncall.request('GET', '/webhooks'), { status: 403 });
  assertProblem(await admin.request('GET', `/webhooks/${hook.id}/deliveries`), { status: 403 });
  assert.deepEqual(await oncall.get(`/webhooks/${hook.name}/deliveries`), { deliveries: [] });
  assertProblem(await add({ name: hook.name }), { status: 409, code: 'name_taken' });
  assertProblem(await add({ url: hook.url.replace('http', 'ftp') }), { status: 400, field: 'url' });
  assertProblem(await add({ events: ['task.exploded'] }), { status: 400, field: 'events[0]' });
  assertProblem(await add({ workspace_ids: ['nowhere'] }), {
    status: 404,
    field: 'workspace_ids[0]',
  });
  assertProblem(await api.request('POST', '/webhooks/nothing/test', {}), { status: 404 });
  const resend = await api.request('POST', `/webhooks/${hook.id}/resend`, { delivery_id: 'none' });
  assertProblem(resend, { status: 404, field: 'delivery_id' });
  assert.equal(
    (await stack.cli(['webhook', 'add', 'new', hook.url, '--workspace', 'team'])).status,
    2,
  );
});
