/* Who is asking, so that a client need not know the roles to offer only what is allowed. */
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "services/gateway/reads/reads.h"

static const db_statement_t READ_WORKSPACE = {.sql = "SELECT * FROM workspaces WHERE id = $1"};

static void on_workspace(read_t *read)
{
    call_t *call = read->call;
    if (db_row_count(read->rows) == 0) {
        call_fail(call,
                  problem_not_found(call->arena, "workspace_id", "workspace", read->workspace_id));
        return;
    }
    Caller *caller = PROTO_NEW(call->arena, caller);
    caller->name = call->token->name;
    caller->role = call->token->role;
    caller->workspace = db_row(read->rows, 0, call->arena, &workspace__descriptor);
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        if (operation_allows(&OPERATIONS[i], caller->role)) {
            PROTO_PUSH(call->arena, caller, operations, OPERATIONS[i].name);
        }
    }
    call_succeed(call, caller);
}

static void find_workspace(read_t *read)
{
    read->rows = read_add(read, &READ_WORKSPACE);
    db_bind_id(read->rows, read->workspace_id);
    read_submit(read, on_workspace);
}

void read_caller(read_t *read)
{
    read_in_workspace(read, find_workspace);
}
