#include "services/workflow-engine/configuration/change_store.h"

#include "common/api/token_secret.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/configuration/step_tasks.h"
#include "services/workflow-engine/store/catalog_store.h"

#include <assert.h>

static const db_statement_t READ_TOKENS = {
    .sql = "SELECT id, workspace_id, name, role, created_at FROM tokens"
           " WHERE id IN ($1::uuid, $2::uuid) OR name IN ($3::text, $4::text)"};

static const db_statement_t READ_LAUNCHERS = {
    .sql = "SELECT id, name FROM launchers WHERE id = $1 OR name = $2"};

struct basis_reader {
    catalog_reader_t *catalog;
    db_query_t *tokens;
    db_query_t *launchers;
};

static bool concerns_token(const Command *command)
{
    return command->request_case == COMMAND__REQUEST_CREATE_TOKEN ||
           command->request_case == COMMAND__REQUEST_UPDATE_TOKEN ||
           command->request_case == COMMAND__REQUEST_DELETE_TOKEN;
}

basis_reader_t *basis_reader_add(db_batch_t *batch, const Command *command)
{
    arena_t *arena = db_batch_arena(batch);
    basis_reader_t *reader = ARENA_NEW(arena, basis_reader_t);
    db_add(batch, &DB_BEGIN_SNAPSHOT);
    reader->catalog = catalog_reader_add(batch);
    if (concerns_token(command)) {
        const void *request = proto_oneof_message(command);
        reader->tokens = db_add(batch, &READ_TOKENS);
        db_bind_id(reader->tokens, command->id);
        db_bind_id(reader->tokens, proto_text(request, "id"));
        db_bind_text(reader->tokens, proto_text(request, "id"));
        db_bind_text(reader->tokens, text_trim(arena, proto_text(request, "name")));
    }
    if (command->request_case == COMMAND__REQUEST_DRAIN_LAUNCHER ||
        command->request_case == COMMAND__REQUEST_UNDRAIN_LAUNCHER) {
        const DrainRequest *request = proto_oneof_message(command);
        reader->launchers = db_add(batch, &READ_LAUNCHERS);
        db_bind_id(reader->launchers, request->id);
        db_bind_text(reader->launchers, request->id);
    }
    db_add(batch, &DB_COMMIT);
    return reader;
}

change_basis_t *basis_reader_basis(const basis_reader_t *reader, arena_t *arena)
{
    change_basis_t *basis = ARENA_NEW(arena, change_basis_t);
    basis->catalog = catalog_reader_catalog(reader->catalog, arena);
    basis->token_count = db_row_count(reader->tokens);
    basis->tokens = db_rows(reader->tokens, arena, &token__descriptor);
    basis->launcher_count = db_row_count(reader->launchers);
    basis->launchers = db_rows(reader->launchers, arena, &launcher_record__descriptor);
    return basis;
}

typedef struct {
    const ProtobufCMessageDescriptor *type;
    db_statement_t insert;
    db_statement_t update;
    db_statement_t delete;
    db_statement_t find_use;
    db_statement_t require_unused;
} table_t;

