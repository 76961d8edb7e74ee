/* Reading JSON that comes from outside. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

/* A parsed value costs up to a hundred times its text, so a limit on bytes is not bound enough.
 * This counts without parsing, and an empty list or object as if it held one value. */
bool values_exceed(const char *json, size_t size, size_t most);

/* As json_loadb, but it also refuses a NUL byte after a number or word, which that passes over. */
json_t *values_parse(const char *json, size_t size, size_t flags, json_error_t *error);
