import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Repository, assertProblem, uniqueName, useStack, waitFor } from '../support/index.js';

const stack = await useStack({ replicas: 2 });
const { api } = stack;

const addWorkspace = () => api.post('/workspaces', { name: uniqueName('workspace') });
const IN_USE = { status: 409, code: 'in_use' };

test('replicas that start together make one default workspace, with the Kanban workflow', async () => {
  const workspaces = await api.list('/workspaces', 'workspaces');
  assert.deepEqual(
    workspaces.map(({ name }) => name),
    ['default'],
  );
  const workflows = await api.list('/workflows', 'workflows');
  assert.equal(workflows.length, 1);
  const { id, name, steps } = await api.get(`/workflows/${workflows[0].id}`);
  assert.deepEqual([id, name], [workspaces[0].default_workflow_id, 'Kanban']);
  assert.deepEqual(
    steps.map((step) => step.name),
    ['Backlog', 'In Progress', 'Review', 'Done'],
  );
  assert.equal(steps[0].on_turn_complete[0].workflow_step_id, steps[2].id);
});

test('a repository is created, changed by name and deleted, as any gateway sees at once', async () => {
  const [one, other] = stack.gateways;
  const name = uniqueName("app'; --");
  const created = await one.post('/repositories', {
    name: ` ${name} `,
    url: 'git@github.com:team/app.git',
    default_branch: 'main',
  });
  assert.deepEqual([created.name, created.github], [name, 'team/app']);
  assert.deepEqual(await other.get(`/repositories/${created.id}`), created);

  await other.patch(`/repositories/${encodeURIComponent(name)}`, { setup_command: 'make' });
  const changed = await one.get(`/repositories/${created.id}`);
  assert.deepEqual(changed, { ...created, setup_command: 'make' });

  await one.delete(`/repositories/${created.id}`);
  assertProblem(await other.request('GET', `/repositories/${created.id}`), { status: 404 });
  assertProblem(await other.request('DELETE', `/repositories/${created.id}`), { status: 404 });
});

test('of creations that race for one name, one wins', async () => {
  const body = { name: uniqueName('workspace') };
  const replies = await Promise.all(
    Array.from({ length: 12 }, (_, i) =>
      stack.gateways[i % 2].request('POST', '/workspaces', body),
    ),
  );
  const losers = replies.filter((reply) => reply.status !== 201);
  assert.equal(losers.length, replies.length - 1);
  losers.forEach((reply) =>
    assertProblem(reply, { status: 409, code: 'name_taken', field: 'name' }),
  );
});

test('updates that race for different fields all take effect', async () => {
  const { id } = await api.post('/agent-profiles', { name: uniqueName('agent'), command: ['a'] });
  const changes = { model: 'm', mode: 'plan', description: 'd', idle_timeout_s: 0, command: ['b'] };
  await Promise.all(
    Object.entries(changes).map(([field, value], i) =>
      stack.gateways[i % 2].patch(`/agent-profiles/${id}`, { [field]: value }),
    ),
  );
  const profile = await api.get(`/agent-profiles/${id}`);
  assert.deepEqual(profile, { ...profile, ...changes });
});

test('a refusal names its field, repeats no password and changes nothing', async () => {
  const revision = () => stack.sql('SELECT catalog_revision FROM deployment');
  const before = await revision();
  for (const [path, body, field] of [
    ['/repositories', { url: 'https://me:hunter2@example.com/a' }, 'url'],
    ['/repositories', { url: '--upload-pack=x' }, 'url'],
    ['/repositories', { url: '/a', default_branch: 'a..b' }, 'default_branch'],
    ['/agent-profiles', { command: ['a'], env: { SLIPWAY_TOKEN: 'hunter2' } }, 'env'],
    ['/workspaces', { name: 'a\u001b[2J' }, 'name'],
  ]) {
    const reply = await api.request('POST', path, { name: 'refused', ...body });
    assertProblem(reply, { status: 400, field });
    assert.doesNotMatch(reply.text, /hunter2/);
  }
  assert.equal(await revision(), before);
});

test("a workspace's first profile is its default, and its variables survive updates unseen", async () => {
  const workspace = await addWorkspace();
  const body = { workspace_id: workspace.name, name: 'a', command: ['a'], env: { KEY: 'hunter2' } };
  const { id } = await api.post('/agent-profiles', body);
  const updated = await api.patch(`/agent-profiles/${id}`, { model: 'm' });

  assert.equal((await api.get(`/workspaces/${workspace.id}`)).default_agent_profile_id, id);
  assert.deepEqual(updated.env_names, ['KEY']);
  assert.doesNotMatch(JSON.stringify(updated), /hunter2/);
  assert.match(
    await stack.sql("SELECT env FROM agent_profiles WHERE id = :'id'", { id }),
    /hunter2/,
  );
});

test('a token works until it is revoked, and its secret is not stored', async () => {
  const { id, token } = await api.post('/tokens', { name: uniqueName('token'), role: 'viewer' });
  const viewer = api.as(token);
  await viewer.get('/tasks');
  assert.ok(!(await stack.sql('SELECT * FROM tokens')).includes(token.slice(-32)));

  await api.delete(`/tokens/${id}`);

  assertProblem(await viewer.request('GET', '/tasks'), { status: 401 });
});

