// Queues as an operator sees them: in the API, in /metrics and in `slipway top`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  Program,
  Repository,
  SERVICES,
  assertProblem,
  childrenOf,
  program,
  temporaryFolder,
  useStack,
  waitFor,
} from '../support/index.js';
import {
  holdLock,
  scrape,
  startExtraReplica,
  startExtraReplicas,
  stopExtraReplicas,
  waitForSample,
} from '../support/monitoring.js';
import { Receiver } from '../support/receiver.js';
import { matches } from '../support/wait.js';
import { addWorkflow } from '../support/workflows.js';

const stack = await useStack({ settings: { launcher_slots: 4 } });
const { api } = stack;
const oncall = await api.asRole('oncall');
const instantAgent = await stack.addInstantAgent();

const times = (count, action) => Promise.all(Array.from({ length: count }, action));
const atLeast = (least) => (value) => value >= least;
const top = async () => (await stack.cli(['top', '--once'])).output;

function waitForQueue(place, pattern) {
  const find = async () => (await api.get('/ops/queues')).queues.find((one) => matches(one, place));
  const probe = async () => {
    const queue = await find();
    return matches(queue, pattern) && queue;
  };
  return waitFor(`the queue ${place.queue}`, probe, { explain: find });
}

function waitForTop(pattern) {
  return waitFor(`top to show ${pattern}`, async () => pattern.test(await top()), { explain: top });
}

/** `place` has the queue's service, instance and name. It holds `depth` items or more. */
async function assertRises(place, depth) {
  const first = await waitForQueue(place, { depth: atLeast(depth) });
  await waitForQueue(place, { oldest_age_ms: (age) => age > first.oldest_age_ms && age >= 1000 });
  await waitForSample(api, { ...place, name: 'slipway_queue_depth', value: atLeast(depth) });
  const age = { ...place, name: 'slipway_queue_oldest_age_seconds', value: atLeast(1) };
  await waitForSample(api, age);
  await waitForTop(new RegExp(`^  ${place.queue} .* (ok|backed up) +[1-9].* [\\d.]+ s\\b`, 'm'));
}

async function assertDrains(place) {
  await waitForQueue(place, { depth: 0, oldest_age_ms: 0, left: atLeast(1), status: 'ok' });
  await waitForSample(api, { ...place, name: 'slipway_queue_depth', value: 0 });
  await waitForSample(api, { ...place, name: 'slipway_queue_oldest_age_seconds', value: 0 });
  await waitForTop(new RegExp(`^  ${place.queue} .* ok +0\\b`, 'm'));
}

test("a gateway's commands back up while the engine is frozen", async (t) => {
  const place = { service: 'gateway', instance: '1', queue: 'commands' };
  stack.signal('workflow-engine', 'SIGSTOP');
  t.after(() => stack.signal('workflow-engine', 'SIGCONT'));
  const created = times(3, () => api.post('/tasks', { title: 'Held up' }));

  await assertRises(place, 3);
  await waitForTop(
    /^BACKED UP: commands of gateway 1 holds 3, the oldest since .*workflow engine/m,
  );
  assert.equal((await api.get('/ops/queues')).queues[0].status, 'backed_up');

  stack.signal('workflow-engine', 'SIGCONT');
  await created;
  await assertDrains(place);
});

test("an engine's inbox backs up while the database holds its writes", async (t) => {
  const place = { service: 'workflow-engine', instance: '1', queue: 'inbox' };
  const unlock = await holdLock(t, stack, 'LOCK tasks');
  const created = times(3, () => api.post('/tasks', { title: 'Held up' }));

  await assertRises(place, 3);
  await waitForQueue({ ...place, queue: 'database' }, { oldest_age_ms: atLeast(1000) });

  await waitForQueue({ queue: 'launcher_slot' }, { status: 'stale' });
  await waitForQueue(place, { status: 'backed_up' });

  unlock();
  await created;
  await assertDrains(place);
});

