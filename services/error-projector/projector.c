#include "services/error-projector/projector.h"

#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/db/db.h"
#include "common/failure/failure.h"
#include "common/service/alarm.h"
#include "common/service/metrics.h"
#include "common/service/queue_meter.h"
#include "proto/records.pb-c.h"
#include "services/error-projector/incidents.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_TASKS = 256
};

/* Asking a table that no engine has made yet would put an error in the server's log. */
static const db_statement_t FIND_BACKLOG = {
    .sql = "SELECT WHERE to_regclass('projection_backlog') IS NOT NULL"};

static const db_statement_t READ_BACKLOG = {
    .sql = "SELECT task_id, max(seq) AS failure_count FROM projection_backlog"
           " WHERE task_id > $1::uuid GROUP BY task_id ORDER BY task_id LIMIT $2::bigint"};

static const db_statement_t READ_STATES = {
    .sql = "SELECT * FROM failure_states WHERE task_id = ANY ($1::uuid[]) ORDER BY task_id, seq"};

/* The lock skips a task that is being deleted. It is taken in id order, as engines take theirs. */
static const db_statement_t WRITE_SUMMARIES = {
    .sql = "WITH written AS ("
           "  INSERT INTO error_summaries AS summary (task_id, failure_count, active)"
           "  SELECT r.task_id, r.failure_count, r.active"
           "  FROM {rows} JOIN tasks ON tasks.id" DB_IS_ROW_TASK_ID
           "  ORDER BY r.task_id FOR KEY SHARE OF tasks"
           "  ON CONFLICT (task_id) DO UPDATE"
           "  SET failure_count = excluded.failure_count, active = excluded.active"
           "  WHERE summary.failure_count < excluded.failure_count"
           "  RETURNING task_id)"
           " SELECT task_id, (SELECT workspace_id FROM tasks WHERE id = task_id) AS workspace_id"
           " FROM written",
    .row_type = &error_summary__descriptor};

static const db_statement_t CLEAR_BACKLOG = {
    .sql = "DELETE FROM projection_backlog AS backlog USING {rows}"
           " WHERE backlog.task_id" DB_IS_ROW_TASK_ID " AND backlog.seq <= r.failure_count"
           " RETURNING (extract(epoch FROM now() - backlog.created_at) * 1000000)::bigint",
    .row_type = &error_summary__descriptor,
    .only = "task_id failure_count"};

static const db_statement_t DROP_SUMMARIES = {.sql = "DELETE FROM error_summaries"};

static const db_statement_t REFILL_BACKLOG = {
    .sql = "INSERT INTO projection_backlog (task_id, seq)"
           " SELECT task_id, max(seq) FROM failure_states GROUP BY task_id"
           " ON CONFLICT DO NOTHING"};

struct projector {
    projector_handlers_t handlers;
    db_t *db;
    alarm_t *next_pass;
    bool has_schema;
    bool passing;
    bool woken_meanwhile;
    bool pass_complete;

    /* The batch under way. */
    arena_t *arena;
    ErrorSummary **summaries; /* in order of task id */
    const char **task_ids;
    size_t summary_count;
    db_query_t *query;
    const db_query_t *cleared;
};

static void end_pass(projector_t *projector, bool complete)
{
    projector->passing = false;
    arena_reset(projector->arena);
    if (projector->woken_meanwhile) {
        alarm_soon(projector->next_pass);
    }
    if (projector->handlers.on_pass_ended) {
        projector->handlers.on_pass_ended(projector->handlers.context, complete);
    }
}

static void read_backlog(projector_t *projector, const char *after_task_id);

/* A batch that was refused stays in the backlog, and does not hold up those behind it. */
static void end_batch(projector_t *projector, db_outcome_t outcome)
{
    projector->pass_complete = projector->pass_complete && outcome != DB_REFUSED;
    if (outcome == DB_UNAVAILABLE) {
        end_pass(projector, false);
    } else if (outcome == DB_CONFLICT) {
        read_backlog(projector, ID_BEFORE_ALL);
    } else if (projector->summary_count == BATCH_TASKS) {
        read_backlog(projector, projector->summaries[BATCH_TASKS - 1]->task_id);
    } else {
        end_pass(projector, projector->pass_complete);
    }
}

static int compare_with_summary(const void *task_id, const void *summary)
{
    return strcmp(task_id, (*(ErrorSummary *const *)summary)->task_id);
}

static void log_summary(const projector_t *projector, const char *task_id)
{
    const ErrorSummary *summary = *(ErrorSummary *const *)bsearch(
        task_id, (const void *)projector->summaries, projector->summary_count,
        sizeof(ErrorSummary *), compare_with_summary);
    const char *newest = summary->n_active ? summary->active[summary->n_active - 1]->stamp : NULL;
    log_write(LOG_LEVEL_INFO, (log_subject_t){.task_id = summary->task_id, .error_stamp = newest},
              "projected: %zu active", summary->n_active);
}

static void measure_lag(const db_query_t *cleared)
{
    queue_count_left(QUEUE_PROJECTION_BACKLOG, db_row_count(cleared));
    for (size_t row = 0; row < db_row_count(cleared); row++) {
        metric_observe(METRIC_PROJECTION_LAG_SECONDS, NO_LABELS,
                       (double)db_integer(cleared, row, 0) / 1e6);
    }
}

