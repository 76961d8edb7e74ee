#include "services/cli/command/request.h"

#include "common/api/operations.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/fields.h"
#include "common/json/transcoder.h"
#include "services/cli/terminal/output.h"

#include <assert.h>
#include <string.h>

enum {
    SHORT_ID_LENGTH = 8,
    LEAST_ID_LENGTH = 4
};

/* The beginning of an id is its time, which tasks share; the end is random. */
const char *task_short_id(const char *id)
{
    size_t length = strlen(id);
    return length > SHORT_ID_LENGTH ? id + length - SHORT_ID_LENGTH : id;
}

static Problem *resolve_task_id(invocation_t *invocation, const char **id)
{
    arena_t *arena = invocation->arena;
    Problem *not_found = problem_not_found(arena, "task_id", "task", *id);
    if (strlen(*id) < LEAST_ID_LENGTH || (*id)[strspn(*id, "0123456789abcdef-")] != '\0') {
        return not_found;
    }
    ListTasksRequest *request = PROTO_NEW(arena, list_tasks_request);
    request->workspace_id = invocation->workspace;
    request->id_ends_with = *id;
    request->limit = 2;
    const char *whole = NULL;
    for (request->archived = 0; request->archived <= 1; request->archived++) {
        TaskList *list = NULL;
        Problem *problem = client_call(invocation->client, arena, "list_tasks", request, &list);
        if (problem) {
            return problem;
        }
        for (size_t i = 0; i < list->n_tasks; i++) {
            if (whole) {
                return problem_new(arena, 400, "ambiguous_id",
                                   "\"%s\" is the end of both %s and %s", *id, whole,
                                   list->tasks[i]->id);
            }
            whole = list->tasks[i]->id;
        }
    }
    *id = whole;
    return whole ? NULL : not_found;
}

Problem *request_resolve_task_ids(invocation_t *invocation)
{
    Problem *problem = NULL;
    for (size_t i = 0; i < invocation->argument_count && !problem; i++) {
        argument_t *argument = &invocation->arguments[i];
        if (text_equal(argument->parameter->field, "task_id") && !id_valid(argument->value)) {
            problem = resolve_task_id(invocation, &argument->value);
        }
    }
    return problem;
}

/* What a parameter's values are in JSON, or NULL if they do not suit the field. */
static json_t *values_as_json(arena_t *arena, const ProtobufCFieldDescriptor *field,
                              const char *const *values, size_t count)
{
    int64_t number = 0;
    if (field->type == PROTOBUF_C_TYPE_BOOL) {
        return json_true();
    }
    if (field->type == PROTOBUF_C_TYPE_INT32 || field->type == PROTOBUF_C_TYPE_INT64) {
        return text_to_integer(values[0], &number) ? json_integer(number) : NULL;
    }
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        return json_string(values[0]);
    }
    json_t *items = field_is_map(field) ? json_object() : json_array();
    /* A lone empty value gives an empty list, which is how one is cleared. */
    for (size_t i = count == 1 && text_empty(values[0]) ? 1 : 0; i < count; i++) {
        const char *equals = strchr(values[i], '=');
        if (!field_is_map(field)) {
            json_array_append_new(items, json_string(values[i]));
        } else if (equals) {
            const char *key = arena_copy(arena, values[i], (size_t)(equals - values[i]));
            json_object_set_new(items, key, json_string(equals + 1));
        } else {
            json_decref(items);
            return NULL;
        }
    }
    return items;
}

static Problem *fill_field(invocation_t *invocation, const parameter_t *parameter, call_t *call)
{
    arena_t *arena = invocation->arena;
    const char **values = NULL;
    size_t count = invocation_values(invocation, parameter->name, &values);
    if (count == 0) {
        return NULL;
    }
    const operation_t *operation = operation_named(call->operation);
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(operation->request, parameter->field);
    assert(field);
    if (text_empty(values[0]) && operation_field_place(operation, field->name) == FIELD_IN_PATH) {
        return usage_problem(arena, "%s is empty", parameter->name);
    }
    json_t *value = values_as_json(arena, field, values, count);
    if (!value) {
        return usage_problem(arena, "%s takes %s", parameter->name,
                             field_is_map(field) ? "NAME=VALUE" : "a whole number");
    }
    Problem *problem = transcode_read_field(arena, value, TRANSCODE_STRICT, call->request, field);
    json_decref(value);
    ARENA_PUSH(arena, call->given, call->given_count, field->name);
    return problem ? usage_problem(arena, "%s: %s", parameter->name, problem->detail) : NULL;
}

static const ProtobufCFieldDescriptor *request_field(const call_t *call, const char *name)
{
    const operation_t *operation = operation_named(call->operation);
    return protobuf_c_message_descriptor_get_field_by_name(operation->request, name);
}

Problem *request_build(invocation_t *invocation, call_t *call)
{
    const command_t *command = invocation->command;
    *call = (call_t){
        .operation = command->operation,
        .request = proto_new(invocation->arena, operation_named(command->operation)->request),
    };
    const ProtobufCFieldDescriptor *workspace = request_field(call, "workspace_id");
    if (workspace) {
        *(const char **)proto_field(call->request, workspace) = invocation->workspace;
    }
    const parameter_t *parameter = command->parameters;
    for (; parameter && parameter->name; parameter++) {
        Problem *problem = parameter->field ? fill_field(invocation, parameter, call) : NULL;
        if (problem) {
            return problem;
        }
    }
    return command->prepare ? command->prepare(invocation, call) : NULL;
}

Problem *request_run(invocation_t *invocation)
{
    call_t call = {0};
    Problem *problem = request_build(invocation, &call);
    if (problem) {
        return problem;
    }
    problem = request_field(&call, "cursor")
                  ? client_list(invocation->client, invocation->arena, &call)
                  : client_send(invocation->client, invocation->arena, &call);
    if (problem) {
        return problem;
    }
    if (invocation->json) {
        output_json(call.json);
    } else {
        invocation->command->print(invocation, call.result);
    }
    return NULL;
}
