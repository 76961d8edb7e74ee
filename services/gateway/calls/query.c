#include "services/gateway/calls/query.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/gateway/calls/branch_query.h"
#include "services/gateway/calls/dispatcher.h"
#include "services/gateway/calls/terminal_query.h"
#include "services/gateway/reads/task_reads.h"

static const db_statement_t READ_REPOSITORIES = {
    .sql =
        "SELECT * FROM repositories"
        " WHERE id = ANY (ARRAY(SELECT repository_id FROM task_repositories WHERE task_id = $1))",
};

static Workbench *workbench_of(read_t *read, const TaskAggregate *task)
{
    arena_t *arena = read->call->arena;
    Repository **repositories = db_rows(read->rows, arena, &repository__descriptor);
    Workbench *workbench = PROTO_NEW(arena, workbench);
    workbench->generation = task->record->checkout_generation;
    workbench->title = task->record->title;
    for (size_t row = 0; row < task->n_repositories; row++) {
        CheckoutPlan *plan = PROTO_NEW(arena, checkout_plan);
        plan->row = task->repositories[row];
        /* The checkout outlives a repository that was deleted. */
        plan->repository = PROTO_NEW(arena, repository);
        plan->repository->id = plan->row->repository_id;
        for (size_t i = 0; i < db_row_count(read->rows); i++) {
            if (text_equal(repositories[i]->id, plan->row->repository_id)) {
                plan->repository = repositories[i];
            }
        }
        PROTO_PUSH(arena, workbench, checkouts, plan);
    }
    return workbench;
}

static void on_task(read_t *read)
{
    call_t *call = read->call;
    const TaskAggregate *task = task_reads_take(read);
    if (!task) {
        return;
    }
    if (terminal_query_is_for(call)) {
        terminal_query_send(call, task);
        return;
    }
    bool for_github = text_ends_with(call->operation->path, "/pull-requests");
    if (!for_github && text_empty(task->record->launcher_id)) {
        call_fail(call, problem_new(call->arena, 409, "no_checkout",
                                    "the task has no checkout, because it has never started"));
        return;
    }
    Query *query = PROTO_NEW(call->arena, query);
    query->launcher_id = task->record->launcher_id;
    query->task_id = task->record->id;
    query->workbench = workbench_of(read, task);
    query->needs_pull_request = call->operation->request == &push_request__descriptor;
    dispatcher_send_query(call->gateway->dispatcher, call, query);
}

void query_run(call_t *call)
{
    if (call->operation->request == &list_branches_request__descriptor) {
        branch_query_run(call);
        return;
    }
    read_t *read = read_new(call);
    task_reads_begin(read);
    read->rows = read_add(read, &READ_REPOSITORIES);
    db_bind_id(read->rows, proto_text(call->request, "task_id"));
    read_add(read, &DB_COMMIT);
    read_submit(read, on_task);
}
