// Placement, fairness and the controls, with two engines and launchers that differ.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, afterEach, test } from 'node:test';

import { assertProblem } from '../support/api.js';
import { Repository, waitFor } from '../support/index.js';
import { uniqueName } from '../support/paths.js';
import { usePlainStack } from '../support/plain-stack.js';
import { ADVANCES, STARTS, addWorkflow, promptTexts, runBy } from '../support/workflows.js';

const SLOTS = 2;
const RESTS = { waiting_for: 'input' };
const RUNS = { state: 'running' };
const FOREVER_MS = 600_000;

const stack = await usePlainStack(
  { counts: { 'workflow-engine': 2 }, settings: { launcher_slots: SLOTS } },
  after,
);
const { api } = stack;
const [plain] = stack.services('launcher');
const gpu = await stack.addLauncher({ launcher_labels: 'gpu, linux' });

const instant = (profile, delayMs) => stack.addInstantAgent({ profile, delayMs });
const staying = (profile) => instant({ idle_timeout_s: 600, ...profile });
const launch = (agent, text, fields) =>
  stack.launch(agent, text, { workspace_id: agent.profile.workspace_id, ...fields });
const launchMany = (count, agent) =>
  Promise.all(Array.from({ length: count }, (_, i) => launch(agent, `task ${i}`)));
const reaches = (task, pattern) => api.waitForTask(task.id, pattern);
const homeOf = (task) =>
  stack.sql(`SELECT launcher_id FROM tasks WHERE id = :'id'`, { id: task.id });
const count = async (where) => Number(await stack.sql(`SELECT count(*) FROM tasks WHERE ${where}`));
const reachCount = (expected, where) =>
  waitFor(`${expected} tasks where ${where}`, async () => (await count(where)) === expected, {
    explain: () => stack.rows('SELECT state, waiting_for, count(*) FROM tasks GROUP BY 1, 2'),
  });
const addWorkspace = async (fields) =>
  (await api.post('/workspaces', { name: uniqueName('team'), ...fields })).id;
const addRow = async (origin = Repository.origin()) => ({
  repositories: [{ repository_id: (await stack.addRepository(origin.url)).id }],
});

/** An engine learns at its next sweep what the other did to the launchers. */
const enginesCatchUp = () => reachCount(0, `updated_at > now() - interval '600ms'`);

afterEach(async () => {
  const tasks = await stack.rows(
    'SELECT id FROM tasks WHERE archived_at IS NULL ORDER BY queued_at DESC NULLS LAST',
  );
  await Promise.all(tasks.map(({ id }) => api.post(`/tasks/${id}/archive`)));
  await reachCount(0, 'launcher_epoch <> 0');
});

test('a task goes where its labels are, or names those missing and holds up nobody', async () => {
  const [anywhere, onGpu, onMac] = await Promise.all(
    [[], ['gpu'], ['gpu', 'macos']].map((labels) => instant({ labels })),
  );

  const stuck = await launch(onMac, 'first in line', { priority: 9 });
  const placed = await launchMany(5, onGpu);
  await Promise.all([...placed, await launch(anywhere, 'any')].map((task) => reaches(task, RESTS)));

  assert.deepEqual(await Promise.all(placed.map(homeOf)), Array(5).fill(gpu.id));
  const waiting = await reaches(stuck, { state: 'queued', waiting_for: 'launcher_labels' });
  assert.deepEqual(waiting.missing_labels, ['macos']);
  assert.match((await stack.cli(['task', 'show', stuck.id])).stdout, /launcher labelled macos/);

  const behind = await launch(onMac, 'second in line');
  await api.patch(`/agent-profiles/${onMac.id}`, { labels: ['gpu', 'windows'] });
  await Promise.all([stuck, behind].map((task) => reaches(task, { missing_labels: ['windows'] })));

  await stack.cliJson(['agent', 'update', onMac.name, '--label', 'linux']);
  assert.deepEqual((await reaches(stuck, RESTS)).missing_labels, []);
  const bad = await api.request('PATCH', `/agent-profiles/${onMac.id}`, { labels: ['a b'] });
  assertProblem(bad, { status: 400, field: 'labels' });
});