#define TABLE(name, message)                                                                       \
    .type = &message##__descriptor,                                                                \
    .insert = {.sql = "INSERT INTO " name " ({columns}) SELECT {columns} FROM {rows}",             \
               .row_type = &message##__descriptor},                                                \
    .update = {.sql = "UPDATE " name " AS t SET {assignments} FROM {rows} WHERE t.id = r.id",      \
               .row_type = &message##__descriptor},                                                \
    .delete = {.sql = "DELETE FROM " name " WHERE id = $1::uuid"}

#define USED_BY(tasks)                                                                             \
    .find_use = {.sql = "SELECT 1 WHERE EXISTS (" tasks ")"},                                      \
    .require_unused = {.sql = "SELECT require(NOT EXISTS (" tasks "), 'the tasks in use')"}

#define TASKS_OF_WORKFLOWS(condition)                                                              \
    "SELECT FROM workflows w JOIN workflow_steps s ON s.workflow_id = w.id,"                       \
    "            LATERAL (" ALL_TASKS_OF_STEP("s.id") ") AS t WHERE " condition
#define TASKS_OF_WORKSPACE TASKS_OF_WORKFLOWS("w.workspace_id = $1::uuid")
#define TASKS_OF_REPOSITORY "SELECT FROM task_repositories WHERE repository_id = $1::uuid"
/* No index fits this test. Reading the table in order is faster than following one. */
#define IS_OPEN "coalesce(archived_at, deleted_at) IS NULL"
#define TASKS_OF_PROFILE                                                                           \
    "SELECT FROM tasks WHERE $1::uuid IN (agent_profile_id, first_session_profile_id) "            \
    "AND " IS_OPEN " UNION ALL SELECT FROM other_sessions s,"                                      \
    " LATERAL (SELECT archived_at, deleted_at FROM tasks WHERE id = s.task_id OFFSET 0) AS t"      \
    " WHERE s.agent_profile_id = $1::uuid AND " IS_OPEN
#define TASKS_OF_WORKFLOW TASKS_OF_WORKFLOWS("w.id = $1::uuid")
#define TASKS_OF_STEP                                                                              \
    "SELECT FROM (" ALL_TASKS_OF_STEP("$1::uuid") ") AS t WHERE deleted_at IS NULL"

static const table_t TABLES[] = {
    {TABLE("workspaces", workspace), USED_BY(TASKS_OF_WORKSPACE)},
    {TABLE("tokens", token)},
    {TABLE("repositories", repository), USED_BY(TASKS_OF_REPOSITORY)},
    {TABLE("agent_profiles", agent_profile), USED_BY(TASKS_OF_PROFILE)},
    {TABLE("plugin_views", plugin_view)},
    {TABLE("webhooks", webhook)},
    {TABLE("controls", control)},
    {TABLE("workflows", workflow), USED_BY(TASKS_OF_WORKFLOW)},
    {TABLE("workflow_steps", step), USED_BY(TASKS_OF_STEP)},
};

static const table_t *table_of(const ProtobufCMessage *row)
{
    size_t i = 0;
    while (i < COUNT_OF(TABLES) && TABLES[i].type != row->descriptor) {
        i++;
    }
    assert(i < COUNT_OF(TABLES));
    return &TABLES[i];
}

static db_query_t *add_for_id(db_batch_t *batch, const db_statement_t *statement, const void *row)
{
    db_query_t *query = db_add(batch, statement);
    db_bind_id(query, proto_text(row, "id"));
    return query;
}

db_query_t *change_store_find_use(db_batch_t *batch, const ProtobufCMessage *object)
{
    return add_for_id(batch, &table_of(object)->find_use, object);
}

static const db_statement_t INSERT_TOKEN = {
    .sql = "INSERT INTO tokens (id, workspace_id, name, role, created_at, secret_hash)"
           " VALUES ($1::uuid, $2::uuid, $3::text, $4::text, $5::timestamptz, $6::bytea)"};

/* Only the secret's hash goes to the database. */
static void insert_token(db_batch_t *batch, const Token *token)
{
    token_hash_t hash = token_secret_hash(token->token);
    db_query_t *query = add_for_id(batch, &INSERT_TOKEN, token);
    db_bind_id(query, token->workspace_id);
    db_bind_text(query, token->name);
    db_bind_text(
        query, proto_enum_name(db_batch_arena(batch), &token__role__descriptor, (int)token->role));
    db_bind_time(query, token->created_at);
    db_bind_bytes(query, hash.bytes, sizeof hash.bytes);
}

static const db_statement_t COUNT_LIVE_AGENTS = {
    .sql = "UPDATE workspaces SET live_agents ="
           "       (SELECT count(*) FROM tasks t JOIN sessions s ON s.task_id" DB_IS(
               "t.id") "         WHERE t.launcher_epoch <> 0 AND t.workspace_id = $1 AND s.phase "
                       "<> 'dormant')"
                       " WHERE id = $1 AND max_live_agents > 0"};

static void add_write(db_batch_t *batch, const catalog_write_t *write)
{
    const table_t *table = table_of(write->row);
    if (write->verb == WRITE_DELETE) {
        add_for_id(batch, &table->delete, write->row);
    } else if (write->verb == WRITE_UPDATE) {
        db_add_rows(batch, &table->update, &write->row, 1);
    } else if (table->type == &token__descriptor) {
        insert_token(batch, (const Token *)write->row);
    } else {
        db_add_rows(batch, &table->insert, &write->row, 1);
    }
    if (write->verb == WRITE_UPDATE && table->type == &workspace__descriptor) {
        add_for_id(batch, &COUNT_LIVE_AGENTS, write->row);
    }
}

void change_store_write(db_batch_t *batch, const catalog_change_t *change, int64_t revision)
{
    db_add(batch, &LOCK_CATALOG_FOR_CHANGE);
    catalog_store_require(batch, revision);
    for (size_t i = 0; i < change->removal_count; i++) {
        const ProtobufCMessage *object = change->removals[i].object;
        add_for_id(batch, &table_of(object)->require_unused, object);
    }
    step_tasks_move(batch, change);
    for (size_t i = 0; i < change->write_count; i++) {
        add_write(batch, &change->writes[i]);
    }
    step_tasks_write(batch, change);
    db_add(batch, &RAISE_CATALOG_REVISION);
}
