/* Reading JSON that comes from outside. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

/* A parsed value costs up to a hundred times its text, so a limit on bytes is not bound enough.
 * This counts without parsing, and an empty list or object as if it held one value. */
bool values_exceed(const char *json, size_t size, size_t most);

/* As json_loadb, which passes over a NUL byte that follows a number, `true`, `false` or `null`. */
json_t *values_parse(const char *json, size_t size, size_t flags, json_error_t *error);
