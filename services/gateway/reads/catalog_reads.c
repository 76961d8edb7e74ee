/* Get and list, for workspaces and every kind of object that they hold. */
#include "common/api/profile_view.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/workflow_file.h"
#include "services/gateway/reads/page.h"
#include "services/gateway/reads/reads.h"

#include <assert.h>

/* $1: the one workspace in reach, or NULL for all; $2: the id; $3 and $4: a workspace and a name
 * in it. An id wins over a name. */
#define GET(table, owner, named)                                                                   \
    {                                                                                              \
        .sql = "SELECT * FROM " table " WHERE ($1::uuid IS NULL OR " owner " = $1)"                \
               " AND (id = $2 OR " named ") ORDER BY id IS DISTINCT FROM $2, id LIMIT 1"           \
    }
#define GET_OWNED(table) GET(table, "workspace_id", "(workspace_id = $3 AND name = $4)")

/* $1: the workspace; $2: the cursor; $3: the limit. */
#define LIST(table, within)                                                                        \
    {                                                                                              \
        .sql = "SELECT * FROM " table " WHERE " within " AND ($2::uuid IS NULL OR id > $2)"        \
               " ORDER BY id LIMIT $3"                                                             \
    }
#define LIST_OWNED(table) LIST(table, "workspace_id = $1")

typedef struct {
    const char *noun;
    const ProtobufCMessageDescriptor *type;
    const ProtobufCMessageDescriptor *list_type; /* its first field holds the items */
    db_statement_t get;
    db_statement_t list;
} collection_t;

static const collection_t COLLECTIONS[] = {
    {"workspace", &workspace__descriptor, &workspace_list__descriptor,
     GET("workspaces", "id", "($3::uuid IS NULL AND name = $4)"),
     LIST("workspaces", "($1::uuid IS NULL OR id = $1)")},
    {"token", &token__descriptor, &token_list__descriptor, GET_OWNED("tokens"),
     LIST_OWNED("tokens")},
    {"repository", &repository__descriptor, &repository_list__descriptor, GET_OWNED("repositories"),
     LIST_OWNED("repositories")},
    {"agent profile", &agent_profile__descriptor, &agent_profile_list__descriptor,
     GET_OWNED("agent_profiles"), LIST_OWNED("agent_profiles")},
    {"plugin view", &plugin_view__descriptor, &plugin_view_list__descriptor,
     GET_OWNED("plugin_views"), LIST_OWNED("plugin_views")},
    {"workflow", &workflow__descriptor, &workflow_list__descriptor, GET_OWNED("workflows"),
     LIST_OWNED("workflows")},
};

static const db_statement_t READ_STEPS = {
    .sql = "SELECT * FROM workflow_steps WHERE workflow_id = ANY ($1) ORDER BY position",
};

typedef struct {
    const collection_t *collection;
    page_t page;
    void **items;
    size_t count;
    void *result;
} browse_t;

static browse_t *browse_new(read_t *read, const ProtobufCMessageDescriptor *result)
{
    browse_t *browse = read->state = ARENA_NEW(read->call->arena, browse_t);
    for (size_t i = 0; i < COUNT_OF(COLLECTIONS); i++) {
        if (result == COLLECTIONS[i].type || result == COLLECTIONS[i].list_type) {
            browse->collection = &COLLECTIONS[i];
        }
    }
    assert(browse->collection);
    return browse;
}

/* Workspaces are in no workspace. */
static void in_scope(read_t *read, read_step_fn *next)
{
    const browse_t *browse = read->state;
    if (browse->collection->type == &workspace__descriptor) {
        next(read);
    } else {
        read_in_workspace(read, next);
    }
}

static const char *only_workspace_in_reach(const call_t *call)
{
    return role_reaches_all_workspaces(call->token->role) ? "" : call->token->workspace_id;
}

static RawFile *as_file(const call_t *call, const Workflow *workflow)
{
    const ExportWorkflowRequest *request = call->request;
    bool json = request->format == EXPORT_WORKFLOW_REQUEST__FORMAT__JSON;
    RawFile *file = PROTO_NEW(call->arena, raw_file);
    file->media_type = json ? "application/json" : "application/yaml";
    file->text = workflow_file_write(call->arena, workflow, json ? FILE_AS_JSON : FILE_AS_YAML);
    return file;
}

