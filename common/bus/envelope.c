#include "common/bus/envelope.h"

#include "common/base/proto.h"
#include "common/bus/bus.h"

#include <assert.h>

enum {
    MAX_GROWTH_FACTOR = 16,
    SPARE_BYTES = 256 << 10
};

typedef struct {
    arena_t *arena;
    size_t bytes_left;
} budget_t;

bool envelope_append(buffer_t *packed, const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    const ProtobufCFieldDescriptor *field = envelope__descriptor.fields;
    while (field->descriptor != type) {
        field++;
        assert(field < envelope__descriptor.fields + envelope__descriptor.n_fields);
    }
    Envelope single = ENVELOPE__INIT;
    *proto_field_count(&single, field) = 1;
    *(const void ***)proto_field(&single, field) = &message;

    size_t size = envelope__get_packed_size(&single);
    if (size > BUS_MAX_MESSAGE_BYTES) {
        return false;
    }
    envelope__pack(&single, (uint8_t *)buffer_extend(packed, size));
    return true;
}

static void *allocate(void *context, size_t size)
{
    budget_t *budget = context;
    if (size > budget->bytes_left) {
        return NULL;
    }
    budget->bytes_left -= size;
    return arena_alloc(budget->arena, size);
}

static void keep(UNUSED void *context, UNUSED void *memory)
{
}

const Envelope *envelope_unpack_warily(arena_t *arena, ProtobufCBinaryData frame)
{
    budget_t budget = {arena, frame.len * MAX_GROWTH_FACTOR + SPARE_BYTES};
    ProtobufCAllocator allocator = {.alloc = allocate, .free = keep, .allocator_data = &budget};
    return envelope__unpack(&allocator, frame.len, frame.data);
}
