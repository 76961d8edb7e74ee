#include "services/gateway/reads/read.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"

static const db_statement_t FIND_WORKSPACE = {
    .sql = "SELECT id FROM workspaces WHERE id = $1 OR name = $2 ORDER BY name = $2 LIMIT 1",
};

typedef struct {
    const char *name;
    read_step_fn *next;
    void *outer_state;
} resolution_t;

read_t *read_new(call_t *call)
{
    read_t *read = ARENA_NEW(call->arena, read_t);
    read->call = call;
    return read;
}

db_batch_t *read_batch(read_t *read)
{
    if (!read->batch) {
        read->batch = db_batch_new();
    }
    return read->batch;
}

db_query_t *read_add(read_t *read, const db_statement_t *statement)
{
    return db_add(read_batch(read), statement);
}

static void on_done(void *context, db_outcome_t outcome)
{
    read_t *read = context;
    if (outcome == DB_OK) {
        read->next(read);
    } else if (outcome == DB_CONFLICT && read->first) {
        read_step_fn *first = read->first;
        *read = (read_t){.call = read->call, .db = read->db};
        first(read);
    } else {
        call_fail(read->call, pool_problem(read->call->arena, outcome));
    }
}

void read_submit(read_t *read, read_step_fn *next)
{
    if (!read->db) {
        read->db = pool_pick(read->call->gateway->pool);
    }
    read->next = next;
    db_submit(read->db, &read->batch, on_done, read);
}

static void on_workspace(read_t *read)
{
    const resolution_t *resolution = read->state;
    call_t *call = read->call;
    read->state = resolution->outer_state;
    read->workspace_id = db_row_count(read->rows) ? db_text(read->rows, 0, 0, call->arena) : NULL;
    if (read->workspace_id && call_reaches(call, read->workspace_id)) {
        resolution->next(read);
    } else {
        call_fail(call,
                  problem_not_found(call->arena, "workspace_id", "workspace", resolution->name));
    }
}

void read_in_workspace(read_t *read, read_step_fn *next)
{
    const call_t *call = read->call;
    const char *name = proto_text(call->request, "workspace_id");
    if (text_empty(name) && !text_empty(call->token->workspace_id)) {
        read->workspace_id = call->token->workspace_id;
        next(read);
        return;
    }
    resolution_t *resolution = ARENA_NEW(call->arena, resolution_t);
    *resolution = (resolution_t){text_or(name, "default"), next, read->state};
    read->state = resolution;
    read->rows = read_add(read, &FIND_WORKSPACE);
    db_bind_id(read->rows, resolution->name);
    db_bind_text(read->rows, resolution->name);
    read_submit(read, on_workspace);
}
