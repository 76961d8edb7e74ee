#include "services/cli/manage/objects.h"

#include "common/api/operations.h"
#include "common/base/proto.h"
#include "common/base/text.h"

void print_list(const grid_t *grid, const char *when_empty)
{
    if (grid->cell_count > grid->column_count) {
        grid_print(grid);
    } else {
        output_note(grid->arena, STYLE_PLAIN, "%s", when_empty);
    }
}

void print_removed(invocation_t *invocation, UNUSED const void *result)
{
    output_line(invocation->arena, "Removed %s.",
                invocation_value(invocation, invocation->command->parameters[0].name));
}

Problem *require_change(invocation_t *invocation, call_t *call)
{
    /* One of the given fields says which object is meant. */
    return call->given_count > 1 ? NULL : usage_problem(invocation->arena, "nothing to change");
}

const void *objects_list(invocation_t *invocation, const char *operation, const char *workspace)
{
    const ProtobufCMessageDescriptor *type = operation_named(operation)->request;
    void *request = proto_new(invocation->arena, type);
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(type, "workspace_id");
    if (field) {
        *(const char **)proto_field(request, field) = workspace;
    }
    call_t call = {.operation = operation, .request = request};
    return client_list(invocation->client, invocation->arena, &call) ? NULL : call.result;
}

const char *objects_name(const void *list, const char *id)
{
    if (!list) {
        return id;
    }
    const ProtobufCFieldDescriptor *field = ((const ProtobufCMessage *)list)->descriptor->fields;
    void **items = *(void ***)proto_field(list, field);
    for (size_t i = 0; i < *proto_field_count(list, field); i++) {
        if (text_equal(proto_text(items[i], "id"), id)) {
            return proto_text(items[i], "name");
        }
    }
    return id;
}
