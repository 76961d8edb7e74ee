/* Splits the bytes of a text/event-stream into events. */
#pragma once

#include "common/base/buffer.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *data;
} server_event_t;

/* Reads the next whole event from `*offset` on, and advances past it. Comments are skipped.
 * Returns false when only an unfinished event, or nothing, is left. */
bool event_parse(arena_t *arena, const buffer_t *bytes, size_t *offset, server_event_t *event);
