/* Fills messages from jansson's trees. A null is the same as a value left out.
 * A problem's field path is put together on the way out, so good input pays nothing for it. */
#include "common/json/transcoder.h"

#include "common/base/clock.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/fields.h"

#include <sodium.h>
#include <string.h>

enum {
    MAX_KEY_BYTES = 100
};

/* Puts `step`, a name or an [index], in front of the problem's path. */
static Problem *inside(arena_t *arena, const char *step, Problem *problem)
{
    const char *dot = text_empty(problem->field) || problem->field[0] == '[' ? "" : ".";
    problem->field = arena_printf(arena, "%s%s%s", step, dot, problem->field);
    return problem;
}

static Problem *expected(arena_t *arena, const ProtobufCFieldDescriptor *field, const char *what)
{
    return problem_invalid(arena, "", "\"%s\" takes %s", field->name, what);
}

static Problem *read_text(arena_t *arena, const json_t *value,
                          const ProtobufCFieldDescriptor *field, const char **text)
{
    if (!json_is_string(value)) {
        return expected(arena, field, "a string");
    }
    if (strlen(json_string_value(value)) != json_string_length(value)) {
        return expected(arena, field, "text without NUL characters");
    }
    *text = arena_copy(arena, json_string_value(value), json_string_length(value));
    return NULL;
}

static Problem *read_bytes(arena_t *arena, const json_t *value,
                           const ProtobufCFieldDescriptor *field, ProtobufCBinaryData *bytes)
{
    size_t size = json_string_length(value);
    bytes->data = arena_alloc(arena, size);
    if (!json_is_string(value) ||
        sodium_base642bin(bytes->data, size, json_string_value(value), size, NULL, &bytes->len,
                          NULL, sodium_base64_VARIANT_ORIGINAL) != 0) {
        return expected(arena, field, "a string in base64");
    }
    return NULL;
}

static Problem *read_enum(arena_t *arena, const json_t *value, transcode_mode_t mode,
                          const ProtobufCFieldDescriptor *field, int *number)
{
    const ProtobufCEnumDescriptor *type = field->descriptor;
    *number = json_is_string(value) ? proto_enum_value(type, json_string_value(value)) : 0;
    if (*number || (json_is_string(value) && mode == TRANSCODE_LENIENT)) {
        return NULL;
    }
    buffer_t names = {0};
    for (size_t i = 1; i < type->n_values; i++) {
        buffer_printf(&names, "%s%s", i > 1 ? ", " : "one of ",
                      proto_enum_name(arena, type, type->values[i].value));
    }
    return expected(arena, field, buffer_finish(&names, arena));
}

static Problem *read_integer(arena_t *arena, const json_t *value,
                             const ProtobufCFieldDescriptor *field, void *target)
{
    if (proto_field_is_time(field)) {
        bool parsed = json_is_string(value) && clock_parse(json_string_value(value), target);
        return parsed ? NULL : expected(arena, field, "a time in the form of RFC 3339");
    }
    if (!json_is_integer(value)) {
        return expected(arena, field, "a whole number");
    }
    int64_t number = json_integer_value(value);
    if (field->type == PROTOBUF_C_TYPE_INT64) {
        *(int64_t *)target = number;
    } else if (number >= INT32_MIN && number <= INT32_MAX) {
        *(int32_t *)target = (int32_t)number;
    } else {
        return expected(arena, field, "a whole number that fits in 32 bits");
    }
    return NULL;
}

/* NOLINTBEGIN(misc-no-recursion): no message contains itself, so the schema bounds the depth. */
static Problem *read_value(arena_t *arena, const json_t *value, transcode_mode_t mode,
                           const ProtobufCFieldDescriptor *field, void *target)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        return read_text(arena, value, field, target);
    case PROTOBUF_C_TYPE_BYTES:
        return read_bytes(arena, value, field, target);
    case PROTOBUF_C_TYPE_ENUM:
        return read_enum(arena, value, mode, field, target);
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)target = proto_new(arena, field->descriptor);
        return json_is_object(value) ? transcode_read(arena, value, mode, *(void **)target)
                                     : expected(arena, field, "an object");
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)target = json_is_true(value);
        return json_is_boolean(value) ? NULL : expected(arena, field, "true or false");
    case PROTOBUF_C_TYPE_DOUBLE:
        *(double *)target = json_number_value(value);
        return json_is_number(value) ? NULL : expected(arena, field, "a number");
    default:
        return read_integer(arena, value, field, target);
    }
}

static Problem *read_list(arena_t *arena, const json_t *array, transcode_mode_t mode, void *message,
                          const ProtobufCFieldDescriptor *field)
{
    if (!json_is_array(array)) {
        return expected(arena, field, "a list");
    }
    size_t count = json_array_size(array);
    char *items = arena_alloc(arena, count * proto_item_size(field));
    for (size_t i = 0; i < count; i++) {
        void *item = items + i * proto_item_size(field);
        Problem *problem = read_value(arena, json_array_get(array, i), mode, field, item);
        if (problem) {
            return inside(arena, arena_printf(arena, "[%zu]", i), problem);
        }
    }
    *(void **)proto_field(message, field) = items;
    *proto_field_count(message, field) = count;
    return NULL;
}

static Problem *read_map(arena_t *arena, const json_t *object, transcode_mode_t mode, void *message,
                         const ProtobufCFieldDescriptor *field)
{
    if (!json_is_object(object)) {
        return expected(arena, field, "an object");
    }
    const ProtobufCMessageDescriptor *type = field->descriptor;
    ProtobufCFieldDescriptor value_field = type->fields[MAP_VALUE_FIELD];
    void **entries = ARENA_ARRAY(arena, void *, json_object_size(object));
    size_t count = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value)
    {
        void *entry = entries[count++] = proto_new(arena, type);
        *(const char **)proto_field(entry, &type->fields[MAP_KEY_FIELD]) = arena_text(arena, key);
        value_field.name = key; /* for the problem's wording */
        Problem *problem =
            read_value(arena, value, mode, &value_field, proto_field(entry, &value_field));
        if (problem) {
            return inside(arena, text_printable(arena, text_cut(arena, key, MAX_KEY_BYTES), false),
                          problem);
        }
    }
    *(void ***)proto_field(message, field) = entries;
    *proto_field_count(message, field) = count;
    return NULL;
}

Problem *transcode_read_field(arena_t *arena, const json_t *value, transcode_mode_t mode,
                              void *message, const ProtobufCFieldDescriptor *field)
{
    if (json_is_null(value)) {
        return NULL;
    }
    Problem *problem = NULL;
    if (field_is_map(field)) {
        problem = read_map(arena, value, mode, message, field);
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        problem = read_list(arena, value, mode, message, field);
    } else {
        proto_field_select(message, field);
        problem = read_value(arena, value, mode, field, proto_field(message, field));
    }
    return problem ? inside(arena, field->name, problem) : NULL;
}

Problem *transcode_read(arena_t *arena, const json_t *object, transcode_mode_t mode, void *message)
{
    if (!json_is_object(object)) {
        return problem_new(arena, 400, "malformed_json", "the JSON is not an object");
    }
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)object, name, value)
    {
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field_by_name(type, name);
        Problem *problem = NULL;
        if (field) {
            problem = transcode_read_field(arena, value, mode, message, field);
        } else if (mode == TRANSCODE_STRICT) {
            problem = field_unknown(arena, type, name);
        }
        if (problem) {
            return problem;
        }
    }
    return NULL;
}
/* NOLINTEND(misc-no-recursion) */
