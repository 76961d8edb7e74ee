/* Building a packed Envelope one message at a time, and unpacking one that is not trusted. */
#pragma once

#include "common/base/buffer.h"
#include "proto/bus.pb-c.h"

#include <stdbool.h>

/* False, and nothing is added, if the message is larger than the bus carries. */
MUST_CHECK bool envelope_append(buffer_t *packed, const void *message);
/* NULL if the frame is malformed, or would take far more memory than any honest one of its size:
 * two bytes can stand for an empty message that unpacks to hundreds. */
const Envelope *envelope_unpack_warily(arena_t *arena, ProtobufCBinaryData frame);
