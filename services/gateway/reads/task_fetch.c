#include "services/gateway/reads/task_fetch.h"

/* A place in line changes whenever a task ahead of it moves, so it is counted and never stored.
 * Each line that holds one of the tasks is walked once, in the order of tasks_awaiting_admission,
 * and only as far as the last of them. */
static const db_statement_t READ_PLACES_IN_LINE = {
    .sql = "SELECT array_position($1::uuid[], found.id), found.place"
           "  FROM (SELECT workflow_step_id, count(*) AS wanted FROM tasks"
           "         WHERE id = ANY ($1) AND waiting_for = 'wip_slot' GROUP BY 1) AS step,"
           "       LATERAL (SELECT *"
           "                  FROM (SELECT id, row_number() OVER"
           "                                   (ORDER BY priority DESC, queued_at, id) AS place"
           "                          FROM tasks"
           "                         WHERE workflow_step_id = step.workflow_step_id"
           "                           AND NOT admitted AND archived_at IS NULL) AS line"
           "                 WHERE line.id = ANY ($1) LIMIT step.wanted) AS found",
};

struct task_fetch {
    task_reader_t *reader;
    db_query_t *places;
    size_t count;
};

task_fetch_t *task_fetch_add(db_batch_t *batch, const char *const *task_ids, size_t count)
{
    task_fetch_t *fetch = ARENA_NEW(db_batch_arena(batch), task_fetch_t);
    fetch->count = count;
    if (count) {
        fetch->reader = task_reader_add(batch, task_ids, count, TASK_FAILURES_FROM_PROJECTION);
        fetch->places = db_add(batch, &READ_PLACES_IN_LINE);
        db_bind_ids(fetch->places, task_ids, count);
    }
    return fetch;
}

TaskAggregate **task_fetch_take(const task_fetch_t *fetch, arena_t *arena)
{
    if (fetch->count == 0) {
        return ARENA_ARRAY(arena, TaskAggregate *, 0);
    }
    TaskAggregate **tasks = task_reader_tasks(fetch->reader, arena);
    for (size_t row = 0; row < db_row_count(fetch->places); row++) {
        TaskAggregate *task = tasks[db_integer(fetch->places, row, 0) - 1];
        task->record->queue_position = (int32_t)db_integer(fetch->places, row, 1);
    }
    for (size_t i = 0; i < fetch->count; i++) {
        if (tasks[i] && tasks[i]->record->deleted_at) {
            tasks[i] = NULL;
        }
    }
    return tasks;
}
