/* Protobuf messages as JSON and back, driven by their descriptors.
 * proto/domain.proto lists the conventions. Bytes are base64, and maps are objects. */
#pragma once

#include "common/base/buffer.h"
#include "proto/domain.pb-c.h"

#include <jansson.h>
#include <stdbool.h>

/* Compact, and always valid: invalid UTF-8 is repaired. Absent values and empty maps are left
 * out; lists, booleans and other numbers are always written. */
void transcode_write(buffer_t *json, const void *message);
/* The value of one field that is present. */
void transcode_write_field(buffer_t *json, const void *message,
                           const ProtobufCFieldDescriptor *field);
/* A JSON string. */
void transcode_write_text(buffer_t *json, const char *text);
void transcode_write_integer(buffer_t *json, int64_t value);

typedef enum {
    TRANSCODE_STRICT,  /* for callers' requests: an unknown field or enum name is refused */
    TRANSCODE_LENIENT, /* for what a newer version may have written: those are skipped */
} transcode_mode_t;

/* Each fills `message` and returns NULL, or returns a problem that names the field. */
MUST_CHECK Problem *transcode_read(arena_t *arena, const json_t *object, transcode_mode_t mode,
                                   void *message);
MUST_CHECK Problem *transcode_read_field(arena_t *arena, const json_t *value, transcode_mode_t mode,
                                         void *message, const ProtobufCFieldDescriptor *field);