test("a launcher's queues back up, and stay in view as stale when it freezes", async (t) => {
  const starting = { service: 'launcher', instance: '1', queue: 'starting_agents' };
  const checkouts = { ...starting, queue: 'checkouts' };
  const gate = path.join(temporaryFolder('gate'), 'open');
  const setup_command = `until [ -e ${gate} ]; do sleep 0.05; done`;
  const repository = await stack.addRepository(Repository.origin().url, { setup_command });
  const profile = { idle_timeout_s: 0 };
  const slowAgent = await stack.addAgent({ on: { 'session/new': '@wait' }, profile });
  await times(2, () => stack.launch(slowAgent, 'hello'));
  await stack.launch(instantAgent, 'hello', { repositories: [{ repository_id: repository.id }] });

  await Promise.all([assertRises(starting, 2), assertRises(checkouts, 1)]);
  await waitForSample(api, { name: 'slipway_launcher_slots_used', value: 3 });
  await waitForTop(/3 of 4 slots in use[^]*^ {2}1 +live +3\/4/m);

  stack.signal('launcher', 'SIGSTOP');
  t.after(() => stack.signal('launcher', 'SIGCONT'));
  await waitForQueue(starting, { status: 'stale', depth: 2, oldest_age_ms: atLeast(5000) });
  await waitForSample(api, { name: 'slipway_replica_stale', service: 'launcher', value: 1 });
  await waitForSample(api, { ...starting, name: 'slipway_queue_depth', value: 2 });
  const depths = (await scrape(api)).filter(({ name }) => name === 'slipway_queue_depth');
  assert.ok(!depths.some(({ queue }) => queue === 'reports'), 'unknown is not empty');
  await waitForTop(/^STALE: launcher 1 has not reported[^]*^ {2}reports +launcher\/1 +stale +\?/m);

  stack.signal('launcher', 'SIGCONT');
  slowAgent.release();
  fs.writeFileSync(gate, '');
  await Promise.all([assertDrains(starting), assertDrains(checkouts)]);
});

test('the projection backlog grows while the projector is frozen', async (t) => {
  const place = { service: 'error-projector', instance: 'shared', queue: 'projection_backlog' };
  const body = { name: 'missing', command: ['/no/such/agent'] };
  const missingAgent = await api.post('/agent-profiles', body);
  stack.signal('error-projector', 'SIGSTOP');
  t.after(() => stack.signal('error-projector', 'SIGCONT'));
  await times(3, () => stack.launch(missingAgent, 'hello'));

  await assertRises(place, 3);
  assert.equal((await api.get('/tasks?queue=projection_backlog')).total, 3);

  stack.signal('error-projector', 'SIGCONT');
  await assertDrains(place);
  const failures = { name: 'slipway_failures_total', cause: 'command_not_found', value: 3 };
  await waitForSample(api, failures);
  await waitForSample(api, { name: 'slipway_projection_lag_seconds_sum', value: atLeast(3) });
  const id = (await api.get('/ops/incidents')).incidents[0].id.slice(-8);
  await waitForTop(new RegExp(`^ {2}${id} +command_not_found +missing +3 `, 'm'));
  assert.match(await top(), new RegExp(`^FAILED: 3 since .*"missing".* incident show ${id}`, 'm'));
});

test('a queue of tasks leads to them, in every workspace for those who reach all', async (t) => {
  const place = { service: 'workflow-engine', instance: 'shared', queue: 'paused' };
  await api.post('/workspaces', { name: 'other' });
  const command = instantAgent.command;
  const otherAgent = await api.post('/agent-profiles', {
    workspace_id: 'other',
    name: 'a',
    command,
  });
  await api.post('/ops/pause', { reason: 'for a while' });
  t.after(() => api.post('/ops/resume'));
  const here = await stack.launch(instantAgent, 'Waits here');
  const there = await stack.launch(otherAgent, 'Waits there', { workspace_id: 'other' });
  await waitForQueue(place, { depth: 2, entered: 2, has_tasks: true, shared: true });

  const listed = async (client, query) =>
    (await client.get(`/tasks?${query}`)).tasks.map(({ id }) => id);
  assert.deepEqual(await listed(oncall, 'queue=paused'), [there.id, here.id]);
  assert.deepEqual(await listed(api, 'queue=paused&workspace_id=other'), [there.id]);
  assert.deepEqual(await listed(await api.asRole('viewer'), 'queue=paused'), [here.id]);
  const { queues } = await api.get('/ops/queues');
  for (const { queue } of queues.filter((one) => one.has_tasks && one.queue !== 'paused')) {
    assert.deepEqual(await listed(api, `queue=${queue}`), [], queue);
  }
  assert.equal((await stack.cliJson(['task', 'list', '--queue', 'paused'])).total, 2);
  const refusal = { status: 400, field: 'queue', detail: /launcher_slot, wip_slot/ };
  assertProblem(await api.request('GET', '/tasks?queue=inbox'), refusal);

  await waitForQueue(place, { oldest_age_ms: atLeast(1000) });
  const shell = `stty cols 60 rows 20; exec ${program('slipway')} top`;
  const env = { ...stack.env, TERM: 'xterm', NO_COLOR: '1' };
  const terminal = new Program('script', ['-qec', shell, '/dev/null'], { env, cwd: stack.home });
  await terminal.waitForOutput(/PAUSED: all, by operator .*for a while[^]*> paused +ok +2 /);
  terminal.write('\r');
  await terminal.waitForOutput(/Tasks in paused: 2\.[^]*Waits there[^]*Waits here/);
  terminal.write('\r');
  await terminal.waitForOutput(new RegExp(`Launches of task ${there.id}[^]*under way[^]* queue `));
  terminal.write('\x7fj\r');
  await terminal.waitForOutput(new RegExp(`Launches of task ${here.id}`));
  terminal.write('q');
  assert.equal((await terminal.finished()).status, 0);
  assert.ok(terminal.output.includes('\x1b[?1049l'), 'top must give the screen back');
});

