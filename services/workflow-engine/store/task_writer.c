#include "services/workflow-engine/store/task_writer.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/task_rows.h"

#include <stdlib.h>
#include <string.h>

/* Each column costs PostgreSQL time for every statement and every row. So the columns that every
 * launch changes have statements of their own, and the others are written only when they differ. */
#define TASK_PROGRESS                                                                              \
    "awaited_profile_id obstacle "                                                                 \
    "version revision updated_at state waiting_for queued_at wake_at workflow_step_id "            \
    "entered_step_at session_chosen prompted_in_step launcher_id launcher_epoch message_count "    \
    "event_count first_session_id first_session_profile_id first_session_phase "                   \
    "first_session_execution first_session_epoch first_session_rest first_prompt"
#define TASK_TEXTS "title description external_id"

static const db_statement_t UPDATE_TASKS = {
    .sql = "WITH updated AS ("
           "    UPDATE tasks t SET {assignments} FROM {rows}"
           "     WHERE t.id" DB_IS_ROW_ID " AND t.version = r.version - 1 RETURNING 1)"
           "SELECT require(false, 'a task') FROM updated HAVING count(*) <> {count}",
    .row_type = &task_record__descriptor,
    .only = "id " TASK_PROGRESS};

static const db_statement_t UPDATE_TASK_DETAILS = {
    .sql = "UPDATE tasks t SET {assignments} FROM {rows} WHERE t.id" DB_IS_ROW_ID,
    .row_type = &task_record__descriptor,
    .except = TASK_PROGRESS " " TASK_TEXTS};

static const db_statement_t UPDATE_TASK_TEXTS = {
    .sql = "UPDATE tasks t SET {assignments} FROM {rows} WHERE t.id" DB_IS_ROW_ID,
    .row_type = &task_record__descriptor,
    .only = "id " TASK_TEXTS};

static const db_statement_t REQUIRE_TASKS_UNCHANGED = {
    .sql = "SELECT require(count(*) = {count}, 'a task')"
           "  FROM {rows} JOIN tasks t ON t.id" DB_IS_ROW_ID " AND t.version = r.version",
    .row_type = &task_record__descriptor,
    .only = "id version"};

#define INSERT_INTO(table, type)                                                                   \
    {                                                                                              \
        .sql = "INSERT INTO " table " ({columns}) SELECT * FROM {rows}",                           \
        .row_type = &type##__descriptor                                                            \
    }

#define UPDATE_PARTS(table, type)                                                                  \
    {                                                                                              \
        .sql = "UPDATE " table " t SET {assignments} FROM {rows}"                                  \
               " WHERE t.task_id" DB_IS_ROW_TASK_ID " AND t.id = r.id",                            \
        .row_type = &type##__descriptor                                                            \
    }

static const db_statement_t INSERT_TASKS = {
    .sql = "INSERT INTO tasks ({columns}) SELECT * FROM {rows}"
           " WHERE CASE WHEN EXISTS (SELECT FROM receipts WHERE receipts.id" DB_IS_ROW_ID ")"
           "            THEN require(false, 'a creation') IS NULL ELSE true END",
    .row_type = &task_record__descriptor};

static const db_statement_t INSERT_REPOSITORIES = INSERT_INTO("task_repositories", task_repository);
static const db_statement_t UPDATE_REPOSITORIES =
    UPDATE_PARTS("task_repositories", task_repository);
static const db_statement_t INSERT_SESSIONS = INSERT_INTO("other_sessions", session_row);
static const db_statement_t UPDATE_SESSIONS = UPDATE_PARTS("other_sessions", session_row);
static const db_statement_t INSERT_PROMPTS = INSERT_INTO("other_prompts", prompt);
static const db_statement_t UPDATE_PROMPTS = UPDATE_PARTS("other_prompts", prompt);
static const db_statement_t INSERT_ENTRIES = INSERT_INTO("transcript", message);
static const db_statement_t INSERT_PAST_LAUNCHES = INSERT_INTO("past_launches", launch_record);
static const db_statement_t INSERT_EVENTS = INSERT_INTO("history", event);

static const db_statement_t DELETE_PROMPTS = {.sql = "DELETE FROM other_prompts p USING {rows}"
                                                     " WHERE p.task_id" DB_IS_ROW_TASK_ID
                                                     " AND p.id = r.id",
                                              .row_type = &prompt__descriptor,
                                              .only = "id task_id"};

