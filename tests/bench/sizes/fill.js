// Fills a database: a hundred tasks are made through the API, and SQL copies all their rows.
import { Repository } from '../../support/git.js';
import { program } from '../../support/paths.js';
import { waitFor } from '../../support/wait.js';
import { addWorkflow } from '../../support/workflows.js';

export const ORIGINALS = 100;
/** Only the oldest task has it in its title. */
export const RARE_TEXT = 'xylophone';
export const COMMON_TEXT = 'invoice';

const SLOW = { timeoutMs: 600_000 };
const SENTENCE = 'The total of an invoice is off by a cent whenever a discount has been applied. ';
// The projector derives these from the copied failures, as it does from any.
const DERIVED_TABLES = ['projection_backlog', 'error_summaries', 'incident_failures'];

/** How many in a hundred are of each kind, and how one comes about. */
function kindsOf(instance, { agent, failing, paused, line, repository }) {
  const { api, stack } = instance;
  const done = async (text, fields) => {
    const { id } = await instance.launch(agent, text, fields);
    return api.post(`/tasks/${id}/move`, { workflow_step_id: 'Done' });
  };
  const row = (fields) => ({ repositories: [{ repository_id: repository.id, ...fields }] });
  const failed = { state: 'failed' };
  return [
    [40, done],
    [10, (text) => done(text, row())],
    [20, async (text) => api.post(`/tasks/${(await done(text)).id}/archive`)],
    [21, (text) => instance.launch(agent, text)],
    [5, (description) => api.post('/tasks', { description })],
    [1, (text) => instance.launch(failing, text, {}, failed)],
    [1, (text) => instance.launch(agent, text, row({ base_branch: 'gone' }), failed)],
    [1, (text) => stack.launch(paused, text)],
    [1, (description) => line.addTask('Limited', { description })],
  ];
}

async function addCatalog({ api, stack }) {
  const command = [program('../support/instant-agent')];
  const add = (name, env) => api.post('/agent-profiles', { name, command, env, idle_timeout_s: 0 });
  const catalog = {
    agent: await add('instant'),
    failing: await add('failing', { AGENT_FAILS: '1' }),
    paused: await add('paused'),
    line: await addWorkflow(api, { Limited: { wip_limit: 1 }, Out: {} }, { name: 'line' }),
    repository: await stack.addRepository(Repository.origin().url, { name: 'billing' }),
  };
  await api.post('/ops/pause', { agent_profile_id: 'paused' });
  await catalog.line.addTask('Limited', { title: 'Holds the slot' });
  return catalog;
}

/** A filter that only these match has to go past every other task. They are not copied. */
async function addOldest(instance, { agent }) {
  const colleague = await instance.api.asRole('member');
  const fields = { description: `Tune the ${RARE_TEXT}`, workflow_step_id: 'Review' };
  await colleague.post('/tasks', fields);
  const { id } = await instance.launch(agent, 'The last of the oldest');
  return id;
}

async function addOriginals(instance, catalog) {
  const makers = kindsOf(instance, catalog).flatMap(([count, make]) => Array(count).fill(make));
  // A stride that shares no factor with a hundred mixes the kinds.
  const mixed = makers.map((_, i) => makers[(i * 37) % ORIGINALS]);
  const textOf = (i) => `Fix ${COMMON_TEXT} bug ${i}\n${SENTENCE.repeat(1 + (i % 7))}`;
  await Promise.all(mixed.map((make, i) => make(textOf(i))));
  const busy = `SELECT FROM tasks WHERE launcher_epoch <> 0 OR wake_at < now() + interval '1 min'`;
  await waitFor('the tasks to rest', async () => (await instance.stack.rows(busy)).length === 0);
}

// An id begins with its time in 4,096ths of a millisecond. The copies' ids follow the last original.
const PLAN_COPIES = `
  CREATE UNLOGGED TABLE copies AS
  WITH originals AS (SELECT array_agg(id ORDER BY id) AS ids FROM tasks WHERE id > :'after'),
       start AS (SELECT (extract(epoch FROM now()) * 1000)::bigint AS ms)
  SELECT (lpad(to_hex(ms + n / 4096), 12, '0') || '7' || lpad(to_hex(n % 4096), 3, '0') || '8'
          || left(md5(n::text), 15))::uuid AS copy_id,
         ids[1 + n % cardinality(ids)] AS original_id
    FROM originals, start, generate_series(0, :count - 1) AS n;
  ANALYZE copies`;

// Each table that holds tasks, with its columns as they are now.
const FIND_TABLES = `
  SELECT table_name AS name, array_agg(column_name::text ORDER BY ordinal_position) AS columns
    FROM information_schema.columns WHERE table_schema = 'public' AND is_generated = 'NEVER'
     AND table_name IN (SELECT tablename FROM pg_tables)
   GROUP BY 1 HAVING table_name = 'tasks' OR bool_or(column_name = 'task_id')`;

const FINISH = `
  DELETE FROM task_tallies;
  INSERT INTO task_tallies (workflow_step_id, state, waiting_for, has_error, archived, share, tasks)
  SELECT workflow_step_id, state, waiting_for, has_error, archived_at IS NOT NULL, 0, count(*)
    FROM tasks GROUP BY 1, 2, 3, 4, 5;
  INSERT INTO projection_backlog (task_id, seq)
  SELECT task_id, max(seq) FROM failure_states GROUP BY 1 ON CONFLICT DO NOTHING;
  DROP TABLE copies`;

/** Other ids need only differ within a task, but an incident lists its failures by theirs. */
function copyStatement({ name, columns }) {
  const key = name === 'tasks' ? 'id' : 'task_id';
  const changed = {
    ...(name === 'failure_states' && { id: 'copy_id' }),
    [key]: 'copy_id',
  };
  const values = columns.map((column) => changed[column] ?? `original."${column}"`);
  return `
    SET synchronous_commit = off; SET enable_nestloop = off; SET enable_mergejoin = off;
    INSERT INTO ${name} ("${columns.join('", "')}")
    SELECT ${values.join(', ')} FROM copies JOIN ${name} original ON original.${key} = original_id`;
}

async function copyOriginals(stack, after, count) {
  const tables = (await stack.rows(FIND_TABLES)).filter(
    ({ name }) => !DERIVED_TABLES.includes(name),
  );
  await stack.sql(PLAN_COPIES, { after, count });
  // No service sees a task before its other rows are there.
  const others = tables.filter(({ name }) => name !== 'tasks');
  await Promise.all(others.map((table) => stack.sql(copyStatement(table))));
  await stack.sql(`BEGIN; ${copyStatement(tables.find(({ name }) => name === 'tasks'))};
    ${FINISH}; COMMIT`);
  const isProjected = async () =>
    (await stack.rows('TABLE projection_backlog LIMIT 1')).length === 0;
  await waitFor('every failure to be projected', isProjected, SLOW);
  // What PostgreSQL would have done by itself while the tasks came in.
  await stack.sql('VACUUM (ANALYZE); CHECKPOINT');
}

/** Does nothing to an instance that an earlier run filled. */
export async function fill(instance) {
  if ((await instance.api.get('/tasks?limit=1')).total > 0) {
    return;
  }
  const catalog = await addCatalog(instance);
  const lastOfOldest = await addOldest(instance, catalog);
  await addOriginals(instance, catalog);
  if (instance.size > ORIGINALS) {
    await copyOriginals(instance.stack, lastOfOldest, instance.size - ORIGINALS);
  }
}