test("a launcher is preferred if it has the repository, or a later step's labels", async () => {
  const [anywhere, onGpu] = [await instant(), await instant({ labels: ['gpu'] })];
  const row = await addRow();
  await reaches(await launch(onGpu, 'clones', row), RESTS);
  await reachCount(0, 'launcher_epoch <> 0');
  await reaches(await launch(await instant({ labels: ['gpu'] }, FOREVER_MS), 'busy'), RUNS);

  await enginesCatchUp();
  const roomy = await reaches(await launch(anywhere, 'has no repository'), RESTS);
  const near = await reaches(await launch(anywhere, 'has one', row), RESTS);
  await reachCount(1, 'launcher_epoch <> 0');
  const steps = { Plan: { ...STARTS, ...runBy(anywhere) }, Train: runBy(onGpu) };
  const workflow = await addWorkflow(api, steps);
  await enginesCatchUp();
  const planned = await workflow.addTask('Plan', { description: 'plan', auto_start: true });

  assert.equal(await homeOf(planned), gpu.id);
  assert.equal(await homeOf(roomy), plain.id);
  assert.equal(await homeOf(near), gpu.id);
});

test("a workspace's backlog does not go before another's launch; its own goes by priority", async () => {
  const labels = ['gpu'];
  const [busy, quiet] = [await addWorkspace(), await addWorkspace()];
  const hog = await instant({ labels, workspace_id: busy }, FOREVER_MS);
  const guest = await instant({ labels, workspace_id: quiet });
  const running = await launchMany(SLOTS, hog);
  await Promise.all(running.map((task) => reaches(task, RUNS)));
  await launchMany(30, hog);
  const urgent = await launch(hog, 'urgent', { priority: 5 });
  const visit = await launch(guest, 'visit');
  assert.equal(visit.waiting_for, 'launcher_slot');
  // Each engine has half of the line, until its sweeps find that the other half does not move.
  const seenByBoth = `queued_at < now() - interval '1500ms'`;
  await reachCount(32, seenByBoth);

  await api.post(`/tasks/${running[0].id}/archive`);

  await reaches(visit, RESTS);
  await reaches(urgent, RUNS);
  assert.equal(await count(`waiting_for = 'launcher_slot'`), 30);
});

test("a line's age is that of its oldest task, whatever stands ahead of it", async () => {
  const agents = [await instant({ labels: ['absent'] }), await instant({ labels: ['absent'] })];
  const workflow = await addWorkflow(api, { Narrow: { wip_limit: 1 } });
  const lines = {
    launcher_labels: (priority, index) => launch(agents[index % 2], 'waits', { priority }),
    wip_slot: (priority) => workflow.addTask('Narrow', { description: 'waits', priority }),
  };

  for (const [name, add] of Object.entries(lines)) {
    const tasks = [];
    for (const [index, priority] of [5, 5, 0, -1, 0, 0].entries()) {
      tasks.push(await add(priority, index));
    }
    await stack.sql(`UPDATE tasks SET queued_at = now() - interval '1h' WHERE id = :'id'`, {
      id: tasks[5].id,
    });

    await waitFor(`the age of ${name}`, async () =>
      (await api.get('/ops/queues')).queues.some(
        (queue) => queue.queue === name && queue.oldest_age_ms >= 3_600_000,
      ),
    );
  }
});

