#include "services/workflow-engine/store/tally_store.h"

#include "common/base/proto.h"
#include "common/base/text.h"

#define STANDING "state, waiting_for, has_error, archived"
#define INSERT "INSERT INTO task_tallies AS t (workflow_step_id, " STANDING ", share, tasks)"
#define OR_ADD                                                                                     \
    " ON CONFLICT ON CONSTRAINT task_tallies_pkey DO UPDATE SET tasks = t.tasks + excluded.tasks"

/* Engines seldom have the same share, and so seldom wait for each other's commits. */
static const db_statement_t ADD = {.sql = INSERT " SELECT workflow_step_id, " STANDING
                                                 ", pg_backend_pid() % 16, tasks"
                                                 " FROM {rows} ORDER BY 1, 2, 3, 4, 5" OR_ADD,
                                   .row_type = &task_tally__descriptor};

static const db_statement_t MOVE = {
    .sql = "WITH moved AS (DELETE FROM task_tallies WHERE workflow_step_id = $1 RETURNING *)" INSERT
           " SELECT $2, " STANDING ", share, tasks FROM moved" OR_ADD};

static bool is_counted_by(const TaskRecord *task, const TaskTally *tally)
{
    return tally->state == task->state && tally->waiting_for == task->waiting_for &&
           !tally->has_error == !task->has_error && !tally->archived == !task->archived_at &&
           text_equal(tally->workflow_step_id, task->workflow_step_id);
}

void tally_count(tally_changes_t *changes, arena_t *arena, const TaskAggregate *task, int sign)
{
    if (!task || task->record->deleted_at) {
        return;
    }
    const TaskRecord *record = task->record;
    for (size_t i = 0; i < changes->count; i++) {
        if (is_counted_by(record, changes->rows[i])) {
            changes->rows[i]->tasks += sign;
            return;
        }
    }
    TaskTally *tally = PROTO_NEW(arena, task_tally);
    tally->workflow_step_id = record->workflow_step_id;
    tally->state = record->state;
    tally->waiting_for = record->waiting_for;
    tally->has_error = record->has_error;
    tally->archived = record->archived_at != 0;
    tally->tasks = sign;
    ARENA_PUSH(arena, changes->rows, changes->count, tally);
}

void tally_store_add(db_batch_t *batch, tally_changes_t *changes)
{
    size_t kept = 0;
    for (size_t i = 0; i < changes->count; i++) {
        if (changes->rows[i]->tasks) {
            changes->rows[kept++] = changes->rows[i];
        }
    }
    changes->count = kept;
    db_add_rows(batch, &ADD, changes->rows, changes->count);
}

void tally_store_move(db_batch_t *batch, const char *from_step_id, const char *to_step_id)
{
    db_query_t *query = db_add(batch, &MOVE);
    db_bind_id(query, from_step_id);
    db_bind_id(query, to_step_id);
}
