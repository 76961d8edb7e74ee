import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';

import {
  GitServer,
  Repository,
  assertProblem,
  program,
  run,
  uniqueName,
  useStack,
  waitFor,
} from '../support/index.js';
import { holdLock } from '../support/monitoring.js';
import { matches } from '../support/wait.js';

const LAUNCHES = Number(process.env.SLIPWAY_TEST_INCIDENT_LAUNCHES ?? 20);
const TAKE_PROJECTORS_LOCK = 'SELECT pg_advisory_xact_lock(1936484720, 310)';

const stack = await useStack({ replicas: 2 });
const { api } = stack;

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)));
const incidents = (query = '') => api.list(`/ops/incidents${query}`, 'incidents');
const outcomes = (retry) => api.list(`/ops/incident-retries/${retry.id}/outcomes`, 'outcomes');

function waitForIncident(pattern, query) {
  const probe = async () => (await incidents(query)).find((one) => matches(one, pattern));
  return waitFor('an incident', probe, { explain: () => incidents(query) });
}

function waitForEnd(incident) {
  const hasEnded = async () =>
    (await api.request('GET', `/ops/incidents/${incident.id}`)).status === 404;
  return waitFor('the incident to end', hasEnded, { explain: incidents });
}

function waitForRetry({ id }, pattern) {
  const read = () => api.get(`/ops/incident-retries/${id}`);
  return waitFor('the retry', async () => matches(await read(), pattern), { explain: read });
}

/** Tasks that fail because their profile's program is missing, and a way to repair that. */
async function breakProfile(count, { name = uniqueName('absent'), workspace_id } = {}) {
  const profile = await api.post('/agent-profiles', { name, workspace_id, command: ['absent'] });
  const tasks = await times(count, (i) => stack.launch(profile, `Prompt ${i}`, { workspace_id }));
  const query = `?workspace_id=${profile.workspace_id}`;
  const incident = await waitForIncident({ resource: name, active_count: count }, query);
  async function repair() {
    const agent = await stack.addInstantAgent();
    const { command, env } = agent;
    await api.patch(`/agent-profiles/${profile.id}`, { command, env, idle_timeout_s: 0 });
    return agent;
  }
  return { profile, tasks, incident, repair };
}

test('a broken repository is one incident, and after repair each task runs once', async () => {
  const server = await GitServer.start(Repository.origin(), { failure: 403 });
  const repository = await stack.addRepository(server.url);
  const agent = await stack.addInstantAgent();
  const repositories = [{ repository_id: repository.id }];
  const tasks = await times(LAUNCHES, (i) => stack.launch(agent, `Job ${i}.`, { repositories }));
  const incident = await waitForIncident({ active_count: LAUNCHES });

  assert.deepEqual(await stack.cliJson(['incident', 'list']), { incidents: [incident] });
  assert.equal(incident.category, 'workspace_checkout_failed');
  assert.equal(incident.cause, 'permission_denied');
  assert.deepEqual([incident.resource_kind, incident.resource], ['repository', repository.name]);
  assert.ok(incident.first_occurred_at <= incident.last_occurred_at);
  const listed = await api.list(`/ops/incidents/${incident.id}/tasks?limit=7`, 'tasks');
  assert.deepEqual(listed.map((one) => one.task_id).sort(), tasks.map((one) => one.id).sort());
  const shortId = incident.id.slice(-8);
  const shown = await stack.cli(['incident', 'show', shortId]);
  assert.ok(shown.stdout.includes(incident.message) && shown.stdout.includes(incident.hint));

  server.failure = undefined;
  const { token } = await api.post('/tokens', { name: 'night shift', role: 'oncall' });
  const env = { SLIPWAY_URL: stack.url, SLIPWAY_TOKEN: token };
  const retried = await stack.cli(['incident', 'retry', shortId, '--rate', '50'], { env });

  assert.equal(retried.status, 0, retried.output);
  assert.equal(retried.stdout, `${LAUNCHES} of ${LAUNCHES} recovered.\n`);
  assert.deepEqual(await incidents(), []);
  const prompts = agent.prompts().map(({ text }) => text);
  assert.deepEqual(prompts.sort(), tasks.map((task) => task.description).sort());
  const events = (await api.history(tasks[0].id)).filter(({ kind }) => kind === 'recovery_started');
  assert.deepEqual(
    events.map(({ actor, detail }) => [actor, detail]),
    [['night shift', 'retry_launch']],
  );
  const logged = new RegExp(`task=${tasks[0].id}: recovery_started by "night shift"`);
  await waitFor('the log to say who retried', () => logged.test(stack.logs()));
});

