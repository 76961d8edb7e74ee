#include "services/workflow-engine/store/step_store.h"

#define LIMITED_STEPS                                                                              \
    "  FROM workflow_steps s"                                                                      \
    " WHERE s.wip_limit > 0"                                                                       \
    "   AND s.workflow_id = ANY ($1::uuid[] ||"                                                    \
    "                            ARRAY(SELECT workflow_id FROM tasks WHERE id = ANY ($2)))"

#define IN_LINE "FROM tasks WHERE workflow_step_id = s.id AND NOT admitted AND archived_at IS NULL"

static const db_statement_t LOCK_STEPS = {.sql = "SELECT s.id" LIMITED_STEPS
                                                 " ORDER BY s.id FOR NO KEY UPDATE"};

static const db_statement_t SELECT_LOADS = {
    .sql = "SELECT s.id, s.admitted_tasks,"
           "       (SELECT true " IN_LINE
           " ORDER BY priority DESC, queued_at LIMIT 1) AS has_queue" LIMITED_STEPS};

static const db_statement_t ADMIT = {
    .sql = "UPDATE workflow_steps s SET admitted_tasks = s.admitted_tasks + r.admitted_tasks"
           "  FROM {rows} WHERE s.id = r.id",
    .row_type = &step_load__descriptor};

/* Each arm walks an index from its head, so the length of the line costs nothing. */
#define ADMISSIBLE                                                                                 \
    "SELECT next.id, s.id"                                                                         \
    "  FROM workflow_steps s,"                                                                     \
    "       LATERAL ((SELECT id " IN_LINE " ORDER BY priority DESC, queued_at, id)"                \
    "                UNION ALL"                                                                    \
    "                (SELECT id FROM tasks WHERE workflow_step_id = s.pull_from_step_id"           \
    "                    AND pullable ORDER BY priority DESC, entered_step_at, id)"                \
    "                LIMIT least(s.wip_limit - s.admitted_tasks, 256)) next"                       \
    " WHERE s.wip_limit > 0 AND s.admitted_tasks < s.wip_limit"

static const db_statement_t SELECT_ALL_ADMISSIBLE = {.sql = ADMISSIBLE};
static const db_statement_t SELECT_ADMISSIBLE = {.sql = ADMISSIBLE " AND s.id = ANY ($1)"};

db_query_t *step_store_lock(db_batch_t *batch, const char *const *workflow_ids,
                            size_t workflow_count, const char *const *task_ids, size_t task_count)
{
    /* Two statements, so that the second sees what was committed while the first waited. */
    const db_statement_t *const statements[] = {&LOCK_STEPS, &SELECT_LOADS};
    db_query_t *query = NULL;
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        query = db_add(batch, statements[i]);
        db_bind_ids(query, workflow_ids, workflow_count);
        db_bind_ids(query, task_ids, task_count);
    }
    return query;
}

void step_store_admit(db_batch_t *batch, StepLoad *const *changes, size_t count)
{
    db_add_rows(batch, &ADMIT, changes, count);
}

db_query_t *step_store_find_admissible(db_batch_t *batch, const char *const *step_ids, size_t count)
{
    if (count == 0) {
        return db_add(batch, &SELECT_ALL_ADMISSIBLE);
    }
    db_query_t *query = db_add(batch, &SELECT_ADMISSIBLE);
    db_bind_ids(query, step_ids, count);
    return query;
}
