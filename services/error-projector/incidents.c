#include "services/error-projector/incidents.h"

#include "common/db/incident_sql.h"

static const db_statement_t LOCK_INCIDENTS = {.sql = LOCK_INCIDENTS_SQL};

static const db_statement_t TAKE_OUT = {
    .sql =
        "WITH removed AS ("
        "  DELETE FROM incident_failures WHERE task_id = ANY ($1::uuid[])"
        "  RETURNING incident_id AS id, recovering)"
        " UPDATE incidents SET active_count = active_count - r.failures,"
        "  recovering_count = recovering_count - r.recoveries"
        " FROM (SELECT id, count(*) AS failures, count(*) FILTER (WHERE recovering) AS recoveries"
        "  FROM removed GROUP BY id) r"
        " WHERE incidents.id" DB_IS_ROW_ID};

/* A repository or profile is known by its workspace and name. A launcher is known by its id, in all
 * workspaces but a storm's. A session's failure that offers no action only repeats the task's.
 * OFFSET 0 makes each step a look-up by key: a plan made on empty tables walks all tasks instead.
 */
static const db_statement_t PUT_IN = {
    .sql = "WITH active AS ("
           "  SELECT state.*, tasks.workspace_id, storm,"
           "    CASE WHEN state.launcher_id IS NULL OR storm THEN tasks.workspace_id END AS within,"
           "    CASE WHEN state.launcher_id IS NULL THEN state.resource ELSE '' END AS name,"
           "    coalesce(state.resource_kind, '') AS kind"
           "  FROM unnest($1::uuid[]) AS wanted (id),"
           "  LATERAL (SELECT active FROM error_summaries WHERE task_id = wanted.id OFFSET 0) r,"
           "  LATERAL (SELECT workspace_id, archived_at,"
           "             (SELECT storm FROM workspaces WHERE id = workspace_id) AS storm"
           "           FROM tasks WHERE id = wanted.id OFFSET 0) tasks,"
           "  jsonb_to_recordset(r.active) AS listed (seq bigint),"
           "  LATERAL (SELECT * FROM failure_states"
           "           WHERE task_id = wanted.id AND seq = listed.seq OFFSET 0) state"
           "  WHERE archived_at IS NULL AND storm IS NOT NULL"
           "    AND (state.scope <> 'session' OR state.recovery_actions IS NOT NULL)),"
           " grouped AS ("
           "  SELECT *, encode(substr(sha256(convert_to("
           "    jsonb_build_array(within, launcher_id, category, cause, kind, name)::text,"
           "    'UTF8')), 1, 16), 'hex')::uuid AS incident_id"
           "  FROM active),"
           " added AS ("
           "  INSERT INTO incident_failures (task_id, failure_id, incident_id, workspace_id, seq,"
           "    first_occurred_at, occurred_at, recovering)"
           "  SELECT task_id, id, incident_id, workspace_id, seq,"
           "    (SELECT min(occurred_at) FROM failure_states earlier"
           "     WHERE earlier.task_id = grouped.task_id AND earlier.id = grouped.id"
           "       AND earlier.cause = grouped.cause),"
           "    occurred_at, recovering"
           "  FROM grouped)"
           " INSERT INTO incidents (id, workspace_id, launcher_id, storm, category, cause,"
           "  resource_kind, resource, active_count, recovering_count)"
           " SELECT incident_id, within, launcher_id, storm, category, cause, kind, name,"
           "  count(*), count(*) FILTER (WHERE recovering)"
           " FROM grouped GROUP BY 1, 2, 3, 4, 5, 6, 7, 8"
           " ON CONFLICT (id) DO UPDATE"
           " SET active_count = incidents.active_count + excluded.active_count,"
           "  recovering_count = incidents.recovering_count + excluded.recovering_count"};

static const db_statement_t END_INCIDENTS = {.sql = "DELETE FROM incidents WHERE active_count = 0"};

/* A failed retry stays in its failure's record, under a new stamp. A recovery may be projected
 * before the engine has stored that it was accepted, so the unanswered ones are followed too. */
static const db_statement_t FOLLOW_RETRIES = {
    .sql = "UPDATE retry_outcomes o SET result = coalesce(("
           "  SELECT CASE WHEN state.stamp <> o.stamp THEN 'failed_again'"
           "    WHEN resolved THEN 'recovered' WHEN recovering THEN 'recovering' END"
           "  FROM failure_states state WHERE state.task_id = o.task_id AND state.id = o.failure_id"
           "  ORDER BY state.seq DESC LIMIT 1), 'interrupted')"
           " WHERE task_id = ANY ($1::uuid[])"
           "  AND sends > 0 AND result IN ('recovering', 'interrupted')"};

static const db_statement_t DROP_INCIDENTS = {
    .sql = "WITH members AS (DELETE FROM incident_failures) DELETE FROM incidents"};

void incidents_lock(db_batch_t *batch)
{
    db_add(batch, &LOCK_INCIDENTS);
}

void incidents_regroup(db_batch_t *batch, const char *const *task_ids, size_t count)
{
    db_bind_ids(db_add(batch, &TAKE_OUT), task_ids, count);
    db_bind_ids(db_add(batch, &PUT_IN), task_ids, count);
    db_add(batch, &END_INCIDENTS);
    db_bind_ids(db_add(batch, &FOLLOW_RETRIES), task_ids, count);
}

void incidents_drop(db_batch_t *batch)
{
    db_add(batch, &DROP_INCIDENTS);
}