static const db_statement_t INSERT_FAILURE_STATES = {
    .sql = "WITH inserted AS ("
           "    INSERT INTO failure_states ({columns}) SELECT * FROM {rows} RETURNING task_id, seq)"
           "INSERT INTO projection_backlog (task_id, seq) SELECT * FROM inserted",
    .row_type = &failure__descriptor};

/* A projector disables a webhook that is gone without raising the catalog's revision. */
static const db_statement_t INSERT_DELIVERIES = {
    .sql = "INSERT INTO webhook_deliveries ({columns}) SELECT * FROM {rows}"
           " WHERE r.webhook_id = ANY (ARRAY(SELECT id FROM webhooks WHERE NOT disabled))",
    .row_type = &webhook_delivery__descriptor,
    .only = "id webhook_id event data created_at"};

static const db_statement_t STORE_PLANS = {
    .sql = "INSERT INTO task_plans AS p ({columns})"
           "SELECT DISTINCT ON (task_id) * FROM {rows} ORDER BY task_id, revision DESC"
           "    ON CONFLICT (task_id) DO UPDATE"
           "   SET text = excluded.text, revision = excluded.revision, author = excluded.author,"
           "       updated_at = excluded.updated_at",
    .row_type = &task_plan__descriptor};

static const db_statement_t PURGE_TASKS = {
    .sql = "WITH repositories AS (DELETE FROM task_repositories WHERE task_id = ANY ($1::uuid[])),"
           "     receipt AS (INSERT INTO receipts (id) SELECT unnest($1) ON CONFLICT DO NOTHING),"
           "     sessions AS (DELETE FROM other_sessions WHERE task_id = ANY ($1)),"
           "     prompts AS (DELETE FROM other_prompts WHERE task_id = ANY ($1)),"
           "     transcript AS (DELETE FROM transcript WHERE task_id = ANY ($1)),"
           "     launches AS (DELETE FROM past_launches WHERE task_id = ANY ($1)),"
           "     history AS (DELETE FROM history WHERE task_id = ANY ($1)),"
           "     failures AS (DELETE FROM failure_states WHERE task_id = ANY ($1))"
           "DELETE FROM tasks WHERE id = ANY ($1)"};

/* The task's own row comes first: its lock covers all the others. */
static const db_statement_t *const WRITE_ORDER[] = {
    &UPDATE_TASKS,      &REQUIRE_TASKS_UNCHANGED, &UPDATE_TASK_DETAILS,   &UPDATE_TASK_TEXTS,
    &INSERT_TASKS,      &INSERT_REPOSITORIES,     &UPDATE_REPOSITORIES,   &INSERT_SESSIONS,
    &UPDATE_SESSIONS,   &INSERT_PROMPTS,          &UPDATE_PROMPTS,        &DELETE_PROMPTS,
    &INSERT_ENTRIES,    &INSERT_EVENTS,           &INSERT_FAILURE_STATES, &STORE_PLANS,
    &INSERT_DELIVERIES, &INSERT_PAST_LAUNCHES,
};

typedef struct {
    const void **rows;
    size_t count;
} rows_t;

struct task_writer {
    arena_t *arena;
    rows_t by_statement[COUNT_OF(WRITE_ORDER)];
    const char **purged_ids;
    size_t purged_count;
};

task_writer_t *task_writer_new(arena_t *arena)
{
    task_writer_t *writer = ARENA_NEW(arena, task_writer_t);
    writer->arena = arena;
    return writer;
}

static rows_t *rows_of(task_writer_t *writer, const db_statement_t *statement)
{
    size_t index = 0;
    while (WRITE_ORDER[index] != statement) {
        index++;
    }
    return &writer->by_statement[index];
}

static void add_row(task_writer_t *writer, const db_statement_t *statement, const void *row)
{
    rows_t *list = rows_of(writer, statement);
    ARENA_PUSH(writer->arena, list->rows, list->count, row);
}

/* Every part of a task has its id as its first field. */
static const char *id_of(const void *part)
{
    const ProtobufCMessage *message = part;
    return *(const char **)proto_field(part, &message->descriptor->fields[0]);
}

static const void *find_part(rows_t parts, size_t likely_index, const char *id)
{
    for (size_t i = 0; i < parts.count; i++) {
        const void *part = parts.rows[(likely_index + i) % parts.count];
        if (text_equal(id_of(part), id)) {
            return part;
        }
    }
    return NULL;
}

#define PARTS(owner, list) ((rows_t){(const void **)(owner)->list, (owner)->n_##list})

static bool update_if_changed(task_writer_t *writer, const db_statement_t *statement,
                              const void *stored, const void *row)
{
    bool changed = db_rows_differ(statement, stored, row);
    if (changed) {
        add_row(writer, statement, row);
    }
    return changed;
}