test('each other reason to wait has a queue that fills and drains', async () => {
  const receiver = await Receiver.start(Receiver.status(500));
  const events = ['permission.requested'];
  const webhook = await api.post('/webhooks', { name: 'down', url: receiver.url, events });
  const asking = await stack.addAgent({ profile: { idle_timeout_s: 0 } });
  const workflow = await addWorkflow(api, { Narrow: { wip_limit: 1 } });
  await workflow.addTask('Narrow', { title: 'Holds the step' });
  const { id: workspace_id } = await api.post('/workspaces', { name: 'small', max_live_agents: 1 });
  const { command, env } = asking;
  const limited = await api.post('/agent-profiles', { workspace_id, name: 'a', command, env });
  const picky = await api.post('/agent-profiles', { name: 'picky', command, labels: ['gpu'] });
  const permission = await stack.launch(limited, '@ask May I', { workspace_id });
  await api.waitForTask(permission.id, { waiting_for: 'permission' });
  const waiting = {
    wip_slot: await workflow.addTask('Narrow', { title: 'Waits for the step' }),
    workspace_limit: await stack.launch(limited, 'hello', { workspace_id }),
    launcher_labels: await stack.launch(picky, 'hello'),
    permission,
  };
  const places = [...Object.keys(waiting), 'webhooks'].map((queue) => ({ queue }));

  await Promise.all(places.map((place) => assertRises(place, 1)));
  for (const place of places) {
    await waitForQueue(place, { depth: 1, entered: atLeast(1) });
  }
  for (const [queue, task] of Object.entries(waiting)) {
    const { tasks } = await api.get(`/tasks?queue=${queue}`);
    assert.deepEqual(
      tasks.map(({ id }) => id),
      [task.id],
      queue,
    );
    await api.post(`/tasks/${task.id}/archive`);
  }
  receiver.answer = Receiver.status(204);
  await api.post(`/webhooks/${webhook.id}/resend`);

  await Promise.all(places.map(assertDrains));
  await waitForSample(api, {
    name: 'slipway_webhook_attempts_total',
    outcome: 'abandoned',
    value: 0,
  });
});

test("a launcher's reports back up while the engine cannot commit them", async (t) => {
  const place = { service: 'launcher', instance: '1', queue: 'reports' };
  const agent = await stack.addAgent({ profile: { idle_timeout_s: 0 } });
  await stack.launch(agent, '@wait\n@say done');
  await agent.waitFor({ event: 'waiting' });
  const unlock = await holdLock(t, stack, 'LOCK transcript');
  agent.release();

  await assertRises(place, 1);

  unlock();
  await assertDrains(place);
});

test("a draining launcher's free slots do not count in top", async (t) => {
  await api.post('/ops/launchers/1/drain');
  t.after(() => api.post('/ops/launchers/1/undrain'));

  await waitForTop(/ 0 of 0 slots in use/);
});

