// The connection to PostgreSQL, and what an engine does when a batch fails.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Program, assertProblem, program, run, useStack, waitFor } from '../support/index.js';

const stack = await useStack();
const { api } = stack;

const CLIENT = program('../support/database-client');
const INDEX_WALK =
  /Scan .*on (tasks|task_repositories|other_sessions|other_prompts|error_summaries)\b.*\n(?!\s*Index Cond)/g;

async function play(scenario, env) {
  const result = await run(CLIENT, [stack.databaseUrl, scenario], {
    env: { ...process.env, ...env },
  });
  assert.equal(result.status, 0, result.output);
  return result.stdout.trim().split('\n');
}

test("a batch submitted amid another's transaction stays out of it", async () => {
  assert.deepEqual(await play('bystander'), [
    'first half: ok',
    'second half: conflict',
    'bystander: ok',
    'marks: 1',
    'count: ok',
  ]);
});

test('a transaction that is not continued is rolled back', async () => {
  assert.deepEqual(await play('abandoned'), ['first half: ok', 'marks: 0', 'count: ok']);
});

test('a refused batch writes nothing, and leaves its statements usable', async () => {
  assert.deepEqual(await play('refused'), [
    'bad first: refused',
    'bad last: refused',
    'good: ok',
    'marks: 1',
    'count: ok',
  ]);
});

test('a frozen server fails the batches that wait for it, and is dialled again', async () => {
  assert.deepEqual(await play('frozen'), [
    'sent: unavailable',
    'waiting: unavailable',
    'afterwards: ok',
  ]);
});

test('a batch that waits frees the locks of a client that froze amid sending its own', async (t) => {
  const stalled = new Program(CLIENT, [stack.databaseUrl, 'stall'], { input: '' });
  t.after(() => stalled.signal('SIGKILL'));
  const holder = `SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
                   WHERE locktype = 'advisory' AND objid = 7`;
  const isStalled = async () => (await stack.rows(holder)).length > 0;
  await waitFor('the lock to be held', isStalled);

  assert.deepEqual(await play('lock'), ['lock: ok']);
});

test("another program's session is left alone, whatever its name and however long it blocks", async (t) => {
  const env = { ...process.env, PGAPPNAME: 'slipway' };
  const holder = new Program('psql', ['--no-psqlrc', '--quiet', stack.databaseUrl], { env });
  t.after(() => holder.signal('SIGKILL'));
  holder.write('BEGIN;\nSELECT pg_advisory_xact_lock(7);\n');
  const holding = `SELECT state_change FROM pg_locks JOIN pg_stat_activity USING (pid)
                    WHERE locktype = 'advisory' AND objid = 7 AND granted`;
  await waitFor('the lock to be held', async () => (await stack.rows(holding)).length > 0);

  const waiter = play('lock');
  const judged = `SELECT FROM pg_stat_activity
                   WHERE query LIKE 'SELECT pg_terminate_backend%' AND state = 'idle'
                     AND query_start > (${holding}) + interval '1.2s'`;
  const isSpared = async () => {
    assert.equal((await stack.rows(holding)).length, 1, 'the session was ended');
    return (await stack.rows(judged)).length > 0;
  };
  await waitFor('the session to be spared', isSpared);

  holder.write('COMMIT;\n');
  assert.deepEqual(await waiter, ['lock: ok']);
});

test("a lock that outlasts the server's own time-out is an outage, not a refusal", async (t) => {
  const holder = new Program('psql', ['--no-psqlrc', '--quiet', stack.databaseUrl]);
  t.after(() => holder.signal('SIGKILL'));
  holder.write("SELECT pg_advisory_lock(7), 'held';\n");
  await holder.waitForOutput(/held/);

  const env = { PGOPTIONS: '-c lock_timeout=20ms' };
  assert.deepEqual(await play('lock', env), ['lock: unavailable']);
});

test("a deadlock's victim goes again, be it a task or a change to the configuration", async () => {
  await stack.sql(`
    CREATE SEQUENCE tries;
    CREATE FUNCTION lose_first_try() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF nextval('tries') % 2 = 1 THEN RAISE deadlock_detected; END IF;
      RETURN NEW;
    END $$;
    CREATE TRIGGER lose BEFORE INSERT ON tasks FOR EACH ROW EXECUTE FUNCTION lose_first_try();
    CREATE TRIGGER lose BEFORE INSERT ON workspaces FOR EACH ROW EXECUTE FUNCTION lose_first_try();`);

  await api.post('/tasks', { title: 'victim', external_id: 'victim' });
  await api.post('/workspaces', { name: 'victim' });

  assert.equal(await stack.sql('SELECT last_value FROM tries'), '4');
  await stack.sql('DROP FUNCTION lose_first_try CASCADE');
});

/** The engine is frozen while the requests reach it, so that they share a batch. */
async function createTogether(titles) {
  stack.signal('workflow-engine', 'SIGSTOP');
  const replies = titles.map((title) => api.request('POST', '/tasks', { title }));
  await api.get('/tasks');
  stack.signal('workflow-engine', 'SIGCONT');
  return Promise.all(replies);
}

async function assertFailsAlone(title) {
  const [before, bad, after] = await createTogether(['before', title, 'after']);

  assert.deepEqual([before.status, after.status], [201, 201]);
  assertProblem(bad, { status: 500, code: 'internal_error' });
}

test('an input that the database refuses fails alone', async () => {
  await stack.sql("ALTER TABLE tasks ADD CHECK (title <> 'refused')");

  await assertFailsAlone('refused');
});

test('an input whose conflict always recurs fails alone', async () => {
  await stack.sql("CREATE UNIQUE INDEX ON tasks (title) WHERE title = 'taken'");
  await api.post('/tasks', { title: 'taken' });

  await assertFailsAlone('taken');
});

test('plans made while the tables were nearly empty still look rows up by key', async () => {
  const agent = await stack.addAgent();
  await stack.sql('TRUNCATE tasks, history CASCADE');
  const only = await stack.launch(agent, '@exit 1');
  await api.waitForTask(only.id, { state: 'failed' });
  await stack.sql(`
    VACUUM ANALYZE;
    ALTER ROLE CURRENT_USER SET session_preload_libraries = auto_explain;
    ALTER ROLE CURRENT_USER SET auto_explain.log_min_duration = 0;`);
  await stack.restart();

  const task = await stack.launch(agent, 'hello', { external_id: 'planned' });
  await api.waitForTask(task.id, { workflow_step_name: 'Review' });
  await api.patch(`/tasks/${task.id}`, { description: 'again' });
  await api.post(`/tasks/${task.id}/start`, { new_session: true, text: 'long '.repeat(1000) });
  await api.waitForTask(task.id, { state: 'waiting' });
  // The idle agent has to make room.
  await api.patch(`/workspaces/${task.workspace_id}`, { max_live_agents: 1 });
  const next = await stack.launch(agent, 'next');
  await api.waitForTask(next.id, { workflow_step_name: 'Review' });

  const plans = stack.logs('postgres');
  assert.match(plans, /Update on other_sessions/);
  assert.match(plans, /Delete on other_prompts/);
  assert.match(plans, /AS stays/);
  const walks = plans.match(INDEX_WALK) ?? [];
  // These hold only the few tasks that a sweep is about.
  assert.deepEqual([...new Set(walks.filter((walk) => !/tasks_on_launchers/.test(walk)))], []);
});