static bool compare_parts(task_writer_t *writer, rows_t before, rows_t after,
                          const db_statement_t *insert, const db_statement_t *update)
{
    bool changed = false;
    for (size_t i = 0; i < after.count; i++) {
        const void *stored = find_part(before, i, id_of(after.rows[i]));
        if (stored) {
            changed |= update_if_changed(writer, update, stored, after.rows[i]);
        } else {
            add_row(writer, insert, after.rows[i]);
            changed = true;
        }
    }
    return changed;
}

static bool compare_sessions(task_writer_t *writer, rows_t before, rows_t after)
{
    bool changed = false;
    for (size_t i = 0; i < after.count; i++) {
        const void *stored = find_part(before, i, id_of(after.rows[i]));
        if (!proto_equal(stored, after.rows[i])) {
            add_row(writer, stored ? &UPDATE_SESSIONS : &INSERT_SESSIONS,
                    session_pack(writer->arena, after.rows[i]));
            changed = true;
        }
    }
    return changed;
}

static bool compare_prompts(task_writer_t *writer, rows_t before, rows_t after)
{
    bool changed = compare_parts(writer, before, after, &INSERT_PROMPTS, &UPDATE_PROMPTS);
    for (size_t i = 0; i < before.count; i++) {
        if (!find_part(after, i, id_of(before.rows[i]))) {
            add_row(writer, &DELETE_PROMPTS, before.rows[i]);
            changed = true;
        }
    }
    return changed;
}

static bool compare_layouts(task_writer_t *writer, const task_layout_t *before,
                            const task_layout_t *after)
{
    bool changed =
        compare_sessions(writer, PARTS(before, other_sessions), PARTS(after, other_sessions));
    changed |= compare_prompts(writer, PARTS(before, other_prompts), PARTS(after, other_prompts));
    return changed || !proto_equal(before->first_session, after->first_session) ||
           !proto_equal(before->first_prompt, after->first_prompt);
}

bool task_writer_compare(task_writer_t *writer, const TaskAggregate *before, TaskAggregate *after)
{
    static const TaskAggregate NOTHING = TASK_AGGREGATE__INIT;
    const TaskAggregate *stored = before ? before : &NOTHING;
    task_layout_t stored_layout = task_layout(writer->arena, stored);
    task_layout_t layout = task_layout(writer->arena, after);
    TaskRecord *record = after->record;

    bool changed = compare_layouts(writer, &stored_layout, &layout);
    changed |= compare_parts(writer, PARTS(stored, repositories), PARTS(after, repositories),
                             &INSERT_REPOSITORIES, &UPDATE_REPOSITORIES);
    if (before) {
        changed |= update_if_changed(writer, &UPDATE_TASK_DETAILS, before->record, record);
        changed |= update_if_changed(writer, &UPDATE_TASK_TEXTS, before->record, record);
    }
    if (before && !changed && !db_rows_differ(&UPDATE_TASKS, before->record, record)) {
        add_row(writer, &REQUIRE_TASKS_UNCHANGED, record);
        return false;
    }
    record->version++;
    add_row(writer, before ? &UPDATE_TASKS : &INSERT_TASKS,
            task_row_pack(writer->arena, record, &layout));
    return true;
}

void task_writer_append(task_writer_t *writer, const void *row)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)row)->descriptor;
    size_t index = 0;
    while (WRITE_ORDER[index]->row_type != type) {
        index++;
    }
    add_row(writer, WRITE_ORDER[index], row);
}

void task_writer_purge(task_writer_t *writer, const char *task_id)
{
    ARENA_PUSH(writer->arena, writer->purged_ids, writer->purged_count, task_id);
}

static int by_id(const void *left, const void *right)
{
    return strcmp(id_of(*(const void *const *)left), id_of(*(const void *const *)right));
}

void task_writer_add_to(task_writer_t *writer, db_batch_t *batch)
{
    /* Rows are locked in the order given, and every engine gives the same. */
    rows_t *locked = rows_of(writer, &UPDATE_TASKS);
    if (locked->count) {
        qsort((void *)locked->rows, locked->count, sizeof(void *), by_id);
    }
    for (size_t i = 0; i < COUNT_OF(WRITE_ORDER); i++) {
        db_add_rows(batch, WRITE_ORDER[i], (const void *)writer->by_statement[i].rows,
                    writer->by_statement[i].count);
    }
    if (writer->purged_count) {
        db_bind_ids(db_add(batch, &PURGE_TASKS), writer->purged_ids, writer->purged_count);
    }
}
