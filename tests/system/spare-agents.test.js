// Agents that start before their checkouts are made, or before their task exists.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, test } from 'node:test';

import {
  GitServer,
  Repository,
  isAlive,
  program,
  temporaryFolder,
  useStack,
  waitFor,
} from '../support/index.js';
import { spareRequests, waitForSpares } from '../support/spares.js';

const SLOTS = 3;
const stack = await useStack({ settings: { launcher_slots: SLOTS, lease_s: 4 } });
const { api } = stack;
const REVIEWED = { workflow_step_name: 'Review' };
const CAPABLE = { sessionEnvironment: true };
const tasks = [];

async function launch(agent, text = 'hello', fields = {}) {
  tasks.push(await stack.launch(agent, text, fields));
  return tasks.at(-1);
}

async function finishTurn(agent, text, fields) {
  return api.waitForTask((await launch(agent, text, fields)).id, REVIEWED);
}

/** Frees the slots of the tasks so far. */
async function archiveTasks() {
  for (const { id } of tasks.splice(0)) {
    await api.post(`/tasks/${id}/archive`);
    await api.waitForTask(id, (task) => task.sessions.every((session) => !session.live));
  }
}

afterEach(archiveTasks);

const waitForEnd = ({ pid }) => waitFor('the agent to end', () => !isAlive(pid));
const waitForSpare = (agent, count = 1) =>
  agent.waitFor({ event: 'initialize', cwd: '/' }, { count });

/** An agent that has had one launch, and the spare that this left. */
async function warmUp(options = {}) {
  const agent = await stack.addAgent({ ...CAPABLE, ...options });
  await finishTurn(agent);
  return { agent, spare: await waitForSpare(agent) };
}

/** A repository whose set-up command runs `command` once `release` is called. */
async function heldRepository(command = 'true') {
  const gate = path.join(temporaryFolder(), 'gate');
  const setup_command = `until [ -e ${gate} ]; do sleep 0.02; done; ${command}`;
  const { id } = await stack.addRepository(Repository.origin().url, { setup_command });
  return { repositories: [{ repository_id: id }], release: () => fs.writeFileSync(gate, '') };
}

test('an agent starts during its checkout, and gets its session once the base is stored', async () => {
  const script = '@shell curl -s -H "Authorization: Bearer $SLIPWAY_TOKEN" ';
  const on = { 'session/new': `${script} $SLIPWAY_URL/api/v1/tasks/$SLIPWAY_TASK_ID` };
  const agent = await stack.addAgent({ on });
  const { repositories, release } = await heldRepository();
  const task = await launch(agent, '@shell cat README.md', { repositories });

  await agent.waitFor({ event: 'initialize' });
  const { launches } = await api.get(`/tasks/${task.id}/timeline`);
  assert.equal(launches[0].phases.at(-1).phase, 'checkout');
  assert.deepEqual(agent.log({ event: 'session/new' }), []);
  release();

  await api.waitForTask(task.id, REVIEWED);
  const [seen, read] = agent.log({ event: 'shell' });
  assert.equal(JSON.parse(seen.stdout).repositories[0].base_branch, 'main');
  assert.equal(read.stdout, 'hello\n');
  assert.equal(agent.starts().length, 1);
});

test('an agent that needs the set-up command to have run is started again after it', async () => {
  const main = (await stack.addAgent()).command[1];
  const agent = await stack.addAgent({ profile: { command: [process.execPath, 'agent.mjs'] } });
  const { repositories, release } = await heldRepository(`echo 'import "${main}"' > agent.mjs`);
  const task = await launch(agent, 'hello', { repositories });
  await waitFor('the first to fail', () => /started ahead is gone/.test(stack.logs('launcher')));

  release();

  await api.waitForTask(task.id, REVIEWED);
  assert.deepEqual(await api.messages(task.id, 'error'), []);
});

test('a command that goes through a shell starts only in a finished checkout', async () => {
  const { command } = await stack.addAgent();
  const wrapped = ['sh', '-c', 'export SEEN=$(cat made); exec "$@"', 'sh', ...command];
  const agent = await stack.addAgent({ profile: { command: wrapped } });
  const { repositories, release } = await heldRepository('echo yes > made');
  release();

  await finishTurn(agent, 'hello', { repositories });

  assert.deepEqual(
    agent.starts().map(({ env }) => env.SEEN),
    ['yes'],
  );
});

test('an agent that turns out to read its settings at birth is started again', async () => {
  const agentInfo = { name: 'gemini-cli', version: '1' };
  const agent = await stack.addAgent({ agentInfo, on: { start: '@shell cat made' } });
  const { repositories, release } = await heldRepository('echo yes > made');
  const task = await launch(agent, 'hello', { repositories });
  await agent.waitFor({ event: 'initialize' });

  release();

  await api.waitForTask(task.id, REVIEWED);
  assert.equal(agent.log({ event: 'shell', pid: agent.prompts()[0].pid })[0].stdout, 'yes\n');
  assert.deepEqual(await api.messages(task.id, 'error'), []);
});

test('a checkout that fails or is stopped ends the agent that waited for it', async (t) => {
  const server = await GitServer.start(Repository.origin(), { failure: 'hang' });
  t.after(() => server.close());
  const hanging = [{ repository_id: (await stack.addRepository(server.url)).id }];
  const { repositories, release } = await heldRepository('false');
  const agent = await stack.addAgent();

  const failing = await launch(agent, 'hello', { repositories });
  await launch(agent, 'hello', { repositories: hanging });
  await agent.waitFor({ event: 'initialize' }, { count: 2 });
  release();
  await api.waitForTask(failing.id, { status_summary: { task_error: { cause: 'setup_failed' } } });
  await archiveTasks();

  assert.ok(agent.starts().every(({ pid }) => !isAlive(pid)));
  assert.deepEqual(agent.log({ event: 'session/new' }), []);
});

