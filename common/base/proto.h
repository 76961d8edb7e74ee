/* protobuf-c messages in arenas, and access to their fields through descriptors.
 * A `message` argument points to any generated struct. */
#pragma once

#include "common/base/arena.h"

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* PROTO_NEW(arena, task_record) is an empty TaskRecord. */
#define PROTO_NEW(arena, name) proto_new(arena, &name##__descriptor)
/* Appends to a repeated field: PROTO_PUSH(arena, task, sessions, session). */
#define PROTO_PUSH(arena, message, field, item)                                                    \
    ARENA_PUSH(arena, (message)->field, (message)->n_##field, item)

void *proto_new(arena_t *arena, const ProtobufCMessageDescriptor *type)
    __attribute__((returns_nonnull));
/* Shares nothing with the original, and leaves out fields that this version does not know. */
void *proto_copy(arena_t *arena, const void *message) __attribute__((returns_nonnull));
/* Shares its strings, lists and nested messages with the original. */
void *proto_copy_shallow(arena_t *arena, const void *message) __attribute__((returns_nonnull));
/* A map of strings as the entries of another field: protobuf gives each map a type of its own. */
void *proto_copy_map(arena_t *arena, const void *entries, size_t count,
                     const ProtobufCMessageDescriptor *entry_type);
bool proto_equal(const void *left, const void *right);
bool proto_fields_equal(const ProtobufCFieldDescriptor *field, const void *left, const void *right);

ProtobufCBinaryData proto_pack(arena_t *arena, const void *message);
/* NULL if the bytes are no such message. */
void *proto_unpack(arena_t *arena, const ProtobufCMessageDescriptor *type,
                   ProtobufCBinaryData data);

/* Where the field's value is; for a repeated field, where the pointer to its items is. */
void *proto_field(const void *message, const ProtobufCFieldDescriptor *field);
/* The same by name, for a field that the message is known to have. */
void *proto_field_named(const void *message, const char *name);
/* Where a repeated field's count is. */
size_t *proto_field_count(const void *message, const ProtobufCFieldDescriptor *field);
/* The size of the field's value, or of each of its items. */
size_t proto_item_size(const ProtobufCFieldDescriptor *field);
/* False only for a member of a oneof that holds another. */
bool proto_field_selected(const void *message, const ProtobufCFieldDescriptor *field);
void proto_field_select(void *message, const ProtobufCFieldDescriptor *field);
/* Whether it is other than zero, empty or absent. */
bool proto_field_is_set(const void *message, const ProtobufCFieldDescriptor *field);
/* The message that the first oneof holds, or NULL. */
void *proto_oneof_message(const void *message);
/* Puts `member` in the oneof field of its type. */
void proto_oneof_set(void *message, void *member);
/* The string field of that name, or "" if the message has none. */
const char *proto_text(const void *message, const char *name);
/* An int64 named `*_at`. */
bool proto_field_is_time(const ProtobufCFieldDescriptor *field);

/* The value's name in lower case, or "" for zero and for values that this version lacks. */
const char *proto_enum_name(arena_t *arena, const ProtobufCEnumDescriptor *type, int value);
/* The value with that name in any letter case, or 0. */
int proto_enum_value(const ProtobufCEnumDescriptor *type, const char *name);