test('a summary that two projectors race to write is logged once', async (t) => {
  const unlock = await holdLock(t, stack, TAKE_PROJECTORS_LOCK);
  const profile = await api.post('/agent-profiles', { name: 'raced', command: ['absent'] });
  const task = await stack.launch(profile, 'Hello');
  const waiters = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted";
  await waitFor('both projectors', async () => (await stack.sql(waiters)) === '2');

  unlock();

  await waitForIncident({ resource: 'raced' });
  const lines = () => stack.logs().match(new RegExp(`task=${task.id}.*: projected`, 'g')) ?? [];
  await waitFor('the line', () => lines().length > 0);
  await waitFor('the slower projector', async () => (await stack.sql(waiters)) === '0');
  const [later] = (await breakProfile(1)).tasks;
  const loggedLater = new RegExp(`task=${later.id}.*: projected`);
  await waitFor('a later line', () => loggedLater.test(stack.logs()));
  assert.equal(lines().length, 1);
});

test("beginning a retry does not need the projectors' lock", async (t) => {
  const { incident } = await breakProfile(3);
  const unlock = await holdLock(t, stack, TAKE_PROJECTORS_LOCK);

  const retry = await api.post(`/ops/incidents/${incident.id}/retry`);

  assert.equal(retry.total_count, 3);
  unlock();
  await waitForRetry(retry, { state: 'sent', failed_again_count: 3 });
});

test('requests that race to retry an incident get the same retry', async () => {
  const { incident } = await breakProfile(20);
  const path = `/ops/incidents/${incident.id}/retry`;

  const retries = await times(8, (i) => stack.gateways[i % 2].post(path, { rate_per_s: 1 }));

  assert.equal(new Set(retries.map(({ id }) => id)).size, 1);
  await api.post(`/ops/incident-retries/${retries[0].id}/cancel`);
  await waitForIncident({ id: incident.id, recovering_count: 0 });
});

test('a retry that fails again is reported, and neither it nor its repeat tries once more', async () => {
  const { incident, tasks } = await breakProfile(2);
  const path = `/ops/incidents/${incident.id}/retry`;
  const first = await api.request('POST', path, { external_id: 'once' });
  await waitForRetry(first.body, { state: 'sent', accepted_count: 2, failed_again_count: 2 });

  const repeat = await stack.gateways[1].request('POST', path, { external_id: 'once' });

  assert.deepEqual([first.status, repeat.status, repeat.body.id], [201, 200, first.body.id]);
  const after = await api.get(`/ops/incidents/${incident.id}`);
  assert.deepEqual(
    [after.active_count, after.recovering_count, after.retry_id],
    [2, 0, first.body.id],
  );
  assert.equal(after.first_occurred_at, incident.first_occurred_at);
  assert.ok(after.last_occurred_at > incident.last_occurred_at);
  const history = await api.history(tasks[0].id);
  assert.equal(history.filter(({ kind }) => kind === 'recovery_started').length, 1);
});

test('a retry keeps its rate through the loss of every gateway and engine', async () => {
  const { incident, tasks, repair } = await breakProfile(6);
  const agent = await repair();
  const path = `/ops/incidents/${incident.id}/retry`;
  const retry = await api.post(path, { rate_per_s: 2 });
  assert.equal((await api.post(path)).id, retry.id);

  for (const { service, pid } of stack.services()) {
    if (service === 'gateway' || service === 'workflow-engine') {
      stack.excuse(pid);
      process.kill(pid, 'SIGKILL');
    }
  }
  await waitFor('six prompts', () => agent.prompts().length >= 6);
  await stack.waitUntilReady();

  await waitForRetry(retry, { state: 'sent', accepted_count: 6, recovered_count: 6 });
  assert.equal(agent.prompts().length, 6);
  const events = (await Promise.all(tasks.map(({ id }) => api.history(id)))).flat();
  const starts = events.filter(({ kind }) => kind === 'recovery_started');
  const lastStart = Math.max(...starts.map((event) => Date.parse(event.created_at)));
  assert.equal(starts.length, 6);
  assert.ok(lastStart - Date.parse(retry.created_at) >= 1999, 'six take three rounds');
});

