#include "common/base/proto.h"

#include "common/base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const ProtobufCMessageDescriptor *type_of(const void *message)
{
    return ((const ProtobufCMessage *)message)->descriptor;
}

void *proto_new(arena_t *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

void *proto_copy_shallow(arena_t *arena, const void *message)
{
    return arena_copy(arena, message, type_of(message)->sizeof_message);
}

void *proto_copy_map(arena_t *arena, const void *entries, size_t count,
                     const ProtobufCMessageDescriptor *entry_type)
{
    void **copies = ARENA_ARRAY(arena, void *, count);
    for (size_t i = 0; i < count; i++) {
        copies[i] = proto_unpack(arena, entry_type, proto_pack(arena, ((void *const *)entries)[i]));
    }
    return copies;
}

ProtobufCBinaryData proto_pack(arena_t *arena, const void *message)
{
    uint8_t *bytes = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return (ProtobufCBinaryData){.len = protobuf_c_message_pack(message, bytes), .data = bytes};
}

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void keep(UNUSED void *arena, UNUSED void *memory)
{
}

void *proto_unpack(arena_t *arena, const ProtobufCMessageDescriptor *type, ProtobufCBinaryData data)
{
    ProtobufCAllocator allocator = {.alloc = allocate, .free = keep, .allocator_data = arena};
    return protobuf_c_message_unpack(type, &allocator, data.len, data.data);
}

void *proto_field(const void *message, const ProtobufCFieldDescriptor *field)
{
    return (char *)message + field->offset;
}

size_t *proto_field_count(const void *message, const ProtobufCFieldDescriptor *field)
{
    return (size_t *)((char *)message + field->quantifier_offset);
}

size_t proto_item_size(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(int64_t);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    default:
        return sizeof(int32_t); /* the schema's other types: int32, bool and enum */
    }
}

static uint32_t *oneof_case(const void *message, const ProtobufCFieldDescriptor *field)
{
    bool in_oneof = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;
    return in_oneof ? (uint32_t *)((char *)message + field->quantifier_offset) : NULL;
}

bool proto_field_selected(const void *message, const ProtobufCFieldDescriptor *field)
{
    const uint32_t *selected = oneof_case(message, field);
    return !selected || *selected == field->id;
}

static bool has_value(const ProtobufCFieldDescriptor *field, const void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        return !text_empty(*(const char *const *)value);
    case PROTOBUF_C_TYPE_MESSAGE:
        return *(void *const *)value != NULL;
    case PROTOBUF_C_TYPE_BYTES:
        return ((const ProtobufCBinaryData *)value)->len > 0;
    case PROTOBUF_C_TYPE_ENUM:
        return *(const int *)value != 0 &&
               protobuf_c_enum_descriptor_get_value(field->descriptor, *(const int *)value);
    case PROTOBUF_C_TYPE_BOOL:
    case PROTOBUF_C_TYPE_INT32:
        return *(const int32_t *)value != 0;
    case PROTOBUF_C_TYPE_INT64:
        return *(const int64_t *)value != 0;
    default:
        return true;
    }
}

bool proto_field_is_set(const void *message, const ProtobufCFieldDescriptor *field)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        return *proto_field_count(message, field) > 0;
    }
    return proto_field_selected(message, field) && has_value(field, proto_field(message, field));
}

void proto_field_select(void *message, const ProtobufCFieldDescriptor *field)
{
    uint32_t *selected = oneof_case(message, field);
    if (selected) {
        *selected = field->id;
    }
}

void *proto_oneof_message(const void *message)
{
    const ProtobufCMessageDescriptor *type = type_of(message);
    for (size_t i = 0; i < type->n_fields; i++) {
        const uint32_t *selected = oneof_case(message, &type->fields[i]);
        if (selected) {
            return *selected ? *(void **)proto_field(message, &type->fields[i]) : NULL;
        }
    }
    return NULL;
}

void proto_oneof_set(void *message, void *member)
{
    const ProtobufCMessageDescriptor *type = type_of(message);
    for (size_t i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if (field->descriptor == type_of(member) && oneof_case(message, field)) {
            *(void **)proto_field(message, field) = member;
            proto_field_select(message, field);
            return;
        }
    }
}

void *proto_field_named(const void *message, const char *name)
{
    return proto_field(message,
                       protobuf_c_message_descriptor_get_field_by_name(type_of(message), name));
}

const char *proto_text(const void *message, const char *name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(type_of(message), name);
    return field ? *(const char **)proto_field(message, field) : "";
}

