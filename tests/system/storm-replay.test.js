import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';

import { Repository, assertProblem, useStack, waitFor } from '../support/index.js';
import { startMeddler } from '../support/meddler.js';
import { WORK_AND_REVIEW, assertPassed, linesOf, reportOf, traceOf } from '../support/storms.js';
import { ADVANCES, PASSES_ON, STARTS, addWorkflow, boardOf } from '../support/workflows.js';

const stack = await useStack({ replicas: 2, settings: { launcher_slots: 16 } });
const { api } = stack;

const SECRET = 'zebra';
const ENDLESS = { task: { start: 'now', turns: [{ duration_ms: 600_000 }] } };
const REPLAY = ['storm', 'replay', '-', '--json'];

const replay = async (input, ...flags) =>
  reportOf(await stack.cli([...REPLAY, ...flags], { input }));
const generate = async (...args) => (await stack.cli(['storm', 'generate', ...args])).stdout;
const storms = async () => (await api.list('/workspaces', 'workspaces')).filter((one) => one.storm);

/** What the launchers hold of tasks, clones and storms. */
function launcherFiles() {
  const folder = path.join(stack.dataDir, 'launchers');
  const within = (parent) => (fs.existsSync(parent) ? fs.readdirSync(parent) : []);
  const kinds = [
    ...[...'0123456789abcdef'].map((digit) => `tasks/${digit}`),
    'records',
    'clones',
    'storms',
  ];
  return within(folder).flatMap((one) =>
    kinds.flatMap((kind) => within(path.join(folder, one, kind))),
  );
}

/** Starts a replay, and waits until its first task runs. Gives the program and its workspace. */
async function startEndless(trace) {
  const known = (await storms()).map(({ id }) => id);
  const driver = stack.startCli(REPLAY, { input: trace });
  const isNew = ({ id }) => !known.includes(id);
  const workspace = await waitFor('its workspace', async () => (await storms()).find(isNew));
  const running = () => api.get(`/tasks?workspace_id=${workspace.id}&state=running`);
  await waitFor('its task to run', async () => (await running()).total > 0);
  return { driver, workspace };
}

describe('a generated storm passes', { concurrency: true }, () => {
  const gateways = stack.gateways.flatMap(({ url }) => ['--gateway', url]);
  const shapes = [
    ['burst', 40, 40, gateways],
    ['hot-repository', 6, 6, []],
    ['wip-pileup', 16, 32, []],
    ['duplicates', 12, 24, ['--via', 'mcp', ...gateways]],
  ];
  for (const [shape, tasks, launches, flags] of shapes) {
    test(shape, async () => {
      const report = await replay(await generate(shape, '--tasks', String(tasks)), ...flags);

      assertPassed(report);
      assert.deepEqual([report.outcomes.launches, report.launchers], [launches, 2]);
    });
  }

  test('failure-wave', async () => {
    const trace = await generate('failure-wave', '--tasks', '45');
    const ends = linesOf(trace).flatMap((line) => line.task?.turns[0].end ?? []);
    const failures = ends.filter((end) => end !== 'cancelled').length;
    const report = await replay(trace, '--via', 'mcp', '--speed', '4');

    assertPassed(report);
    assert.ok(failures > 10);
    assert.deepEqual([report.outcomes.failures, report.outcomes.recoveries], [failures, failures]);
    assert.equal(report.outcomes.cancelled_turns, ends.length - failures);
  });
});