test('what changes during a retry is stale or skipped, and a cancel ends it', async () => {
  const { incident, repair } = await breakProfile(12);
  await repair();
  const listed = await api.list(`/ops/incidents/${incident.id}/tasks`, 'tasks');
  const retry = await api.post(`/ops/incidents/${incident.id}/retry`, { rate_per_s: 1 });
  const hold = "UPDATE incident_retries SET next_send_at = now() + :'by' WHERE id = :'id'";
  await stack.sql(hold, { id: retry.id, by: '1 hour' });
  const next = (await outcomes(retry)).findLastIndex(({ outcome }) => outcome !== 'pending') + 2;
  const [recovered, archived] = listed.slice(next);
  const recovery = { action: 'retry_launch', error_stamp: recovered.failure.stamp };
  await api.post(`/tasks/${recovered.task_id}/recover`, recovery);
  await api.waitForTask(recovered.task_id, { state: 'waiting' });
  await api.post(`/tasks/${archived.task_id}/archive`);
  await stack.sql(hold, { id: retry.id, by: '0' });
  await waitForRetry(retry, { skipped_count: 1 });

  const report = await stack.cliJson(['incident', 'cancel', retry.id]);

  const of = ({ task_id }) => report.outcomes.find((one) => one.task_id === task_id);
  assert.deepEqual([report.retry.state, report.retry.pending_count], ['cancelled', 0]);
  assert.equal(of(recovered).outcome, 'stale');
  assert.deepEqual([of(archived).outcome, of(archived).reason], ['skipped', 'task_archived']);
  assert.deepEqual([of(listed[11]).outcome, of(listed[11]).reason], ['skipped', 'cancelled']);
});

test('a restore cancels a retry, whose recoveries may have run since the backup', async () => {
  const { incident } = await breakProfile(10);
  const retry = await api.post(`/ops/incidents/${incident.id}/retry`, { rate_per_s: 1 });

  const state = await stack.sql(
    `BEGIN; SELECT FROM notice_restore('test');
     SELECT state FROM incident_retries WHERE id = :'id'; ROLLBACK`,
    { id: retry.id },
  );

  assert.equal(state, 'cancelled');
  await api.post(`/ops/incident-retries/${retry.id}/cancel`);
  await waitForIncident({ id: incident.id, recovering_count: 0 });
});

test('a retry picks no branch, not even the default', async () => {
  const repository = await stack.addRepository(Repository.origin().url);
  const repositories = [{ repository_id: repository.id, base_branch: 'gone' }];
  const task = await stack.launch(await stack.addInstantAgent(), 'Hello', { repositories });
  const incident = await waitForIncident({ category: 'base_branch_missing' });

  const { status, stdout } = await stack.cli(['incident', 'retry', incident.id]);

  assert.equal(status, 1);
  assert.match(stdout, /skipped +someone must choose its base[^]*0 of 1 recovered, 1 skipped/);
  const after = await api.get(`/tasks/${task.id}`);
  assert.deepEqual([after.state, after.repositories[0].base_branch], ['failed', 'gone']);
});

test("a lost launcher's incident names it, and resends prompts only when told to", async () => {
  const agent = await stack.addAgent();
  await stack.launch(agent, '@wait');
  await agent.waitFor({ event: 'waiting' });
  for (const replica of [1, 0]) {
    stack.signal('launcher', 'SIGKILL', replica);
  }
  const incident = await waitForIncident({ cause: 'delivery_uncertain' });
  await stack.waitUntilReady();
  agent.release();
  const path = `/ops/incidents/${incident.id}/retry`;

  const careful = await api.post(path);
  await waitForRetry(careful, { state: 'sent', skipped_count: 1 });

  const names = (await stack.rows('SELECT name FROM launchers')).map(({ name }) => name);
  assert.deepEqual([incident.resource_kind, incident.workspace_id], ['launcher', undefined]);
  assert.ok(names.includes(incident.resource), incident.resource);
  assert.equal((await outcomes(careful))[0].reason, 'delivery_uncertain');
  assert.equal(agent.prompts().length, 1);
  await waitForRetry(await api.post(path, { resend_uncertain: true }), { recovered_count: 1 });
  assert.equal(agent.prompts().length, 2);
});

