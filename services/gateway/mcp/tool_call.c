#include "services/gateway/mcp/tool_call.h"

#include "common/api/mcp_names.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/fields.h"
#include "common/json/transcoder.h"
#include "services/gateway/calls/agents.h"
#include "services/gateway/mcp/tools.h"
#include "services/gateway/rest/binding.h"

static bool creates_task(const call_t *call)
{
    return call->operation->request == &create_task_request__descriptor;
}

static Problem *take_argument(call_t *call, const char *name, const json_t *value)
{
    bool is_prompt = creates_task(call) && text_equal(name, TOOL_PROMPT_FIELD);
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(
        call->operation->request, is_prompt ? "description" : name);
    if (!field) {
        return field_unknown(call->arena, call->operation->request, name);
    }
    Problem *problem = json_is_null(value) ? NULL : binding_take(call, field, value);
    if (problem && is_prompt) {
        problem->field = TOOL_PROMPT_FIELD;
        problem->hint = "Here the description is called " TOOL_PROMPT_FIELD ".";
    }
    return problem;
}

/* REST has these in its path, where they cannot be missing. */
static Problem *fill_path_fields(call_t *call)
{
    const ProtobufCMessageDescriptor *type = call->operation->request;
    const agent_t *agent = agent_of(call->token);
    for (size_t i = 0; i < type->n_fields; i++) {
        const char *name = type->fields[i].name;
        if (operation_field_place(call->operation, name) != FIELD_IN_PATH ||
            !text_empty(proto_text(call->request, name))) {
            continue;
        }
        const char *own = agent ? agent_own(agent, name) : NULL;
        if (!own) {
            return problem_invalid(call->arena, name, "\"%s\" is required", name);
        }
        *(const char **)proto_field(call->request, &type->fields[i]) = own;
    }
    return NULL;
}

static Problem *take_arguments(call_t *call, json_t *arguments)
{
    call->request = proto_new(call->arena, call->operation->request);
    for (void *member = json_object_iter(arguments); member;
         member = json_object_iter_next(arguments, member)) {
        Problem *problem =
            take_argument(call, json_object_iter_key(member), json_object_iter_value(member));
        if (problem) {
            return problem;
        }
    }
    if (!creates_task(call)) {
        return fill_path_fields(call);
    }
    /* The step gets no default here: the engine must know whether the caller named one. */
    CreateTaskRequest *request = call->request;
    if (!call_gave(call, "start_agent")) {
        request->start_agent = !request->auto_start;
    }
    return NULL;
}

/* A refusal is a result, so that the model reads it. It is text only, because structured content
 * would have to fit the tool's output schema. Overload is for the client to wait out instead. */
static void on_done(call_t *call, const Problem *problem, const void *result)
{
    buffer_t json = {0};
    transcode_write(&json, problem ? problem : result);
    if (problem && text_equal(problem->code, "too_many_requests")) {
        rpc_fail_with_data(call->context, problem->status, RPC_OVERLOADED, problem->detail,
                           json.bytes);
        buffer_free(&json);
        return;
    }
    buffer_t members = {0};
    buffer_append_text(&members, "\"content\":[{\"type\":\"text\",\"text\":");
    transcode_write_text(&members, json.bytes);
    if (problem) {
        buffer_append_text(&members, "}],\"isError\":true");
    } else {
        buffer_append_text(&members, "}],\"structuredContent\":");
        buffer_append(&members, json.bytes, json.size);
    }
    rpc_succeed(call->context, members.bytes);
    buffer_free(&json);
    buffer_free(&members);
}

void tool_call(rpc_t *rpc, const char *name, json_t *arguments)
{
    const operation_t *operation = tool_operation(name);
    if (!operation) {
        rpc_fail(rpc, 200, RPC_INVALID_PARAMS, "there is no tool \"%s\"", name);
        return;
    }
    if (arguments && !json_is_object(arguments) && !json_is_null(arguments)) {
        rpc_fail(rpc, 200, RPC_INVALID_PARAMS, "\"arguments\" must be an object");
        return;
    }
    call_t *call = ARENA_NEW(rpc->arena, call_t);
    *call = (call_t){.arena = rpc->arena,
                     .gateway = rpc->post->gateway,
                     .operation = operation,
                     .token = rpc->post->token,
                     .relay_id = rpc->post->request->relay_id,
                     .position = rpc->post->call_count++,
                     .done = on_done,
                     .context = rpc};
    Problem *problem = call_authorise(call);
    problem = problem ? problem : take_arguments(call, arguments);
    problem = problem ? problem : call_check(call);
    if (problem) {
        call_fail(call, problem);
    } else {
        call_run(call);
    }
}