test('a limit on live agents is exact, has its own reason, and lifts at once', async () => {
  const workspace = await addWorkspace({ max_live_agents: 2 });
  const agent = await instant({ workspace_id: workspace }, FOREVER_MS);

  await launchMany(12, agent);

  await reachCount(2, `state = 'running'`);
  await reachCount(10, `waiting_for = 'workspace_limit'`);
  await reaches(await launch(await instant(), 'another workspace'), RESTS);
  assert.equal(agent.prompts().length, 2);
  await stack.cliJson(['workspace', 'limit', workspace, '3']);
  await reachCount(3, `state = 'running'`);
  assert.equal(await count(`waiting_for = 'workspace_limit'`), 9);
  await stack.cliJson(['workspace', 'update', workspace, '--max-live-agents', '0']);
  await reachCount(2 * SLOTS, `state = 'running'`);
  await reachCount(12 - 2 * SLOTS, `waiting_for = 'launcher_slot'`);
});

test("a workspace's idle agents give way at its limit, and count from when it is set", async () => {
  const workspace = await addWorkspace();
  const agent = await staying({ workspace_id: workspace });
  const idle = await reaches(await launch(agent, 'first'), RESTS);
  await api.post('/ops/limit', { workspace_id: workspace, max_live_agents: 1 });

  await reaches(await launch(agent, 'second'), RESTS);

  assert.equal((await api.get(`/tasks/${idle.id}`)).sessions[0].live, false);
});

test('an idle agent keeps its slot while another launcher has one for the task in line', async () => {
  const [idler, newcomer] = [await staying({ labels: ['gpu'] }), await instant()];
  await Promise.all((await launchMany(SLOTS, idler)).map((task) => reaches(task, RESTS)));
  await api.post('/ops/pause', { agent_profile_id: newcomer.id });
  const held = await launch(newcomer, 'in line');
  await enginesCatchUp();

  await api.post('/ops/resume', { agent_profile_id: newcomer.id });

  await reaches(held, RESTS);
  await enginesCatchUp();
  assert.equal(await count(`launcher_id = '${gpu.id}' AND launcher_epoch <> 0`), SLOTS);
});

test('a pause holds new turns, even of a live agent, while running ones go on', async () => {
  const [worker, idler] = [await stack.addAgent(), await staying()];
  const working = await reaches(await launch(worker, '@say on\n@wait'), RUNS);
  const idle = await reaches(await launch(idler, 'one'), RESTS);
  const oncall = await api.asRole('oncall');

  await oncall.post('/ops/pause', { reason: 'provider outage' });
  const held = await launch(idler, 'new');
  await api.post(`/tasks/${idle.id}/messages`, { text: 'two' });
  worker.release();
  await reaches(working, RESTS);

  assert.equal(held.waiting_for, 'paused');
  await reaches(idle, { state: 'queued', waiting_for: 'paused', sessions: [{ live: true }] });
  assert.deepEqual(promptTexts(idler), ['one']);
  const { in_force: inForce } = await oncall.get('/ops/controls');
  const pause = inForce.find(({ action }) => action === 'pause');
  assert.deepEqual([pause.target, pause.reason], ['all', 'provider outage']);
  assert.match(pause.actor, /^oncall/);

  await stack.cliJson(['resume']);
  await Promise.all([reaches(held, RESTS), reaches(idle, RESTS)]);
  assert.deepEqual(promptTexts(idler).sort(), ['new', 'one', 'two']);
  const { record } = await api.get('/ops/controls?limit=2');
  assert.deepEqual(
    record.map(({ action }) => action),
    ['resume', 'pause'],
  );
  assert.ok(record[1].ended_at);
});

test('a resume does not end the idle agents of a full launcher to make room for their own prompts', async () => {
  const idler = await staying({ labels: ['gpu'] });
  const tasks = await launchMany(SLOTS, idler);
  await Promise.all(tasks.map((task) => reaches(task, RESTS)));
  await api.post('/ops/pause', { agent_profile_id: idler.id });
  await Promise.all(tasks.map(({ id }) => api.post(`/tasks/${id}/messages`, { text: 'two' })));
  await enginesCatchUp();

  await api.post('/ops/resume', { agent_profile_id: idler.id });

  await Promise.all(tasks.map((task) => reaches(task, RESTS)));
  assert.deepEqual(promptTexts(idler).slice(SLOTS), Array(SLOTS).fill('two'));
});

