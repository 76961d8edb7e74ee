/* Changes one field of an Envelope, at any depth. libFuzzer cannot see into protobuf-c, so its own
 * changes, which every fourth input gets, seldom leave a frame that unpacks. */
#include "tests/fuzz/envelopes.h"

#include <stdlib.h>

enum {
    MAX_TEXT_BYTES = 1024
};

static size_t pick(unsigned *seed, size_t count)
{
    return (size_t)rand_r(seed) % count;
}

static const char *mutate_text(arena_t *arena, const char *text)
{
    uint8_t bytes[MAX_TEXT_BYTES];
    size_t size = text ? strnlen(text, sizeof bytes) : 0;
    memcpy(bytes, text ? text : "", size);
    return arena_copy(arena, bytes, LLVMFuzzerMutate(bytes, size, sizeof bytes));
}

/* One of the list's items, or a new one at any place. */
static void *choose_item(arena_t *arena, unsigned *seed, void *message,
                         const ProtobufCFieldDescriptor *field)
{
    char **items = proto_field(message, field);
    size_t *count = proto_field_count(message, field);
    size_t size = proto_item_size(field);
    if (*count && pick(seed, 4)) {
        return *items + pick(seed, *count) * size;
    }
    size_t place = pick(seed, *count + 1);
    char *longer = arena_alloc(arena, (*count + 1) * size);
    for (size_t i = 0; i < *count; i++) {
        memcpy(longer + (i + (i >= place)) * size, *items + i * size, size);
    }
    *items = longer;
    ++*count;
    return longer + place * size;
}

/* Goes one level down. Returns the message to go on with, or NULL. */
static void *mutate_field(arena_t *arena, unsigned *seed, void *message,
                          const ProtobufCFieldDescriptor *field)
{
    void *value = field->label == PROTOBUF_C_LABEL_REPEATED
                      ? choose_item(arena, seed, message, field)
                      : proto_field(message, field);
    if (!proto_field_selected(message, field)) {
        memset(value, 0, proto_item_size(field));
        proto_field_select(message, field);
    }
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        *(void **)value = *(void **)value ? *(void **)value : proto_new(arena, field->descriptor);
        return *(void **)value;
    }
    if (field->type == PROTOBUF_C_TYPE_STRING) {
        *(const char **)value = mutate_text(arena, *(const char **)value);
    } else if (field->type == PROTOBUF_C_TYPE_ENUM || field->type == PROTOBUF_C_TYPE_BOOL) {
        const ProtobufCEnumDescriptor *type = field->descriptor;
        *(int *)value = (int)pick(seed, type ? type->n_values + 1 : 2);
    } else if (field->type != PROTOBUF_C_TYPE_BYTES) {
        LLVMFuzzerMutate(value, proto_item_size(field), proto_item_size(field));
    }
    return NULL;
}

/* Mostly one that is there already, or the deeper ones would never be reached. */
static const ProtobufCFieldDescriptor *choose_field(unsigned *seed, const ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    const ProtobufCFieldDescriptor *field = &type->fields[pick(seed, type->n_fields)];
    for (size_t tries = pick(seed, 4) * type->n_fields; tries; tries--) {
        bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
        if (repeated ? *proto_field_count(message, field) : proto_field_selected(message, field)) {
            break;
        }
        field = &type->fields[pick(seed, type->n_fields)];
    }
    return field;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    arena_t *arena = arena_new();
    ProtobufCMessage *envelope =
        proto_unpack(arena, &envelope__descriptor, frame_of_input(arena, bytes, size));
    for (ProtobufCMessage *message = envelope; message && message->descriptor->n_fields;) {
        message = mutate_field(arena, &seed, message, choose_field(&seed, message));
    }
    if (envelope && pick(&seed, 4) && protobuf_c_message_get_packed_size(envelope) <= capacity) {
        size = protobuf_c_message_pack(envelope, bytes);
    } else {
        size = LLVMFuzzerMutate(bytes, size, capacity);
    }
    arena_destroy(&arena);
    return size;
}
