#include "common/db/task_reader.h"

#include "common/base/proto.h"
#include "common/db/task_rows.h"
#include "common/failure/failure.h"

/* Each statement's first column is the task's place among the ids, from 1. */
#define WANTED "unnest($1::uuid[]) WITH ORDINALITY AS wanted (id, place)"
#define IS_WANTED DB_IS("wanted.id")

static const db_statement_t SELECT_TASKS = {
    .sql = "SELECT place, t.*,"
           "       (SELECT name FROM workflow_steps WHERE id = t.workflow_step_id)"
           "           AS workflow_step_name"
           "  FROM " WANTED " JOIN tasks t ON t.id" IS_WANTED};

static const db_statement_t SELECT_REPOSITORIES = {
    .sql = "SELECT place, r.* FROM " WANTED " JOIN task_repositories r ON r.task_id" IS_WANTED
           " ORDER BY r.position"};

static const db_statement_t SELECT_SESSIONS = {
    .sql = "SELECT place, s.* FROM " WANTED " JOIN other_sessions s ON s.task_id" IS_WANTED};

static const db_statement_t SELECT_PROMPTS = {
    .sql = "SELECT place, p.* FROM " WANTED " JOIN other_prompts p ON p.task_id" IS_WANTED};

static const db_statement_t SELECT_FAILURE_STATES = {
    .sql = "SELECT place, f.* FROM " WANTED " JOIN failure_states f ON f.task_id" IS_WANTED
           " ORDER BY f.seq"};

static const db_statement_t SELECT_CURRENT_SUMMARIES = {
    .sql = "SELECT place, e.* FROM " WANTED " JOIN error_summaries e ON e.task_id" IS_WANTED
           " WHERE e.failure_count = (SELECT failure_count FROM tasks WHERE id = e.task_id)"};

static const db_statement_t SELECT_UNPROJECTED_STATES = {
    .sql = "SELECT place, f.* FROM " WANTED " JOIN failure_states f ON f.task_id" IS_WANTED
           " WHERE NOT EXISTS (SELECT FROM error_summaries e WHERE e.task_id" IS_WANTED
           "                      AND e.failure_count = (SELECT failure_count FROM tasks"
           "                                              WHERE id = e.task_id))"
           " ORDER BY f.seq"};

struct task_reader {
    size_t count;
    const db_query_t *tasks;
    const db_query_t *repositories;
    const db_query_t *sessions;
    const db_query_t *prompts;
    const db_query_t *failure_states;
    const db_query_t *summaries;
};

static const db_query_t *select_for(db_batch_t *batch, const db_statement_t *statement,
                                    const char *const *task_ids, size_t count)
{
    if (count == 0) {
        return NULL;
    }
    db_query_t *query = db_add(batch, statement);
    db_bind_ids(query, task_ids, count);
    return query;
}

task_reader_t *task_reader_add(db_batch_t *batch, const char *const *task_ids, size_t count,
                               task_failures_source_t source)
{
    task_reader_t *reader = ARENA_NEW(db_batch_arena(batch), task_reader_t);
    reader->count = count;
    reader->tasks = select_for(batch, &SELECT_TASKS, task_ids, count);
    reader->repositories = select_for(batch, &SELECT_REPOSITORIES, task_ids, count);
    reader->sessions = select_for(batch, &SELECT_SESSIONS, task_ids, count);
    reader->prompts = select_for(batch, &SELECT_PROMPTS, task_ids, count);
    if (source == TASK_FAILURES_FROM_RECORDS) {
        reader->failure_states = select_for(batch, &SELECT_FAILURE_STATES, task_ids, count);
    } else {
        reader->summaries = select_for(batch, &SELECT_CURRENT_SUMMARIES, task_ids, count);
        reader->failure_states = select_for(batch, &SELECT_UNPROJECTED_STATES, task_ids, count);
    }
    return reader;
}

static size_t place_of(const db_query_t *query, size_t row)
{
    return (size_t)db_integer(query, row, 0) - 1;
}

/* Appends each row to the list of that name in its task. */
static void distribute(const db_query_t *query, arena_t *arena, TaskAggregate **tasks,
                       const char *list_name)
{
    const ProtobufCFieldDescriptor *list =
        protobuf_c_message_descriptor_get_field_by_name(&task_aggregate__descriptor, list_name);
    void **rows = db_rows(query, arena, list->descriptor);
    for (size_t row = 0; row < db_row_count(query); row++) {
        TaskAggregate *task = tasks[place_of(query, row)];
        if (task) {
            void ***items = proto_field(task, list);
            size_t *count = proto_field_count(task, list);
            ARENA_PUSH(arena, *items, *count, rows[row]);
        }
    }
}

static void distribute_sessions(const db_query_t *query, arena_t *arena, TaskAggregate **tasks)
{
    SessionRow **rows = db_rows(query, arena, &session_row__descriptor);
    for (size_t row = 0; row < db_row_count(query); row++) {
        TaskAggregate *task = tasks[place_of(query, row)];
        if (task) {
            PROTO_PUSH(arena, task, sessions, session_unpack(arena, rows[row]));
        }
    }
}

TaskAggregate **task_reader_tasks(const task_reader_t *reader, arena_t *arena)
{
    TaskAggregate **tasks = ARENA_ARRAY(arena, TaskAggregate *, reader->count);
    TaskRecord **records = db_rows(reader->tasks, arena, &task_record__descriptor);
    for (size_t row = 0; row < db_row_count(reader->tasks); row++) {
        TaskAggregate *task = PROTO_NEW(arena, task_aggregate);
        task->record = records[row];
        tasks[place_of(reader->tasks, row)] = task;
    }
    distribute(reader->repositories, arena, tasks, "repositories");
    distribute_sessions(reader->sessions, arena, tasks);
    distribute(reader->prompts, arena, tasks, "prompts");
    distribute(reader->failure_states, arena, tasks, "failures");

    for (size_t i = 0; i < reader->count; i++) {
        TaskAggregate *task = tasks[i];
        if (task) {
            task_row_unpack(arena, task);
        }
        if (task && task->n_failures) {
            task->failures =
                failure_active(arena, task->failures, task->n_failures, &task->n_failures);
        }
    }
    for (size_t row = 0; row < db_row_count(reader->summaries); row++) {
        const ErrorSummary *summary =
            db_row(reader->summaries, row, arena, &error_summary__descriptor);
        TaskAggregate *task = tasks[place_of(reader->summaries, row)];
        if (task) {
            task->failures = summary->active;
            task->n_failures = summary->n_active;
        }
    }
    return tasks;
}