test("a workspace's or a profile's pause holds only that, and tasks in line learn of it", async () => {
  const workspace = await addWorkspace();
  const [first, second] = [await instant({ labels: ['absent'] }), await instant()];
  const foreign = await instant({ workspace_id: workspace });
  const inLine = await launch(first, 'in line');

  await stack.cliJson(['pause', '--agent', first.name]);
  await stack.cliJson(['pause', '--workspace', workspace]);
  await api.post('/ops/resume');

  await reaches(inLine, { waiting_for: 'paused' });
  const held = await launch(foreign, 'held');
  assert.equal(held.waiting_for, 'paused');
  await reaches(await launch(second, 'free'), RESTS);
  await api.post('/ops/resume', { workspace_id: workspace });
  await api.post('/ops/resume', { agent_profile_id: first.id });
  await Promise.all([reaches(held, RESTS), reaches(inLine, { waiting_for: 'launcher_labels' })]);
});

test('controls need the right role, known names and limits in range', async () => {
  const admin = await api.asRole('admin');
  const refused = async (client, route, body, pattern) =>
    assertProblem(await client.request('POST', route, body), pattern);

  await refused(admin, '/ops/pause', {}, { status: 403 });
  await refused(admin, `/ops/launchers/${gpu.id}/drain`, {}, { status: 403 });
  assertProblem(await admin.request('GET', '/ops/controls'), { status: 403 });
  await refused(api, '/ops/pause', { workspace_id: 'no' }, { status: 404, field: 'workspace_id' });
  await refused(api, '/ops/pause', { workspace_id: '' }, { status: 400, field: 'workspace_id' });
  await refused(api, '/ops/resume', { agent_profile_id: 'no' }, { status: 404 });
  await refused(api, '/ops/launchers/no/drain', {}, { status: 404, detail: /launcher "no"/ });
  await refused(api, '/ops/limit', { max_live_agents: -1 }, { field: 'max_live_agents' });
  await refused(api, '/workspaces', { name: 'w', max_live_agents: 2e6 }, { status: 400 });
});

test('a drain under load fails nothing, and takes no new task', async () => {
  const agent = await instant({}, 20);
  const steps = { First: { ...STARTS, ...ADVANCES }, Second: { ...STARTS, ...ADVANCES }, Out: {} };
  Object.values(steps).forEach((step) => (step.prompt = 'work'));
  const workflow = await addWorkflow(api, steps, runBy(agent));
  const add = () => workflow.addTask('First', { description: 'x', auto_start: true });
  await Promise.all(Array.from({ length: 30 }, add));
  await waitFor('work on the launcher', () => count(`launcher_id = '${plain.id}'`));

  await api.post(`/ops/launchers/${plain.id}/drain`);
  const rooted = await count(`launcher_id = '${plain.id}'`);
  await Promise.all(Array.from({ length: 5 }, add));

  await reachCount(35, `workflow_step_id = '${workflow.steps[2].id}'`);
  assert.equal(await count(`launcher_id = '${plain.id}'`), rooted);
  assert.equal(await count('failure_count > 0'), 0);
  assert.equal(agent.prompts().length, 70);
  await stack.cliJson(['launcher', 'undrain', plain.settings.instance]);
});

test('a drain ends idle agents and lists its tasks, whose pushed work can move', async () => {
  const agent = await stack.addAgent({ profile: { labels: ['gpu'] } });
  const task = await reaches(await launch(agent, '@write kept.txt kept', await addRow()), RESTS);

  const status = await stack.cliJson(['launcher', 'drain', gpu.id, '--wait']);

  assert.deepEqual(
    status.tasks.map(({ id }) => id),
    [task.id],
  );
  assert.deepEqual([status.live_agents, status.disk_can_go], [0, false]);
  const refusal = await stack.cli(['task', 'relocate', task.id, '--push']);
  assert.match(refusal.stderr, /uncommitted work/);
  const author = { author_name: 'Test', author_email: 'test@example.invalid' };
  await api.post(`/tasks/${task.id}/commit`, { message: 'Keep', ...author });
  await stack.cliJson(['task', 'relocate', task.id, '--push']);
  assert.match((await stack.cli(['launcher', 'drain', gpu.id])).stdout, /Its disk can go/);

  await api.post(`/tasks/${task.id}/messages`, { text: 'go on' });
  await reaches(task, { waiting_for: 'launcher_labels' });
  await api.patch(`/agent-profiles/${agent.id}`, { labels: [] });
  const { cwd } = await agent.waitForPrompt(2);
  assert.equal(await homeOf(task), plain.id);
  assert.match(fs.readFileSync(path.join(cwd, 'kept.txt'), 'utf8'), /kept/);
  await api.post(`/ops/launchers/${gpu.id}/undrain`);
});

