#include "services/gateway/rest/schema.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/fields.h"
#include "services/gateway/rest/comments.h"

/* Gives the schema the comment on the message, or on its field if there is one. */
static json_t *described(json_t *schema, const ProtobufCMessageDescriptor *type,
                         const ProtobufCFieldDescriptor *field)
{
    arena_t *arena = arena_new();
    const char *name =
        field ? arena_printf(arena, "%s.%s", type->short_name, field->name) : type->short_name;
    for (const schema_comment_t *comment = SCHEMA_COMMENTS; comment->name; comment++) {
        if (text_equal(comment->name, name)) {
            json_object_set_new(schema, "description", json_string(comment->text));
        }
    }
    arena_destroy(&arena);
    return schema;
}

static json_t *schema_of_enum(const ProtobufCEnumDescriptor *type)
{
    arena_t *arena = arena_new();
    json_t *names = json_array();
    for (size_t i = 1; i < type->n_values; i++) {
        json_array_append_new(names,
                              json_string(proto_enum_name(arena, type, type->values[i].value)));
    }
    arena_destroy(&arena);
    return json_pack("{s:s, s:o}", "type", "string", "enum", names);
}

/* NOLINTBEGIN(misc-no-recursion): no message contains itself, so the schema bounds the depth. */
static json_t *schema_of_value(json_t *components, const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return schema_reference(components, field->descriptor);
    case PROTOBUF_C_TYPE_ENUM:
        return schema_of_enum(field->descriptor);
    case PROTOBUF_C_TYPE_STRING:
        return json_pack("{s:s}", "type", "string");
    case PROTOBUF_C_TYPE_BYTES:
        return json_pack("{s:s, s:s}", "type", "string", "contentEncoding", "base64");
    case PROTOBUF_C_TYPE_BOOL:
        return json_pack("{s:s}", "type", "boolean");
    case PROTOBUF_C_TYPE_DOUBLE:
        return json_pack("{s:s}", "type", "number");
    case PROTOBUF_C_TYPE_INT64:
        return proto_field_is_time(field)
                   ? json_pack("{s:s, s:s}", "type", "string", "format", "date-time")
                   : json_pack("{s:s, s:s}", "type", "integer", "format", "int64");
    default:
        return json_pack("{s:s, s:s}", "type", "integer", "format", "int32");
    }
}

json_t *schema_of_field(json_t *components, const ProtobufCMessageDescriptor *type,
                        const ProtobufCFieldDescriptor *field)
{
    json_t *schema = NULL;
    if (field_is_map(field)) {
        const ProtobufCMessageDescriptor *entry = field->descriptor;
        schema = json_pack("{s:s, s:o}", "type", "object", "additionalProperties",
                           schema_of_value(components, &entry->fields[MAP_VALUE_FIELD]));
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        schema =
            json_pack("{s:s, s:o}", "type", "array", "items", schema_of_value(components, field));
    } else {
        schema = schema_of_value(components, field);
    }
    return described(schema, type, field);
}

/* Takes the reference. The description stays outermost, where readers look for it. */
static json_t *or_null(json_t *schema)
{
    json_t *either = json_pack("{s:[o, {s:s}], s:O*}", "anyOf", schema, "type", "null",
                               "description", json_object_get(schema, "description"));
    json_object_del(schema, "description");
    return either;
}

/* With an operation, only the fields of its body. A request is closed to other fields, whereas a
 * result may gain some. */
static json_t *schema_of_message(json_t *components, const ProtobufCMessageDescriptor *type,
                                 const operation_t *operation)
{
    bool is_request = text_ends_with(type->short_name, "Request");
    json_t *properties = json_object();
    json_t *required = json_array();
    for (size_t i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if (operation && operation_field_place(operation, field->name) != FIELD_IN_BODY) {
            continue;
        }
        json_t *property = schema_of_field(components, type, field);
        bool takes_null = operation && !operation_requires(operation, field->name);
        json_object_set_new(properties, field->name, takes_null ? or_null(property) : property);
        if (operation ? operation_requires(operation, field->name)
                      : !is_request && !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) &&
                            field_always_written(field)) {
            json_array_append_new(required, json_string(field->name));
        }
    }
    json_t *schema = json_pack("{s:s, s:o, s:o, s:b}", "type", "object", "properties", properties,
                               "required", required, "additionalProperties", !is_request);
    return described(schema, type, NULL);
}

json_t *schema_reference(json_t *components, const ProtobufCMessageDescriptor *type)
{
    if (!components) {
        return schema_of_message(NULL, type, NULL);
    }
    if (!json_object_get(components, type->short_name)) {
        json_object_set_new(components, type->short_name,
                            schema_of_message(components, type, NULL));
    }
    return json_pack("{s:s+}", "$ref", "#/components/schemas/", type->short_name);
}
/* NOLINTEND(misc-no-recursion) */

json_t *schema_of_body(json_t *components, const operation_t *operation)
{
    return schema_of_message(components, operation->request, operation);
}