test('monitoring needs the operator or an oncall token', async () => {
  const admin = await api.asRole('admin');
  const revoked = await api.post('/tokens', { name: 'revoked', role: 'oncall' });
  await api.delete(`/tokens/${revoked.id}`);

  for (const route of ['/metrics', '/api/v1/ops/queues']) {
    assert.equal((await oncall.fetch('GET', route)).status, 200);
    assertProblem(await admin.fetch('GET', route), { status: 403 });
    assertProblem(await api.as().fetch('GET', route), { status: 401 });
    assertProblem(await api.as(revoked.token).fetch('GET', route), { status: 401 });
  }
  const refused = await stack.cli(['top'], {
    env: { SLIPWAY_URL: stack.url, SLIPWAY_TOKEN: admin.token },
  });
  assert.equal(refused.status, 1);
  assert.match(refused.stderr, /oncall/);
});

test('a replica with a port of its own is scraped there, and leaves no trace when it stops', async () => {
  const replicas = await startExtraReplicas(stack);
  const extras = async () =>
    (await api.get('/ops/queues')).replicas.filter(({ instance }) => instance === 'extra');
  await waitFor('their reports', async () => (await extras()).length === SERVICES.length);

  const relayed = (await scrape(api)).filter(({ replica }) => replica === 'extra');
  for (const { service, port } of replicas) {
    assert.equal((await port.fetch('GET', '/healthz')).status, 200);
    assert.equal((await port.fetch('GET', '/api/v1/tasks')).status, 404);
    await waitForSample(port, {
      name: 'process_open_fds',
      service,
      replica: 'extra',
      value: atLeast(3),
    });
    assert.ok(relayed.some((one) => one.service === service && one.name === 'slipway_queue_depth'));
  }
  assert.ok(!relayed.some(({ name }) => name === 'process_open_fds'));
  const { queues } = await stack.cliJson(['top']);
  assert.equal(queues.filter(({ queue }) => queue === 'launcher_slot').length, 1);
  assert.equal(queues.filter(({ queue }) => queue === 'inbox').length, 2);

  await stopExtraReplicas(replicas);
  await waitFor('their reports to go', async () => (await extras()).length === 0, {
    explain: extras,
  });
});

test('a replica that cannot work is healthy but not ready, and says what it waits for', async () => {
  const nowhere = temporaryFolder('nowhere');
  for (const service of SERVICES) {
    const isLauncher = service === 'launcher';
    const { port, stop } = await startExtraReplica(stack, service, {
      'bus-dir': nowhere,
      ...(!isLauncher && { 'database-url': `host=${nowhere}` }),
    });
    const readiness = await port.fetch('GET', '/readyz');
    assert.equal(readiness.status, 503);
    assert.match(readiness.text, isLauncher ? /waiting for a lease/ : /waiting for the database/);
    assert.equal((await port.fetch('GET', '/healthz')).status, 200);
    await waitForSample(port, { name: 'slipway_build_info', service, value: 1 });
    await stop();
  }
});

test('with the database frozen, top says so and oncall can still scrape', async () => {
  const server = childrenOf(stack.up.pid).find(({ name }) => name === 'postgres');
  process.kill(server.pid, 'SIGSTOP');
  const pids = [server.pid, ...childrenOf(server.pid).map(({ pid }) => pid)];
  const thaw = () => pids.forEach((pid) => process.kill(pid, 'SIGCONT'));
  try {
    pids.forEach((pid) => process.kill(pid, 'SIGSTOP'));

    await waitForSample(api, { name: 'slipway_database_up', value: 0 });
    await waitForSample(oncall, { name: 'slipway_queue_depth', service: 'gateway' });
    const depths = (await scrape(api)).filter(({ name }) => name === 'slipway_queue_depth');
    assert.deepEqual(
      depths.filter(({ service, value }) => service !== 'gateway' && !value),
      [],
    );
    const { queues, database_reachable } = await oncall.get('/ops/queues');
    assert.equal(database_reachable, false);
    const others = queues.filter(({ service }) => service !== 'gateway');
    assert.deepEqual([...new Set(others.map(({ status }) => status))], ['stale']);
    await waitForTop(/^DATABASE DOWN: gateway 1 cannot reach PostgreSQL/m);
  } finally {
    thaw();
  }
  await waitForSample(api, { name: 'slipway_database_up', value: 1 });
});