test('a disk is needed while a completed task has a prompt to run there', async () => {
  const agent = await instant({ labels: ['gpu'] });
  const steps = { Work: { ...STARTS, ...ADVANCES }, Done: { complete_task_on_enter: true } };
  const workflow = await addWorkflow(api, steps, runBy(agent));
  const task = await workflow.addTask('Work', { description: 'work', auto_start: true });
  await reaches(task, { state: 'completed' });
  const drain = () => stack.cliJson(['launcher', 'drain', gpu.id, '--wait']);
  const before = await drain();
  await api.post('/ops/pause', { agent_profile_id: agent.id });

  await api.post(`/tasks/${task.id}/messages`, { text: 'one more thing' });

  const owed = await drain();
  await api.post(`/ops/launchers/${gpu.id}/undrain`);
  assert.deepEqual([before.disk_can_go, owed.disk_can_go], [true, false]);
  assert.equal(owed.closed_tasks, before.closed_tasks - 1);
});

test("a relocation carries one repository's commits although another has none", async () => {
  const agent = await stack.addAgent({ profile: { idle_timeout_s: 0 } });
  const repositories = [...(await addRow()).repositories, ...(await addRow()).repositories];
  const ENDED = { ...RESTS, sessions: [{ live: false }] };
  const task = await reaches(await launch(agent, '@say one', { repositories }), ENDED);
  const [changed] = (await api.get(`/tasks/${task.id}/changes`)).checkouts;
  const keptFile = ({ cwd }) => path.join(cwd, changed.repository_name, 'kept.txt');
  fs.writeFileSync(keptFile(await agent.waitForPrompt(1)), 'kept');
  await api.post(`/tasks/${task.id}/commit`, {
    task_repository_id: changed.task_repository_id,
    message: 'Keep',
    author_name: 'Test',
    author_email: 'test@example.invalid',
  });

  await stack.cliJson(['task', 'relocate', task.id, '--push']);

  await api.post(`/tasks/${task.id}/messages`, { text: 'go on' });
  const moved = await agent.waitForPrompt(2);
  assert.notEqual(moved.cwd, agent.prompts()[0].cwd);
  assert.equal(fs.readFileSync(keptFile(moved), 'utf8'), 'kept');
});

test('a relocation gives up nothing if a turn followed the push, or nothing can be pushed', async () => {
  const agent = await instant();
  const [task, bare] = [await launch(agent, 'one', await addRow()), await launch(agent, 'one')];
  const ENDED = { ...RESTS, sessions: [{ live: false }] };
  const [{ revision }] = await Promise.all([reaches(task, ENDED), reaches(bare, ENDED)]);
  await api.post(`/tasks/${task.id}/messages`, { text: 'two' });
  await reaches(task, ENDED);

  const late = await api.request('POST', `/tasks/${task.id}/relocate`, {
    from_pushed: true,
    revision,
  });
  const unpushable = await stack.cli(['task', 'relocate', bare.id, '--push']);

  assertProblem(late, { status: 409, code: 'stale_revision' });
  assert.match(unpushable.stderr, /has no repository[^]*--discard/);
  assert.equal(await count(`id IN ('${task.id}', '${bare.id}') AND launcher_id IS NOT NULL`), 2);
});

