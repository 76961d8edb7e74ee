#include "services/gateway/rest/binding.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/fields.h"
#include "services/gateway/rest/json_body.h"

#include <string.h>

static const ProtobufCFieldDescriptor *field_named(const call_t *call, const char *name)
{
    return protobuf_c_message_descriptor_get_field_by_name(call->operation->request, name);
}

static Problem *misplaced(const call_t *call, const char *name)
{
    static const char *const ADVICE[] = {
        [FIELD_IN_PATH] = "belongs in the path",
        [FIELD_IN_QUERY] = "belongs in the query",
        [FIELD_IN_BODY] = "belongs in the body",
        [FIELD_UNUSED] = "is chosen by Slipway",
    };
    return problem_invalid(call->arena, name, "\"%s\" %s", name,
                           ADVICE[operation_field_place(call->operation, name)]);
}

Problem *binding_take(call_t *call, const ProtobufCFieldDescriptor *field, const json_t *value)
{
    if (call_gave(call, field->name)) {
        Problem *problem =
            problem_invalid(call->arena, field->name, "\"%s\" is given twice", field->name);
        problem->code = "duplicate_field";
        return problem;
    }
    ARENA_PUSH(call->arena, call->given, call->given_count, field->name);
    return transcode_read_field(call->arena, value, TRANSCODE_STRICT, call->request, field);
}

/* Text that does not look like the field's type stays a string, for the transcoder to refuse. */
static json_t *value_of_text(const ProtobufCFieldDescriptor *field, const char *text)
{
    int64_t number = 0;
    bool numeric = field->type == PROTOBUF_C_TYPE_INT32 || field->type == PROTOBUF_C_TYPE_INT64;
    if (numeric && text_to_integer(text, &number)) {
        return json_integer(number);
    }
    if (field->type == PROTOBUF_C_TYPE_BOOL &&
        (text_equal(text, "true") || text_equal(text, "false"))) {
        return json_boolean(text_equal(text, "true"));
    }
    return json_string(text);
}

static Problem *take_text(call_t *call, const ProtobufCFieldDescriptor *field, const char *encoded)
{
    const char *text = http_decode(call->arena, encoded, strlen(encoded));
    if (!text) {
        Problem *problem = problem_invalid(call->arena, field->name,
                                           "\"%s\" is not UTF-8 text without NUL", field->name);
        problem->code = "invalid_utf8";
        return problem;
    }
    json_t *value = value_of_text(field, text);
    Problem *problem = binding_take(call, field, value);
    json_decref(value);
    return problem;
}

static Problem *take_parameter(call_t *call, http_pair_t parameter)
{
    const char *name =
        text_or(http_decode(call->arena, parameter.name, strlen(parameter.name)), parameter.name);
    const ProtobufCFieldDescriptor *field = field_named(call, name);
    if (!field) {
        return field_unknown(call->arena, call->operation->request, name);
    }
    /* The workspace says where a name in the path is found, so it may always stand beside it. */
    if (operation_field_place(call->operation, name) != FIELD_IN_QUERY &&
        !text_equal(name, "workspace_id")) {
        return misplaced(call, name);
    }
    return text_empty(parameter.value) ? NULL : take_text(call, field, parameter.value);
}

static Problem *take_member(call_t *call, const char *name, const json_t *value)
{
    const ProtobufCFieldDescriptor *field = field_named(call, name);
    if (!field) {
        return field_unknown(call->arena, call->operation->request, name);
    }
    field_place_t place = operation_field_place(call->operation, name);
    if (place == FIELD_IN_PATH && json_is_string(value) &&
        text_equal(json_string_value(value), proto_text(call->request, name))) {
        return NULL; /* it only repeats the path */
    }
    if (place != FIELD_IN_BODY) {
        return misplaced(call, name);
    }
    /* A null clears a field in an update; anywhere else it says nothing. */
    if (json_is_null(value) && !text_equal(call->operation->method, "PATCH")) {
        return NULL;
    }
    return binding_take(call, field, value);
}

static Problem *take_body(call_t *call, const buffer_t *body)
{
    json_t *object = NULL;
    Problem *problem = json_body_parse(call->arena, body, &object);
    if (!problem && !json_is_object(object)) {
        problem = problem_new(call->arena, 400, "malformed_json", "the body must be a JSON object");
    }
    for (void *member = json_object_iter(object); member && !problem;
         member = json_object_iter_next(object, member)) {
        problem = take_member(call, json_object_iter_key(member), json_object_iter_value(member));
    }
    json_decref(object);
    return problem;
}

static void take_raw_body(call_t *call, const buffer_t *body)
{
    ProtobufCBinaryData *bytes =
        proto_field(call->request, field_named(call, call->operation->raw_body));
    bytes->data = arena_copy(call->arena, buffer_text(body), body->size);
    bytes->len = body->size;
}

Problem *binding_read(call_t *call, const route_t *route, const http_request_t *request)
{
    call->request = proto_new(call->arena, call->operation->request);
    Problem *problem = NULL;
    for (size_t i = 0; !problem && i < route->capture_count; i++) {
        const http_pair_t *capture = &route->captures[i];
        problem = take_text(call, field_named(call, capture->name), capture->value);
    }
    size_t count = 0;
    const http_pair_t *parameters = http_parameters(request, &count);
    for (size_t i = 0; !problem && i < count; i++) {
        problem = take_parameter(call, parameters[i]);
    }
    if (call->operation->raw_body) {
        take_raw_body(call, &request->body);
        return problem;
    }
    return problem || request->body.size == 0 ? problem : take_body(call, &request->body);
}