test('an admin manages only the tokens of its own workspace, and none for oncall', async () => {
  const workspace = await addWorkspace();
  const admin = await api.asRole('admin', workspace.id);
  const foreign = await api.post('/tokens', { name: uniqueName('token'), role: 'viewer' });

  const own = await admin.post('/tokens', { name: 'ci', role: 'member' });

  assert.equal(own.workspace_id, workspace.id);
  assert.equal((await admin.patch('/tokens/ci', { role: 'viewer' })).role, 'viewer');
  assertProblem(await admin.request('POST', '/tokens', { name: 'a', role: 'oncall' }), {
    status: 403,
  });
  assertProblem(await admin.request('DELETE', `/tokens/${foreign.id}`), { status: 404 });
  const elsewhere = { name: 'a', role: 'viewer', workspace_id: 'default' };
  assertProblem(await admin.request('POST', '/tokens', elsewhere), { status: 404 });
});

test('what tasks use cannot be deleted until they let go of it', async () => {
  const { id: workspace_id } = await addWorkspace();
  const repository = await stack.addRepository(Repository.origin().url, { workspace_id });
  const profile = await api.post('/agent-profiles', { workspace_id, name: 'a', command: ['a'] });
  const task = await api.post('/tasks', {
    workspace_id,
    title: 'Holds on',
    agent_profile_id: profile.id,
    repositories: [{ repository_id: repository.id }],
  });
  assertProblem(await api.request('DELETE', `/agent-profiles/${profile.id}`), IN_USE);

  await api.post(`/tasks/${task.id}/archive`);
  await api.delete(`/agent-profiles/${profile.id}`);
  assertProblem(await api.request('DELETE', `/repositories/${repository.id}`), IN_USE);
  assertProblem(await api.request('DELETE', `/workspaces/${workspace_id}`), IN_USE);

  await api.delete(`/tasks/${task.id}`);
  const deleted = async () =>
    (await api.request('DELETE', `/workspaces/${workspace_id}`)).status === 200;
  await waitFor('the workspace to be free', deleted);
  assertProblem(await api.request('GET', `/repositories/${repository.id}`), { status: 404 });
});

test('a change whose connection is lost during its commit is made once, and answered', async (t) => {
  // A sequence is not rolled back, so only the first commit meets this fate.
  await stack.sql(`
    CREATE SEQUENCE commits;
    CREATE FUNCTION drop_first_commit() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      IF nextval('commits') = 1 THEN
        PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(10);
      END IF;
      RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER drop_first_commit AFTER INSERT ON tokens
      INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION drop_first_commit()`);
  t.after(() => stack.sql('DROP FUNCTION drop_first_commit CASCADE'));
  const name = uniqueName('token');

  const { id, token } = await api.post('/tokens', { name, role: 'viewer' });

  assert.ok(Number(await stack.sql('SELECT last_value FROM commits')) > 1);
  assert.deepEqual(await stack.rows("SELECT id FROM tokens WHERE name = :'name'", { name }), [
    { id },
  ]);
  await api.as(token).get('/tasks');
});

test('a creation that commits as its engine dies is answered with its first result', async (t) => {
  // Sequences show through an open transaction, both ways.
  await stack.sql(`
    CREATE SEQUENCE arrivals;
    CREATE SEQUENCE gate;
    CREATE FUNCTION hold_commit() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      PERFORM nextval('arrivals');
      WHILE NOT (SELECT is_called FROM gate) LOOP
        PERFORM pg_sleep(0.01);
      END LOOP;
      RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER hold_commit AFTER INSERT ON tokens
      INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hold_commit()`);
  t.after(() => stack.sql("SELECT nextval('gate'); DROP FUNCTION hold_commit CASCADE"));
  const arrivals = () => stack.sql('SELECT last_value FROM arrivals WHERE is_called');
  const creation = api.post('/tokens', { name: uniqueName('token'), role: 'viewer' });
  await waitFor('the commit to begin', arrivals);

  for (const { pid } of stack.services('workflow-engine')) {
    stack.excuse(pid);
    process.kill(pid, 'SIGKILL');
  }
  await stack.sql("SELECT nextval('gate')");

  await api.as((await creation).token).get('/tasks');
  assert.equal(await arrivals(), '1');
  await stack.waitUntilReady();
});

test("a profile is in use by a task's first session, and by a later one", async () => {
  const agents = [await stack.addAgent(), await stack.addAgent(), await stack.addAgent()];
  const { id } = await api.post('/tasks', { description: 'hello' });
  for (const agent of agents) {
    await api.post(`/tasks/${id}/start`, { agent_profile_id: agent.id, new_session: true });
    await api.waitForTask(id, { state: 'waiting' });
  }

  for (const agent of agents) {
    assertProblem(await api.request('DELETE', `/agent-profiles/${agent.id}`), IN_USE);
  }
});
