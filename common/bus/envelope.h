/* Building a packed Envelope one message at a time. */
#pragma once

#include "common/base/buffer.h"

#include <stdbool.h>

/* False, and nothing is added, if the message is larger than the bus carries. */
MUST_CHECK bool envelope_append(buffer_t *packed, const void *message);
