#include "services/workflow-engine/configuration/step_tasks.h"

#include "services/workflow-engine/store/tally_store.h"

#define IS_IN_STEP " = ANY (ARRAY(SELECT id FROM (" ALL_TASKS_OF_STEP("$1::uuid") ") AS t))"

/* A step's own prompt that no agent has seen would be composed for a step that did not ask. */
static const db_statement_t DROP_AUTOMATIC_PROMPTS = {
    .sql = "DELETE FROM other_prompts WHERE origin = 'workflow' AND NOT transcribed"
           "   AND task_id" IS_IN_STEP};

/* As step_enter does, without a slot or an automatic start. $3 is the time. */
static const db_statement_t MOVE_TASKS = {
    .sql =
        "WITH moved AS ("
        "    UPDATE tasks"
        "       SET workflow_step_id = $2::uuid, entered_step_at = $3::timestamptz,"
        "           version = version + 1, revision = revision + 1, updated_at = $3,"
        "           event_count = event_count + 1, wake_at = $3,"
        "           admitted = false, pullable = false,"
        "           queued_at = CASE WHEN archived_at IS NULL THEN $3 END,"
        "           completed_at = CASE WHEN archived_at IS NOT NULL THEN completed_at END,"
        "           enter_deferred = enter_deferred OR archived_at IS NULL,"
        "           auto_start_deferred = false, session_chosen = false,"
        "           prompted_in_step = false, step_signalled = false, requested_step_id = NULL,"
        "           \"check\" = '', checking_at = NULL"
        "     WHERE id" IS_IN_STEP " RETURNING id, event_count)"
        " INSERT INTO history (task_id, seq, created_at, kind, cause, actor, from_step_name,"
        "                      to_step_name, detail, request_key)"
        " SELECT id, event_count, $3, 'moved', 'step_deleted', $4::text, $5::text, $6::text, '', ''"
        "   FROM moved"};

#define ON_BOARD "workflow_step_id = $1::uuid AND archived_at IS NULL"
#define WAKE "UPDATE tasks SET wake_at = $2::timestamptz, version = version + 1 WHERE " ON_BOARD

static const db_statement_t WAKE_TASKS = {.sql = WAKE};
static const db_statement_t WAKE_QUEUED_TASKS = {.sql = WAKE " AND NOT admitted"};

static const db_statement_t COUNT_TASKS = {
    .sql = "UPDATE workflow_steps"
           "   SET admitted_tasks = (SELECT count(*) FROM tasks WHERE " ON_BOARD " AND admitted)"
           " WHERE id = $1"};

static db_query_t *add_for_step(db_batch_t *batch, const db_statement_t *statement,
                                const Step *step)
{
    db_query_t *query = db_add(batch, statement);
    db_bind_id(query, step->id);
    return query;
}

static void move_tasks(db_batch_t *batch, const catalog_change_t *change, const Step *source,
                       const Step *target)
{
    add_for_step(batch, &DROP_AUTOMATIC_PROMPTS, source);
    db_query_t *query = add_for_step(batch, &MOVE_TASKS, source);
    db_bind_id(query, target->id);
    db_bind_time(query, change->now_us);
    db_bind_text(query, change->actor_name);
    db_bind_text(query, source->name);
    db_bind_text(query, target->name);
    tally_store_move(batch, source->id, target->id);
}

void step_tasks_move(db_batch_t *batch, const catalog_change_t *change)
{
    for (size_t i = 0; i < change->task_change_count; i++) {
        const step_tasks_change_t *tasks = &change->task_changes[i];
        if (tasks->verb == STEP_TASKS_MOVE) {
            move_tasks(batch, change, tasks->step, tasks->target);
        }
    }
}

void step_tasks_write(db_batch_t *batch, const catalog_change_t *change)
{
    for (size_t i = 0; i < change->task_change_count; i++) {
        const step_tasks_change_t *tasks = &change->task_changes[i];
        switch (tasks->verb) {
        case STEP_TASKS_MOVE:
            break;
        case STEP_TASKS_COUNT:
            add_for_step(batch, &COUNT_TASKS, tasks->step);
            break;
        case STEP_TASKS_WAKE:
            db_bind_time(add_for_step(batch, &WAKE_TASKS, tasks->step), change->now_us);
            break;
        case STEP_TASKS_WAKE_QUEUED:
            db_bind_time(add_for_step(batch, &WAKE_QUEUED_TASKS, tasks->step), change->now_us);
            break;
        }
    }
}
