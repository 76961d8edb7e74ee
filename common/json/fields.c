#include "common/json/fields.h"

#include "common/base/buffer.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/spelling.h"
#include "common/base/text.h"

#include <string.h>

bool field_is_map(const ProtobufCFieldDescriptor *field)
{
    if (field->label != PROTOBUF_C_LABEL_REPEATED || field->type != PROTOBUF_C_TYPE_MESSAGE) {
        return false;
    }
    /* Descriptors have no mark for maps, but protoc gives their entries this shape. */
    const ProtobufCMessageDescriptor *entry = field->descriptor;
    return entry->n_fields == 2 && text_ends_with(entry->name, "Entry") &&
           text_equal(entry->fields[MAP_KEY_FIELD].name, "key");
}

bool field_always_written(const ProtobufCFieldDescriptor *field)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        return !field_is_map(field);
    }
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
    case PROTOBUF_C_TYPE_DOUBLE:
        return true;
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_INT64:
        return !proto_field_is_time(field) && !text_ends_with(field->name, "_number") &&
               !text_ends_with(field->name, "_position");
    default:
        return false;
    }
}

bool field_present(const void *message, const ProtobufCFieldDescriptor *field)
{
    return proto_field_selected(message, field) &&
           (proto_field_is_set(message, field) || field_always_written(field));
}

static const char *nearest_name(const char *typed, const char *const *names, size_t count)
{
    const char *nearest = NULL;
    size_t nearest_distance = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t distance = spelling_distance(typed, names[i]);
        bool related = distance <= strlen(names[i]) / 3 + 1 || (*typed && strstr(names[i], typed));
        if (related && distance < nearest_distance) {
            nearest = names[i];
            nearest_distance = distance;
        }
    }
    return nearest;
}

const char *unknown_name_hint(arena_t *arena, const char *typed, const char *noun,
                              const char *const *names, size_t count)
{
    const char *nearest = nearest_name(typed, names, count);
    if (nearest) {
        return arena_printf(arena, "Did you mean \"%s\"?", nearest);
    }
    buffer_t hint = {0};
    buffer_printf(&hint, "The %ss are", noun);
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&hint, " %s%s", names[i], i + 1 < count ? "," : ".");
    }
    return buffer_finish(&hint, arena);
}

Problem *field_unknown(arena_t *arena, const ProtobufCMessageDescriptor *type, const char *name)
{
    Problem *problem = problem_invalid(arena, name, "there is no field \"%s\"", name);
    problem->code = "unknown_field";
    if (type->n_fields == 0) {
        return problem_with_hint(problem, "This request has no fields.");
    }
    const char **names = ARENA_ARRAY(arena, const char *, type->n_fields);
    for (size_t i = 0; i < type->n_fields; i++) {
        names[i] = type->fields[i].name;
    }
    return problem_with_hint(problem,
                             unknown_name_hint(arena, name, "field", names, type->n_fields));
}