test('equal names in two workspaces are two incidents', async () => {
  const workspace = await api.post('/workspaces', { name: uniqueName('team') });
  const here = await breakProfile(1, { name: 'twin' });
  const there = await breakProfile(2, { name: 'twin', workspace_id: workspace.id });

  const twins = (await incidents('?limit=1')).filter(({ resource }) => resource === 'twin');

  assert.deepEqual(twins, [there.incident, here.incident]);
  assert.deepEqual(
    twins.map((one) => one.workspace_name),
    [workspace.name, 'default'],
  );
  assert.deepEqual(await incidents(`?workspace_id=${workspace.name}`), [there.incident]);
});

test('archived and deleted tasks drop out, and an incident that returns has its old id', async () => {
  const { incident, tasks } = await breakProfile(2);
  await api.post(`/tasks/${tasks[0].id}/archive`);
  await waitForIncident({ id: incident.id, active_count: 1 });
  await api.delete(`/tasks/${tasks[1].id}`);
  await waitForEnd(incident);

  await api.post(`/tasks/${tasks[0].id}/unarchive`);

  await waitForIncident({ id: incident.id, active_count: 1 });
});

test('a rebuild gives the same incidents', async () => {
  const isIdle = async () => (await stack.sql('SELECT count(*) FROM projection_backlog')) === '0';
  await waitFor('the projectors', isIdle);
  const before = await incidents();
  await stack.sql('UPDATE incidents SET active_count = 999');

  const env = { ...stack.env, SLIPWAY_DATABASE_URL: stack.databaseUrl };
  const rebuilt = await run(program('slipway-error-projector'), ['--rebuild-summaries'], { env });

  assert.equal(rebuilt.status, 0, rebuilt.output);
  assert.ok(before.length > 3);
  assert.deepEqual(await incidents(), before);
});

test("a storm's failures are listed only when its workspace is named", async () => {
  const { incident } = await breakProfile(1, {
    workspace_id: (await api.post('/workspaces', { name: 'gale' })).id,
  });
  await stack.sql("UPDATE workspaces SET storm = true WHERE name = 'gale'");
  const [{ task_id }] = (await api.get(`/ops/incidents/${incident.id}/tasks`)).tasks;
  await api.post(`/tasks/${task_id}/archive`);
  await waitForEnd(incident);
  await api.post(`/tasks/${task_id}/unarchive`);

  await waitForIncident({ id: incident.id, storm: true }, '?workspace_id=gale');

  assert.ok((await incidents()).every(({ id }) => id !== incident.id));
});

test('other roles, unknown names and impossible rates are refused', async () => {
  const [{ id }] = await incidents();
  const admin = await api.asRole('admin');
  const path = `/ops/incidents/${id}/retry`;

  assertProblem(await admin.request('GET', '/ops/incidents'), { status: 403 });
  assertProblem(await admin.request('POST', path, {}), { status: 403 });
  for (const rate_per_s of [0, 1001]) {
    assertProblem(await api.request('POST', path, { rate_per_s }), {
      status: 400,
      field: 'rate_per_s',
    });
  }
  for (const unknown of [randomUUID(), 'nonsense']) {
    assertProblem(await api.request('POST', `/ops/incidents/${unknown}/retry`, {}), {
      status: 404,
    });
    assertProblem(await api.request('GET', `/ops/incidents/${unknown}/tasks`), { status: 404 });
    assertProblem(await api.request('GET', `/ops/incident-retries/${unknown}`), { status: 404 });
  }
  assertProblem(await api.request('GET', '/ops/incidents?workspace_id=nowhere'), { status: 404 });
});