bool proto_field_is_time(const ProtobufCFieldDescriptor *field)
{
    return field->type == PROTOBUF_C_TYPE_INT64 && text_ends_with(field->name, "_at");
}

/* NOLINTBEGIN(misc-no-recursion): no message contains itself, so the schema bounds the depth. */
static void detach_value(arena_t *arena, const ProtobufCFieldDescriptor *field, void *value)
{
    if (field->type == PROTOBUF_C_TYPE_STRING) {
        const char **text = value;
        *text = text_empty(*text) ? protobuf_c_empty_string : arena_text(arena, *text);
    } else if (field->type == PROTOBUF_C_TYPE_MESSAGE && *(void **)value) {
        *(void **)value = proto_copy(arena, *(void **)value);
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        ProtobufCBinaryData *bytes = value;
        bytes->data = bytes->len ? arena_copy(arena, bytes->data, bytes->len) : NULL;
    }
}

static void detach_list(arena_t *arena, const ProtobufCFieldDescriptor *field, void *message)
{
    size_t count = *proto_field_count(message, field);
    size_t item_size = proto_item_size(field);
    char **items = proto_field(message, field);
    *items =
        count ? memcpy(arena_alloc(arena, count * item_size), *items, count * item_size) : NULL;
    for (size_t i = 0; i < count; i++) {
        detach_value(arena, field, *items + i * item_size);
    }
}

void *proto_copy(arena_t *arena, const void *message)
{
    ProtobufCMessage *copy = proto_copy_shallow(arena, message);
    copy->n_unknown_fields = 0;
    copy->unknown_fields = NULL;
    for (size_t i = 0; i < copy->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &copy->descriptor->fields[i];
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            detach_list(arena, field, copy);
        } else if (proto_field_selected(copy, field)) {
            detach_value(arena, field, proto_field(copy, field));
        }
    }
    return copy;
}

static bool values_equal(const ProtobufCFieldDescriptor *field, const void *left, const void *right)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        return text_equal(*(const char *const *)left, *(const char *const *)right);
    case PROTOBUF_C_TYPE_MESSAGE:
        return proto_equal(*(void *const *)left, *(void *const *)right);
    case PROTOBUF_C_TYPE_BYTES: {
        const ProtobufCBinaryData *one = left;
        const ProtobufCBinaryData *other = right;
        return one->len == other->len && (!one->len || !memcmp(one->data, other->data, one->len));
    }
    default:
        return proto_item_size(field) == sizeof(int64_t)
                   ? memcmp(left, right, sizeof(int64_t)) == 0
                   : memcmp(left, right, sizeof(int32_t)) == 0;
    }
}

bool proto_fields_equal(const ProtobufCFieldDescriptor *field, const void *left, const void *right)
{
    bool selected = proto_field_selected(left, field);
    if (selected != proto_field_selected(right, field)) {
        return false;
    }
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        return !selected ||
               values_equal(field, proto_field(left, field), proto_field(right, field));
    }
    size_t count = *proto_field_count(left, field);
    const char *left_items = *(const char **)proto_field(left, field);
    const char *right_items = *(const char **)proto_field(right, field);
    bool equal = count == *proto_field_count(right, field);
    for (size_t i = 0; equal && i < count; i++) {
        size_t offset = i * proto_item_size(field);
        equal = values_equal(field, left_items + offset, right_items + offset);
    }
    return equal;
}

bool proto_equal(const void *left, const void *right)
{
    if (left == right || !left || !right) {
        return left == right;
    }
    const ProtobufCMessageDescriptor *type = type_of(left);
    bool equal = type == type_of(right);
    for (size_t i = 0; equal && i < type->n_fields; i++) {
        equal = proto_fields_equal(&type->fields[i], left, right);
    }
    return equal;
}
/* NOLINTEND(misc-no-recursion) */

const char *proto_enum_name(arena_t *arena, const ProtobufCEnumDescriptor *type, int value)
{
    const ProtobufCEnumValue *known = protobuf_c_enum_descriptor_get_value(type, value);
    if (!known || value == 0) {
        return "";
    }
    char *name = arena_text(arena, known->name);
    for (char *letter = name; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    return name;
}

int proto_enum_value(const ProtobufCEnumDescriptor *type, const char *name)
{
    for (size_t i = 0; i < type->n_values; i++) {
        if (strcasecmp(type->values[i].name, name) == 0) {
            return type->values[i].value;
        }
    }
    return 0;
}
