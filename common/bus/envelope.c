#include "common/bus/envelope.h"

#include "common/base/proto.h"
#include "common/bus/bus.h"

#include <assert.h>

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
