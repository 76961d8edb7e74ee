/* The statements of store/task_writer.c. */
#include "common/base/proto.h"
#include "common/db/task_rows.h"
#include "tests/simulation/database/statements.h"

static progress_t insert_rows(transaction_t *transaction, db_query_t *query)
{
    return rows_insert(transaction, table_of(query->statement->row_type), query->rows);
}

static void put_part(transaction_t *transaction, table_t table, const void *part)
{
    bool locked = row_lock(transaction, table, part);
    expect(locked, "another holds a part of a task");
    if (locked) {
        row_put(transaction, table, part);
    }
}

/* TABLE_SESSIONS and TABLE_PROMPTS hold all of them, unpacked, wherever they are stored. So each
 * write of a task's row also replaces what that row held. The task's lock covers them. */
static void unpack_task(transaction_t *transaction, const TaskRecord *before,
                        const TaskRecord *after)
{
    const TaskAggregate *dropped = parts_on_row(before);
    const TaskAggregate *kept = parts_on_row(after);
    rows_t prompts = {(const void **)dropped->prompts, dropped->n_prompts};
    expect(rows_delete(transaction, TABLE_PROMPTS, prompts), "another holds a task's prompt");
    if (kept->n_prompts) {
        put_part(transaction, TABLE_PROMPTS, kept->prompts[0]);
    }
    if (kept->n_sessions) {
        put_part(transaction, TABLE_SESSIONS, kept->sessions[0]);
    }
}

static progress_t insert_tasks(transaction_t *transaction, db_query_t *query)
{
    for (size_t i = 0; i < query->rows.count; i++) {
        const TaskRecord *task = query->rows.items[i];
        if (visible_row(transaction, TABLE_RECEIPTS, &(Receipt){.id = task->id})) {
            return STATEMENT_CONFLICT;
        }
    }
    progress_t progress = insert_rows(transaction, query);
    for (size_t i = 0; progress == STATEMENT_DONE && i < query->rows.count; i++) {
        unpack_task(transaction, NULL, query->rows.items[i]);
    }
    return progress;
}

static rows_t unpack_sessions(rows_t rows)
{
    rows_t sessions = {0};
    for (size_t i = 0; i < rows.count; i++) {
        ARENA_PUSH(simulation.arena, sessions.items, sessions.count,
                   session_unpack(simulation.arena, rows.items[i]));
    }
    return sessions;
}

static progress_t insert_sessions(transaction_t *transaction, db_query_t *query)
{
    return rows_insert(transaction, TABLE_SESSIONS, unpack_sessions(query->rows));
}

static progress_t update_sessions(transaction_t *transaction, db_query_t *query)
{
    rows_t sessions = unpack_sessions(query->rows);
    if (!rows_lock(transaction, TABLE_SESSIONS, sessions)) {
        return STATEMENT_WAITS;
    }
    for (size_t i = 0; i < sessions.count; i++) {
        if (visible_row(transaction, TABLE_SESSIONS, sessions.items[i])) {
            row_put(transaction, TABLE_SESSIONS, sessions.items[i]);
        }
    }
    return STATEMENT_DONE;
}

static progress_t insert_failure_states(transaction_t *transaction, db_query_t *query)
{
    if (!rows_lock(transaction, TABLE_BACKLOG, query->rows)) {
        return STATEMENT_WAITS;
    }
    progress_t progress = insert_rows(transaction, query);
    return progress == STATEMENT_DONE ? rows_insert(transaction, TABLE_BACKLOG, query->rows)
                                      : progress;
}

static progress_t update_rows(transaction_t *transaction, db_query_t *query)
{
    table_t table = table_of(query->statement->row_type);
    if (!rows_lock(transaction, table, query->rows)) {
        return STATEMENT_WAITS;
    }
    for (size_t i = 0; i < query->rows.count; i++) {
        const void *stored = visible_row(transaction, table, query->rows.items[i]);
        if (stored) {
            row_put(transaction, table, query_assign(query, stored, query->rows.items[i]));
        }
    }
    return STATEMENT_DONE;
}

static bool versions_are_behind_by(const transaction_t *transaction, rows_t tasks, int64_t distance)
{
    for (size_t i = 0; i < tasks.count; i++) {
        const TaskRecord *task = tasks.items[i];
        const TaskRecord *stored = visible_row(transaction, TABLE_TASKS, task);
        if (!stored || stored->version != task->version - distance) {
            REACHED(VERSION_CONFLICT);
            return false;
        }
    }
    return true;
}

static progress_t update_tasks(transaction_t *transaction, db_query_t *query)
{
    if (!rows_lock(transaction, TABLE_TASKS, query->rows)) {
        return STATEMENT_WAITS;
    }
    if (!versions_are_behind_by(transaction, query->rows, 1)) {
        return STATEMENT_CONFLICT;
    }
    for (size_t i = 0; i < query->rows.count; i++) {
        const TaskRecord *task = query->rows.items[i];
        unpack_task(transaction, visible_row(transaction, TABLE_TASKS, task), task);
    }
    return update_rows(transaction, query);
}

static progress_t require_unchanged(transaction_t *transaction, db_query_t *query)
{
    return versions_are_behind_by(transaction, query->rows, 0) ? STATEMENT_DONE
                                                               : STATEMENT_CONFLICT;
}

static progress_t delete_prompts(transaction_t *transaction, db_query_t *query)
{
    rows_t others = parts_beside_rows(transaction, query->rows);
    return rows_delete(transaction, TABLE_PROMPTS, others) ? STATEMENT_DONE : STATEMENT_WAITS;
}

/* If it has to wait, it deletes what is left when it runs again. */
static progress_t purge_tasks(transaction_t *transaction, db_query_t *query)
{
    for (size_t i = 0; i < query->parameters[0].count; i++) {
        Receipt *receipt = PROTO_NEW(simulation.arena, receipt);
        receipt->id = arena_text(simulation.arena, query->parameters[0].texts[i]);
        if (!row_lock(transaction, TABLE_RECEIPTS, receipt)) {
            return STATEMENT_WAITS;
        }
        row_put(transaction, TABLE_RECEIPTS, receipt);
        for (table_t table = TABLE_TASKS; table < TABLE_COUNT; table++) {
            if (!rows_delete(transaction, table, visible_rows(transaction, table, receipt->id))) {
                return STATEMENT_WAITS;
            }
        }
    }
    return STATEMENT_DONE;
}

const model_t WRITING_MODELS[] = {
    {"WHEN EXISTS (SELECT FROM receipts", insert_tasks},
    {"DELETE FROM tasks WHERE id = ANY ($1)", purge_tasks},
    {"pg_logical_emit_message", ignore_statement},
    {"AND t.version = r.version - 1 RETURNING", update_tasks},
    {"(ARRAY[r.id]) AND t.version = r.version", require_unchanged},
    {"INSERT INTO other_sessions", insert_sessions},
    {"UPDATE other_sessions", update_sessions},
    {" t SET {assignments} FROM {rows}", update_rows},
    {"INSERT INTO failure_states", insert_failure_states},
    {"INSERT INTO task_tallies", ignore_statement},
    {"INSERT INTO past_launches", ignore_statement},
    {"({columns}) SELECT * FROM {rows}", insert_rows},
    {"DELETE FROM other_prompts p USING", delete_prompts},
    {0},
};