static void on_written(void *context, db_outcome_t outcome)
{
    projector_t *projector = context;
    if (outcome == DB_OK) {
        measure_lag(projector->cleared);
    }
    const projector_handlers_t *handlers = &projector->handlers;
    if (outcome == DB_OK && handlers->on_projected) {
        /* Another projector may have written some of the batch first. */
        for (size_t i = 0; i < db_row_count(projector->query); i++) {
            ErrorsProjected *written =
                db_row(projector->query, i, projector->arena, &errors_projected__descriptor);
            log_summary(projector, written->task_id);
            handlers->on_projected(handlers->context, written);
        }
    }
    end_batch(projector, outcome);
}

/* Both lists are in order of task id. States may be newer than the backlog that was read. */
static void summarise(projector_t *projector, Failure *const *states, size_t state_count)
{
    size_t end = 0;
    for (size_t i = 0; i < projector->summary_count; i++) {
        ErrorSummary *summary = projector->summaries[i];
        size_t start = end;
        while (end < state_count && text_equal(states[end]->task_id, summary->task_id)) {
            end++;
        }
        if (end > start) {
            summary->failure_count = states[end - 1]->seq;
            summary->active =
                failure_active(projector->arena, states + start, end - start, &summary->n_active);
        }
    }
}

static void on_states_read(void *context, db_outcome_t outcome)
{
    projector_t *projector = context;
    if (outcome != DB_OK) {
        end_batch(projector, outcome);
        return;
    }
    summarise(projector, db_rows(projector->query, projector->arena, &failure__descriptor),
              db_row_count(projector->query));
    db_batch_t *batch = db_batch_new();
    incidents_lock(batch);
    projector->query =
        db_add_rows(batch, &WRITE_SUMMARIES, projector->summaries, projector->summary_count);
    incidents_regroup(batch, projector->task_ids, projector->summary_count);
    projector->cleared =
        db_add_rows(batch, &CLEAR_BACKLOG, projector->summaries, projector->summary_count);
    db_submit(projector->db, &batch, on_written, projector);
}

static void on_backlog_read(void *context, db_outcome_t outcome)
{
    projector_t *projector = context;
    if (outcome != DB_OK || db_row_count(projector->query) == 0) {
        end_pass(projector, outcome == DB_OK && projector->pass_complete);
        return;
    }
    arena_reset(projector->arena);
    projector->summary_count = db_row_count(projector->query);
    projector->summaries = db_rows(projector->query, projector->arena, &error_summary__descriptor);
    projector->task_ids = ARENA_ARRAY(projector->arena, const char *, projector->summary_count);
    for (size_t i = 0; i < projector->summary_count; i++) {
        projector->task_ids[i] = projector->summaries[i]->task_id;
    }
    db_batch_t *batch = db_batch_new();
    projector->query = db_add(batch, &READ_STATES);
    db_bind_ids(projector->query, projector->task_ids, projector->summary_count);
    db_submit(projector->db, &batch, on_states_read, projector);
}

static void read_backlog(projector_t *projector, const char *after_task_id)
{
    db_batch_t *batch = db_batch_new();
    projector->query = db_add(batch, &READ_BACKLOG);
    db_bind_id(projector->query, after_task_id);
    db_bind_integer(projector->query, BATCH_TASKS);
    db_submit(projector->db, &batch, on_backlog_read, projector);
}

static void on_backlog_sought(void *context, db_outcome_t outcome)
{
    projector_t *projector = context;
    projector->has_schema = outcome == DB_OK && db_row_count(projector->query) > 0;
    if (projector->has_schema) {
        read_backlog(projector, ID_BEFORE_ALL);
    } else {
        end_pass(projector, false);
    }
}

static void start_pass(void *context)
{
    projector_t *projector = context;
    projector->passing = true;
    projector->woken_meanwhile = false;
    projector->pass_complete = true;
    if (projector->has_schema) {
        read_backlog(projector, ID_BEFORE_ALL);
        return;
    }
    db_batch_t *batch = db_batch_new();
    projector->query = db_add(batch, &FIND_BACKLOG);
    db_submit(projector->db, &batch, on_backlog_sought, projector);
}

bool projector_has_schema(const projector_t *projector)
{
    return projector->has_schema;
}

void projector_wake(projector_t *projector)
{
    if (projector->passing) {
        projector->woken_meanwhile = true;
    } else {
        alarm_soon(projector->next_pass);
    }
}

static void on_backlog_refilled(void *context, db_outcome_t outcome)
{
    if (outcome == DB_OK) {
        start_pass(context);
    } else if (outcome == DB_CONFLICT) {
        projector_rebuild(context);
    } else {
        end_pass(context, false);
    }
}

void projector_rebuild(projector_t *projector)
{
    projector->passing = true;
    db_batch_t *batch = db_batch_new();
    incidents_lock(batch);
    incidents_drop(batch);
    db_add(batch, &DROP_SUMMARIES);
    db_add(batch, &REFILL_BACKLOG);
    db_submit(projector->db, &batch, on_backlog_refilled, projector);
}

projector_t *projector_new(const service_t *service, projector_handlers_t handlers)
{
    projector_t *projector = memory_new(sizeof *projector);
    projector->handlers = handlers;
    projector->db = db_new(service->loop, service->settings.database_url);
    projector->next_pass = alarm_new(service->loop, start_pass, projector);
    projector->arena = arena_new();
    return projector;
}

void projector_destroy(projector_t **projector)
{
    if (*projector) {
        db_destroy(&(*projector)->db);
        alarm_destroy(&(*projector)->next_pass);
        arena_destroy(&(*projector)->arena);
        free(*projector);
        *projector = NULL;
    }
}
