/* JSON-RPC lines, read with tolerance for what real agents print. */
#pragma once

#include "common/base/buffer.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

/* It has too many values to be parsed. */
bool wire_is_too_intricate(const char *line, size_t size);
/* A new object, or NULL if the line is none. Invalid UTF-8, NUL and half a surrogate pair become
 * U+FFFD, so every string in the result is valid text. */
json_t *wire_parse(const char *line, size_t size);
/* Appends JSON without building a tree, which would cost a launch more than all its other writing.
 * In the pattern, ' stands for ", %s for a text to be quoted, %i for an int64_t, %v for a json_t
 * and %j for a text that is JSON already. No value brings a line break. */
void wire_write(buffer_t *json, const char *pattern, ...);
void wire_vwrite(buffer_t *json, const char *pattern, va_list values);

/* These accept NULL and values of any type, and then give "" or 0. */
const char *wire_text(const json_t *object, const char *key);
int64_t wire_integer(const json_t *object, const char *key);
/* Whether the member is there, and is neither null nor false. */
bool wire_has(const json_t *object, const char *key);
/* The first of the array's objects whose member has this text, or NULL. */
json_t *wire_find(const json_t *array, const char *key, const char *text);
/* A string as it is, "" for nothing, and anything else as JSON. */
const char *wire_show(arena_t *arena, const json_t *value);
