#include "services/gateway/calls/call.h"

#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/queue_meter.h"
#include "common/service/quota.h"
#include "services/gateway/calls/agents.h"
#include "services/gateway/calls/dispatcher.h"
#include "services/gateway/calls/query.h"
#include "services/gateway/calls/storm_query.h"
#include "services/gateway/diagnostics/diagnostics.h"
#include "services/gateway/reads/reads.h"

bool call_gave(const call_t *call, const char *field)
{
    return text_in_list(field, call->given, call->given_count);
}

bool call_reaches(const call_t *call, const char *workspace_id)
{
    return role_reaches_all_workspaces(call->token->role) ||
           text_equal(call->token->workspace_id, workspace_id);
}

static const char *call_share(const call_t *call)
{
    return role_reaches_all_workspaces(call->token->role)
               ? proto_text(call->request, "workspace_id")
               : call->token->workspace_id;
}

void call_succeed(call_t *call, const void *result)
{
    call->done(call, NULL, result);
}

void call_fail(call_t *call, const Problem *problem)
{
    call->done(call, problem, NULL);
}

Problem *call_authorise(const call_t *call)
{
    const operation_t *operation = call->operation;
    if (operation_allows(operation, call->token->role)) {
        return NULL;
    }
    if (agent_of(call->token)) {
        return problem_with_hint(
            problem_new(call->arena, 403, "forbidden", "an agent may not use %s", operation->name),
            "An agent reads its own task, writes its plan, completes its step and asks for moves.");
    }
    return problem_new(
        call->arena, 403, "forbidden", "%s needs the role %s, and this token's is %s",
        operation->name,
        proto_enum_name(call->arena, &token__role__descriptor, operation->least_role),
        proto_enum_name(call->arena, &token__role__descriptor, call->token->role));
}

/* Routing and the streams' tables compare task ids as text, so each has one spelling. */
static Problem *normalise_task_id(call_t *call, const char **task_id)
{
    uint8_t bytes[ID_BYTES];
    if (!id_parse(*task_id, bytes)) {
        return problem_not_found(call->arena, "task_id", "task", *task_id);
    }
    *task_id = id_format(call->arena, bytes);
    return NULL;
}

Problem *call_check(call_t *call)
{
    const ProtobufCMessageDescriptor *type = call->operation->request;
    Problem *problem = NULL;
    for (size_t i = 0; !problem && i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if (operation_requires(call->operation, field->name) && !call_gave(call, field->name)) {
            problem = problem_invalid(call->arena, field->name, "\"%s\" is required", field->name);
        } else if (text_equal(field->name, "task_id") && call_gave(call, field->name)) {
            problem = normalise_task_id(call, proto_field(call->request, field));
        }
    }
    const agent_t *agent = agent_of(call->token);
    return problem || !agent ? problem : agent_check_reach(agent, call->arena, call->request);
}

static void give_back(call_t *call, const Problem *problem, const void *result)
{
    quota_give_back(call->gateway->calls, call->share, call->weight);
    call->done = call->then;
    call->done(call, problem, result);
}

static bool admit(call_t *call)
{
    call->share = call_share(call);
    call->weight = quota_weight(protobuf_c_message_get_packed_size(call->request));
    if (!quota_take(call->gateway->calls, call->share, call->weight)) {
        queue_refuse(QUEUE_REQUESTS);
        call_fail(call, quota_problem(call->arena, "requests in flight"));
        return false;
    }
    call->then = call->done;
    call->done = give_back;
    return true;
}

void call_run(call_t *call)
{
    if (!admit(call)) {
        return;
    }
    if (call->operation->kind == OPERATION_COMMAND) {
        dispatcher_send_command(call->gateway->dispatcher, call);
    } else if (call->operation->request == &check_request__descriptor) {
        check_run(call);
    } else if (call->operation->request == &failure_output_request__descriptor) {
        failure_output_run(call);
    } else if (storm_query_is_for(call)) {
        storm_query_run(call);
    } else if (call->operation->kind == OPERATION_QUERY) {
        query_run(call);
    } else {
        reads_run(call);
    }
}
