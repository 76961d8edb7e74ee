/* How the schema's fields look in JSON: what the writer, the reader and the schemas agree on. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

#include <stdbool.h>

/* A map is a repeated entry with a key and a value. */
enum {
    MAP_KEY_FIELD = 0,
    MAP_VALUE_FIELD = 1
};

bool field_is_map(const ProtobufCFieldDescriptor *field);
/* A list, a boolean, or a number whose zero is a value like any other. */
bool field_always_written(const ProtobufCFieldDescriptor *field);
/* False if JSON leaves the field out. */
bool field_present(const void *message, const ProtobufCFieldDescriptor *field);

/* Offers the nearest of the known names, or else lists them. */
const char *unknown_name_hint(arena_t *arena, const char *typed, const char *noun,
                              const char *const *names, size_t count);
/* 400 `unknown_field`, with a hint that names the nearest field of `type`. */
Problem *field_unknown(arena_t *arena, const ProtobufCMessageDescriptor *type, const char *name);
