#include "services/gateway/calls/branch_query.h"

#include "common/base/proto.h"
#include "services/gateway/calls/dispatcher.h"
#include "services/gateway/reads/page.h"

static void on_repository(call_t *lookup, const Problem *problem, const void *repository)
{
    call_t *call = lookup->context;
    if (problem) {
        call_fail(call, problem);
        return;
    }
    CheckoutPlan *plan = PROTO_NEW(call->arena, checkout_plan);
    plan->repository = proto_copy_shallow(call->arena, repository);
    Query *query = PROTO_NEW(call->arena, query);
    query->workbench = PROTO_NEW(call->arena, workbench);
    PROTO_PUSH(call->arena, query->workbench, checkouts, plan);
    dispatcher_send_query(call->gateway->dispatcher, call, query);
}

void branch_query_run(call_t *call)
{
    const ListBranchesRequest *request = call->request;
    if (!page_check_limit(call, request->limit)) {
        return;
    }
    ObjectRequest *object = PROTO_NEW(call->arena, object_request);
    object->id = request->id;
    object->workspace_id = request->workspace_id;
    call_t *lookup = arena_copy(call->arena, call, sizeof *call);
    lookup->operation = operation_named("get_repository");
    lookup->request = object;
    lookup->done = on_repository;
    lookup->context = call;
    call_run(lookup);
}