test("a task whose checkout is on a launcher without its next agent's labels says so", async () => {
  const [first, next] = [await instant({ labels: ['gpu'] }), await instant({ labels: ['arm'] })];
  const arm = await stack.addLauncher({ launcher_labels: 'arm' });
  const task = await reaches(await launch(first, 'one'), RESTS);

  const request = { agent_profile_id: next.id, new_session: true, text: 'two' };
  await api.post(`/tasks/${task.id}/start`, request);

  await reaches(task, { waiting_for: 'launcher_labels', missing_labels: ['arm'] });
  await stack.cliJson(['task', 'relocate', task.id, '--discard']);
  await reaches(task, RESTS);
  assert.equal(await homeOf(task), arm.id);
});

test('every counter is exact after limits, pauses, deletions and deaths amid a backlog', async () => {
  const workspace = await addWorkspace({ max_live_agents: 3 });
  const team = await api.asRole('admin', workspace);
  const agent = await instant({ workspace_id: workspace, idle_timeout_s: 600 }, 30);
  const work = { ...STARTS, ...ADVANCES, prompt: 'work' };
  const steps = { First: work, Doomed: work, Narrow: { ...work, wip_limit: 2 }, Out: {} };
  const workflow = await addWorkflow(team, steps, runBy(agent));
  const add = () => workflow.addTask('First', { description: 'x', auto_start: true });
  const doomed = await stack.addLauncher();
  const tasks = await Promise.all(Array.from({ length: 24 }, add));
  const limit = (max) => api.post('/ops/limit', { workspace_id: workspace, max_live_agents: max });
  const disturbances = [
    () => limit(1),
    () => Promise.all(tasks.slice(0, 6).map(({ id }) => api.delete(`/tasks/${id}`))),
    () => limit(0),
    () => api.post('/ops/pause', { workspace_id: workspace }),
    () => team.delete(`${workflow.path}/steps/Doomed?move_to_step_id=Out`),
    () => api.post('/ops/resume', { workspace_id: workspace }),
    () => stack.end(stack.services('workflow-engine')[1], 'SIGKILL'),
    () => limit(2),
    () => stack.end(doomed, 'SIGTERM'),
  ];

  for (const disturb of disturbances) {
    await disturb();
  }

  const relocate = ({ id }) => api.request('POST', `/tasks/${id}/relocate`, {});
  await waitFor('every task to come to rest', async () => {
    const stranded = `launcher_id = '${doomed.id}' AND queued_at IS NOT NULL`;
    await Promise.all((await stack.rows(`SELECT id FROM tasks WHERE ${stranded}`)).map(relocate));
    return (
      (await count(`state IN ('queued', 'starting', 'running') AND archived_at IS NULL`)) === 0
    );
  });
  const drifts = await stack.rows(`
    WITH live AS (SELECT workspace_id, s.launcher_epoch
                    FROM sessions s JOIN tasks t ON t.id = task_id WHERE phase <> 'dormant')
    SELECT name FROM launchers
     WHERE used_slots <> (SELECT count(*) FROM live WHERE launcher_epoch = epoch)
    UNION ALL SELECT name FROM workspaces WHERE max_live_agents > 0
       AND live_agents <> (SELECT count(*) FROM live WHERE workspace_id = id)
    UNION ALL SELECT name FROM workflow_steps s WHERE wip_limit > 0
       AND admitted_tasks <> (SELECT count(*) FROM tasks WHERE workflow_step_id = s.id AND admitted)
    UNION ALL SELECT state FROM (
        SELECT workflow_step_id, state, waiting_for, has_error, archived, tasks FROM task_tallies
        UNION ALL SELECT workflow_step_id, state, waiting_for, has_error, archived_at IS NOT NULL, -1
          FROM tasks WHERE deleted_at IS NULL) AS counts
     GROUP BY workflow_step_id, state, waiting_for, has_error, archived HAVING sum(tasks) <> 0`);
  assert.deepEqual(drifts, []);
});