test('those replays left nothing, in the database or on the launchers', async () => {
  assert.deepEqual(await storms(), []);
  assert.equal(await stack.sql('SELECT count(*) FROM tasks'), '0');
  assert.deepEqual(launcherFiles(), []);
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  test(`${signal} ends the agents, reports what was seen and cleans up`, async () => {
    const archived = { start: 'now', repository_number: 1, actions: [{ kind: 'archive' }] };
    const lines = [WORK_AND_REVIEW, { repository: { files: 2 } }, ENDLESS, { task: archived }];
    const { driver, workspace } = await startEndless(traceOf(...lines));
    const shelved = () => api.get(`/tasks?workspace_id=${workspace.id}&archived=true`);
    await waitFor('the archive', async () => (await shelved()).total === 1);

    driver.signal(signal);

    const report = reportOf(await driver.finished());
    assert.deepEqual([report.verdict, report.status], ['inconclusive', 130]);
    assert.deepEqual(await storms(), []);
    assert.deepEqual(launcherFiles(), []);
  });
}

test('clean removes a replay that was killed, and spares a live one', async () => {
  const dead = await startEndless(traceOf(WORK_AND_REVIEW, ENDLESS));
  const live = await startEndless(traceOf(WORK_AND_REVIEW, ENDLESS));
  dead.driver.signal('SIGKILL');
  await dead.driver.finished();

  const cleaning = await stack.cliJson(['storm', 'clean', '--watch-s', '3']);

  assert.deepEqual(cleaning, { removed: [dead.workspace.name], live: [live.workspace.name] });
  assert.equal((await api.get(`/tasks?workspace_id=${live.workspace.id}&state=running`)).total, 1);
  const none = await stack.cli(['storm', 'clean', '--workspace', 'default']);
  assert.match(none.stderr, /no replay has a workspace "default"/);
  live.driver.signal('SIGHUP');
  await live.driver.finished();
  assert.deepEqual(launcherFiles(), []);
});

test('no more agents work at once than --slots', async () => {
  const slow = { task: { start: 'now', turns: [{ duration_ms: 200 }] } };
  const limited = { workflow: { steps: [{ wip_limit: 2 }] } };
  const trace = traceOf(WORK_AND_REVIEW, limited, ...Array(6).fill(slow));
  const report = await replay(trace, '--slots', '2');

  assertPassed(report);
  assert.ok(report.duration_s >= 0.6, 'six turns, two at a time, take three rounds');
  assert.match(report.notes.join(), /no overrun of a WIP limit of 2 could show/);
  const queues = report.series.filter(({ chart }) => chart === 'queues');
  assert.ok(queues.some(({ values }) => Math.max(...values) > 0));
  queues.forEach(({ times_s: times }) => assert.deepEqual(times, queues[0].times_s));
  const named = (wanted) => report.series.find(({ name }) => name === wanted);
  const launched = named('launched').times_s.filter((_, i) => named('launched').values[i] > 0);
  assert.deepEqual(named('median').times_s, launched, "a burst's latencies are not at one point");
});

test('a driver that was held up says so, and counts latency from when it was due', async (t) => {
  const trace = traceOf(WORK_AND_REVIEW, { task: {} }, { task: { at_ms: 300, start: 'now' } });
  const { url } = await startMeddler(t, stack.url, ({ body }) => {
    if (body.title === 'task-1') {
      driver.signal('SIGSTOP');
      setTimeout(() => driver.signal('SIGCONT'), 1000);
    }
  });
  const options = { input: trace, env: { SLIPWAY_TOKEN: stack.token, SLIPWAY_URL: url } };
  const driver = stack.startCli(REPLAY, options);

  const report = reportOf(await driver.finished());

  assert.equal(report.driver.fell_behind, true);
  assert.match(report.notes.join(), /The driver fell behind/);
  assert.ok(report.phases.find(({ name }) => name === 'launch').p50_ms >= 700);
});

test('thresholds and a baseline set the exit status', async () => {
  const [baseline, page] = ['baseline.json', 'page.html'].map((name) =>
    path.join(stack.home, name),
  );
  const trace = traceOf(WORK_AND_REVIEW, { task: { start: 'now' } });
  const resaved = `\uFEFF${trace.replaceAll('\n', '\r\n \r\n').replaceAll(':', ': ').trimEnd()}`;
  const first = await replay(trace, '--report', baseline, '--max-p99-ms', '1e6');
  assertPassed(first);
  assertPassed(await replay(resaved, '--baseline', baseline, '--tolerance', '1e6'));

  const saved = JSON.parse(fs.readFileSync(baseline, 'utf8'));
  fs.writeFileSync(baseline, JSON.stringify({ ...saved, launches_per_s: 1e6 }));
  const flags = ['--baseline', baseline, '--max-p50-ms', '0', '--html', page];
  const slower = await stack.cli(['storm', 'replay', '-', ...flags], { input: trace });

  assert.equal(slower.status, 1);
  assert.match(slower.stdout, /launch p50, ms .* at most 0\.0 +missed/);
  assert.match(
    slower.stdout,
    /launches a second, against the baseline .* missed[^]*Verdict: failed/,
  );
  assert.match(fs.readFileSync(page, 'utf8'), /Failed[^]*<svg/);
  const other = await stack.cli([...REPLAY, ...flags], { input: await generate('burst') });
  assert.match(other.stdout, /is of another trace/);
  fs.writeFileSync(baseline, JSON.stringify({ ...saved, faults: { stuck: 1 } }));
  const faulty = await stack.cli([...REPLAY, ...flags], { input: trace });
  assert.match(faulty.stdout, /is of a replay that found faults/);
  const idle = await stack.cli([...REPLAY, '--tolerance', '5'], { input: trace });
  assert.match(idle.stdout, /--tolerance needs --baseline/);
});

test("replaying and cleaning need the operator's token", async () => {
  const { token } = await api.asRole('admin');
  const options = { input: traceOf(WORK_AND_REVIEW, ENDLESS), env: { SLIPWAY_TOKEN: token } };
  for (const args of [['replay', '-'], ['clean']]) {
    const { status, stderr } = await stack.cli(['storm', ...args], options);

    assert.match(stderr, /needs the operator's token/);
    assert.equal(status, 1);
  }
});

test("a storm's workspace takes no other agent and no real repository", async () => {
  const { id } = await api.post('/workspaces', { name: 'guarded', storm: true });
  const agent = { workspace_id: id, name: 'agent', command: ['slipway-storm-agent'] };
  const repository = { workspace_id: id, name: 'repository', url: 'synthetic://5' };
  const profilePath = `/agent-profiles/${(await api.post('/agent-profiles', agent)).id}`;
  const repositoryPath = `/repositories/${(await api.post('/repositories', repository)).id}`;
  const refusals = [
    ['POST', '/agent-profiles', { ...agent, name: 'other', command: ['true'] }, 'command'],
    ['PATCH', profilePath, { command: ['./slipway-storm-agent'] }, 'command'],
    ['PATCH', profilePath, { kind: 'passthrough' }, 'kind'],
    ['PATCH', profilePath, { env: { LANG: 'C' } }, 'env'],
    ['PATCH', profilePath, { env_from: ['LANG'] }, 'env_from'],
    ['POST', '/repositories', { ...repository, name: 'other', url: stack.home }, 'url'],
    ['PATCH', repositoryPath, { url: 'synthetic://20001' }, 'url'],
    ['PATCH', repositoryPath, { github: 'acme/app' }, 'github'],
    ['PATCH', repositoryPath, { setup_command: 'true' }, 'setup_command'],
    ['PATCH', repositoryPath, { credential: 'deploy-key' }, 'credential'],
    ['PATCH', `/workspaces/${id}`, { storm: false }, 'storm'],
    ['PATCH', '/workspaces/default', { storm: true }, 'storm'],
    ['POST', '/agent-profiles', { ...agent, workspace_id: 'default' }, 'command'],
    ['POST', '/repositories', { ...repository, workspace_id: 'default' }, 'url'],
  ];
  for (const [method, route, body, field] of refusals) {
    assertProblem(await api.request(method, route, body), { status: 400, field });
  }
  const real = await stack.addAgent();
  const task = { workspace_id: id, description: 'x', agent_profile_id: real.id, start_agent: true };
  assert.equal((await api.request('POST', '/tasks', task)).status, 404);
  await api.delete(`/workspaces/${id}`);
});

/** A little of everything, with SECRET wherever there is text. Gives how many prompts were sent. */
async function makeRealTraffic() {
  const { act, move, send, restsIn } = boardOf(api);
  const profile = { name: `${SECRET} agent`, env: { KEY: SECRET }, idle_timeout_s: 0 };
  const agent = await stack.addAgent({ profile });
  const repository = await stack.addRepository(Repository.origin().url, { name: SECRET });
  const [backlog, spec, build, review] = ['a', 'b', 'c', 'd'].map((name) => `${SECRET} ${name}`);
  const steps = {
    [backlog]: PASSES_ON,
    [spec]: { ...STARTS, ...ADVANCES, wip_limit: 2 },
    [build]: { ...STARTS, ...ADVANCES, prompt: `@say ${SECRET}` },
    [review]: {},
  };
  const workflow = await addWorkflow(api, steps, { name: SECRET, description: SECRET });
  const add = (description, fields) => {
    const named = { title: SECRET, external_id: `${SECRET} ${Math.random()}` };
    const usual = { agent_profile_id: agent.id, start_agent: true, ...named };
    return workflow.addTask(backlog, { description, ...usual, ...fields });
  };
  const recover = async (task, action) => {
    const failed = await api.waitForTask(task.id, { state: 'failed' });
    await act(task, 'recover', { action, error_stamp: failed.status_summary.active_error.stamp });
    await restsIn(task, review);
  };

  const long = await add(`@sleep 300\n@huge 5000\n@say ${SECRET}`, { priority: 3 });
  const moved = await add(SECRET, { start_agent: false });
  const row = { repository_id: repository.id, base_branch: SECRET };
  const baseless = await add(SECRET, { repositories: [row] });
  const crashed = await add(`@say ${SECRET}\n@exit 1`);
  await Promise.all([recover(baseless, 'retry_default'), recover(crashed, 'retry_launch')]);
  await move(moved, build);
  await Promise.all([restsIn(long, review), restsIn(moved, review)]);
  await send(moved, `@say ${SECRET}\n@hang`);
  await api.waitForTask(moved.id, { state: 'running' });
  await act(moved, 'cancel');
  await restsIn(moved, review);
  await act(moved, 'archive');
  return agent.prompts().length;
}

test('a recorded storm holds no text, and has the same outcomes at 1× and 10×', async () => {
  const from = new Date().toISOString();
  const prompts = await makeRealTraffic();
  const to = new Date().toISOString();
  await api.post('/tasks', { title: 'too late', description: 'x'.repeat(777) });
  const { token } = await api.asRole('viewer');
  const args = ['storm', 'record', '--from', from, '--to', to];

  const { stdout: trace } = await stack.cli(args, { env: { SLIPWAY_TOKEN: token } });

  const activity = await api.get('/storms/activity');
  assert.doesNotMatch(JSON.stringify(activity), new RegExp(SECRET));
  assert.doesNotMatch(trace, new RegExp(`${SECRET}|[0-9a-f]{8}-|${stack.token}`));
  const [long, moved, baseless, crashed, ...others] = linesOf(trace).flatMap(
    (one) => one.task ?? [],
  );
  assert.deepEqual(others, []);
  assert.ok(long.turns[0].duration_ms >= 300);
  assert.deepEqual([long.turns[0].output_bytes, long.priority], [5000 + SECRET.length, 3]);
  assert.deepEqual(
    moved.actions.map(({ kind }) => kind),
    ['move', 'message', 'archive'],
  );
  assert.deepEqual([baseless.base_missing, crashed.turns[0].end], [true, 'agent_exited']);

  const reports = await Promise.all([replay(trace), replay(trace, '--speed', '10')]);
  for (const report of reports) {
    assertPassed(report);
    assert.deepEqual(report.outcomes, {
      tasks: 4,
      finished_tasks: 4,
      launches: prompts,
      completed_turns: prompts - 2,
      cancelled_turns: 1,
      failures: 2,
      recoveries: 2,
    });
  }
});

test('a task at the boundary of two ranges is in the later one alone', async () => {
  const { id: workspace } = await api.post('/workspaces', { name: 'boundary' });
  const { id } = await api.post('/tasks', { workspace_id: workspace, title: 'on the line' });
  const createdMs = parseInt(id.replace('-', '').slice(0, 12), 16);
  const count = async (bound) => {
    const range = `${bound}=${new Date(createdMs).toISOString()}`;
    return (await api.get(`/storms/activity?workspace_id=${workspace}&${range}`)).activities.length;
  };

  assert.deepEqual([await count('to_at'), await count('from_at')], [0, 1]);
});

test('a recording spans pages, and only the workspaces that its token reaches', async () => {
  const from = new Date().toISOString();
  const [busy, storm] = await Promise.all(
    [{ name: 'busy' }, { name: 'fake', storm: true }].map((body) => api.post('/workspaces', body)),
  );
  const add = (workspace) => api.post('/tasks', { workspace_id: workspace, title: 'idle' });
  await Promise.all([...Array(230).fill(busy.id), storm.id, 'default'].map(add));
  const record = ['storm', 'record', '--from', from, '--output', path.join(stack.home, 'trace')];
  const count = async (flags, env) => (await stack.cliJson([...record, ...flags], { env })).tasks;

  assert.equal(await count(['--workspace', 'busy']), 230);
  assert.equal(await count(['--all-workspaces']), 231);
  const viewer = { SLIPWAY_TOKEN: (await api.asRole('viewer')).token };
  assert.equal(await count(['--all-workspaces'], viewer), 1);
  assert.equal((await stack.cli([...record, '--workspace', 'busy'], { env: viewer })).status, 1);
});
