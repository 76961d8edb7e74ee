/* PostgreSQL's binary format, for this library alone. */
#pragma once

#include "common/base/buffer.h"

#include <stdint.h>

typedef enum {
    WIRE_BOOL = 16,
    WIRE_BYTEA = 17,
    WIRE_BIGINT = 20,
    WIRE_INTEGER = 23,
    WIRE_TEXT = 25,
    WIRE_TIME = 1184,
    WIRE_UUID = 2950,
    WIRE_JSONB = 3802,
} wire_type_t;

/* PostgreSQL counts time from the year 2000. */
#define WIRE_EPOCH_US INT64_C(946684800000000)

/* An array is this header, and then `count` items. */
void wire_put_array(buffer_t *wire, wire_type_t type, size_t count);

void wire_put_null(buffer_t *wire);
void wire_put_bytes(buffer_t *wire, const void *bytes, size_t size);
/* Of `size` bytes: 1, 4 or 8. */
void wire_put_integer(buffer_t *wire, int64_t value, size_t size);
/* NULL unless it is a UUID. */
void wire_put_id(buffer_t *wire, const char *id);
/* Repaired, because one invalid byte would fail its whole batch. */
void wire_put_text(buffer_t *wire, arena_t *arena, const char *text);

int64_t wire_get_integer(const char *bytes, size_t size);