test("a spare has no identity until it serves one task, with that task's own", async () => {
  const { agent, spare } = await warmUp();
  const { env } = agent.starts()[1];
  assert.deepEqual([env.SLIPWAY_TASK_ID, env.SLIPWAY_TOKEN], ['none', '']);
  assert.equal(agent.log({ pid: spare.pid }).at(-1).event, 'initialize');
  const repositories = [{ repository_id: (await stack.addRepository(Repository.origin().url)).id }];
  const plan = `@shell ${program('slipway')} task plan $SLIPWAY_TASK_ID --set mine`;
  const script = `@shell echo $SLIPWAY_TASK_ID; cat README.md\n${plan}\n@mcp get_task`;

  const task = await finishTurn(agent, script, { repositories });

  assert.equal(agent.prompts()[1].pid, spare.pid);
  assert.equal(agent.log({ event: 'shell' })[0].stdout, `${task.id}\nhello\n`);
  assert.equal((await api.get(`/tasks/${task.id}/plan`)).author, `agent:${agent.name}`);
  assert.equal(agent.log({ event: 'mcp' })[0].value.id, task.id);
  await waitFor('the hit to be counted', () => spareRequests(api, 'agent', 'hit'));
  assert.equal(await spareRequests(api, 'agent', 'miss'), 1);

  const next = await waitForSpare(agent, 2);
  await finishTurn(agent);
  assert.equal(agent.prompts()[2].pid, next.pid);
  assert.notEqual(next.pid, spare.pid);
});

test('no spare is kept with no idle time, or of an agent that needs its variables at birth', async () => {
  const brief = await stack.addAgent({ ...CAPABLE, profile: { idle_timeout_s: 0 } });
  const plain = await stack.addAgent();
  const witness = await stack.addAgent(CAPABLE);
  await finishTurn(witness);
  await finishTurn(brief);
  await finishTurn(plain);
  await archiveTasks();

  // The most recently used are served first, so theirs would have come before this one.
  await waitForSpare(witness);

  assert.deepEqual([brief.starts().length, plain.starts().length], [1, 1]);
});

test('a changed profile discards its spare, whether or not a launch follows', async () => {
  const { agent, spare } = await warmUp();
  const change = (KEY) => api.patch(`/agent-profiles/${agent.id}`, { env: { ...agent.env, KEY } });

  await change('second');
  await finishTurn(agent, '@shell echo $KEY');
  assert.equal(agent.log({ event: 'shell' })[0].stdout, 'second\n');
  await waitForEnd(spare);

  const next = await waitForSpare(agent, 2);
  await change('third');
  await waitForEnd(next);
});

test('a spare that dies is not started again, and fails no launch', async () => {
  const { agent, spare } = await warmUp();
  process.kill(spare.pid, 'SIGKILL');
  await waitForEnd(spare);
  await warmUp();
  assert.equal(agent.starts().length, 2);

  await finishTurn(agent);
});

for (const fault of ['@exit 1', '@error -32603 stale']) {
  test(`a spare that answers its session with ${fault} is replaced unseen`, async () => {
    const agent = await stack.addAgent({ ...CAPABLE, on: { initialize: '@wait' } });
    await launch(agent);
    await agent.waitFor({ event: 'waiting' });
    agent.configure({ ...CAPABLE, on: { 'session/new': fault } });
    agent.release();
    const spare = await waitForSpare(agent);
    agent.configure(CAPABLE);

    const task = await finishTurn(agent);

    assert.equal(agent.log({ event: 'session/new', pid: spare.pid }).length, 1);
    assert.deepEqual(await api.messages(task.id, 'error'), []);
    assert.equal(agent.prompts().length, 2);
  });
}

test('spares are few, and give their room to tasks', async () => {
  const spares = [];
  for (let count = 0; count < 3; count++) {
    spares.push((await warmUp()).spare);
    await archiveTasks();
  }
  await waitForEnd(spares[0]);
  await waitForSpares(api, 'agent', 2);

  const other = await stack.addAgent();
  for (let count = 1; count <= SLOTS; count++) {
    await launch(other, '@hang');
    await other.waitForPrompt(count);
  }

  await Promise.all(spares.map(waitForEnd));
});

test('spares end with the lease', async () => {
  const { spare } = await warmUp();

  stack.signal('launcher', 'SIGSTOP');

  await waitForEnd(spare);
  stack.signal('launcher', 'SIGCONT');
  await waitFor('the launcher to notice', () => /registers again/.test(stack.logs('launcher')));
});

test('spares end as soon as a shutdown begins', async () => {
  const agent = await stack.addAgent(CAPABLE);
  const task = await launch(agent, '@wait');
  const spare = await waitForSpare(agent);

  const pid = stack.signal('launcher', 'SIGTERM');

  await waitForEnd(spare);
  assert.ok(isAlive(agent.prompts()[0].pid));
  agent.release();
  await api.waitForTask(task.id, REVIEWED);
  await waitForEnd({ pid });
  await stack.waitUntilReady();
});

test('spares end with a drain', async () => {
  const { spare } = await warmUp();
  const [{ id }] = await stack.rows('SELECT id FROM launchers');

  await api.post(`/ops/launchers/${id}/drain`);

  await waitForEnd(spare);
});