static void on_steps(read_t *read)
{
    const browse_t *browse = read->state;
    arena_t *arena = read->call->arena;
    for (size_t row = 0; row < db_row_count(read->rows); row++) {
        Step *step = db_row(read->rows, row, arena, &step__descriptor);
        for (size_t i = 0; i < browse->count; i++) {
            Workflow *workflow = browse->items[i];
            if (text_equal(workflow->id, step->workflow_id)) {
                PROTO_PUSH(arena, workflow, steps, step);
            }
        }
    }
    bool exported = operation_gives_file(read->call->operation);
    call_succeed(read->call, exported ? as_file(read->call, browse->result) : browse->result);
}

/* Workflows are answered only once they have their steps. */
static void finish(read_t *read)
{
    const browse_t *browse = read->state;
    if (browse->collection->type != &workflow__descriptor) {
        call_succeed(read->call, browse->result);
        return;
    }
    const char **ids = ARENA_ARRAY(read->call->arena, const char *, browse->count);
    for (size_t i = 0; i < browse->count; i++) {
        ids[i] = ((const Workflow *)browse->items[i])->id;
    }
    read->rows = read_add(read, &READ_STEPS);
    db_bind_ids(read->rows, ids, browse->count);
    read_submit(read, on_steps);
}

static void take_items(read_t *read, size_t count)
{
    browse_t *browse = read->state;
    arena_t *arena = read->call->arena;
    browse->items = db_rows(read->rows, arena, browse->collection->type);
    browse->count = count;
    for (size_t i = 0; i < count && browse->collection->type == &agent_profile__descriptor; i++) {
        browse->items[i] = profile_view(arena, browse->items[i]);
    }
}

static void on_object(read_t *read)
{
    browse_t *browse = read->state;
    call_t *call = read->call;
    if (db_row_count(read->rows) == 0) {
        call_fail(call, problem_not_found(call->arena, "id", browse->collection->noun,
                                          proto_text(call->request, "id")));
        return;
    }
    take_items(read, 1);
    browse->result = browse->items[0];
    finish(read);
}

static void find_object(read_t *read)
{
    const browse_t *browse = read->state;
    const char *id = proto_text(read->call->request, "id");
    read->rows = read_add(read, &browse->collection->get);
    db_bind_id(read->rows, only_workspace_in_reach(read->call));
    db_bind_id(read->rows, id);
    db_bind_id(read->rows, text_or(read->workspace_id, ""));
    db_bind_text(read->rows, id);
    read_submit(read, on_object);
}

void read_object(read_t *read)
{
    browse_new(read, read->call->operation->result);
    in_scope(read, find_object);
}

void read_workflow_file(read_t *read)
{
    browse_new(read, &workflow__descriptor);
    in_scope(read, find_object);
}

static void on_objects(read_t *read)
{
    browse_t *browse = read->state;
    arena_t *arena = read->call->arena;
    const ProtobufCMessageDescriptor *list_type = browse->collection->list_type;
    const ProtobufCFieldDescriptor *cursor =
        protobuf_c_message_descriptor_get_field_by_name(list_type, "next_cursor");
    take_items(read, page_count(&browse->page, read->rows));
    browse->result = proto_new(arena, list_type);
    *(void ***)proto_field(browse->result, &list_type->fields[0]) = browse->items;
    *proto_field_count(browse->result, &list_type->fields[0]) = browse->count;
    *(const char **)proto_field(browse->result, cursor) =
        page_cursor(arena, PAGE_BY_ID, read->rows, browse->count);
    finish(read);
}

static void find_objects(read_t *read)
{
    const browse_t *browse = read->state;
    read->rows = read_add(read, &browse->collection->list);
    db_bind_id(read->rows, text_or(read->workspace_id, only_workspace_in_reach(read->call)));
    db_bind_id(read->rows, browse->page.after_id);
    page_bind_limit(&browse->page, read->rows);
    read_submit(read, on_objects);
}

void read_objects(read_t *read)
{
    browse_t *browse = browse_new(read, read->call->operation->result);
    if (page_read(read->call, PAGE_BY_ID, PAGE_MAX_ITEMS, &browse->page)) {
        in_scope(read, find_objects);
    }
}
