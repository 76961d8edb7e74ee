/* A parsed value costs up to a hundred times its text, so a limit on bytes is not bound enough. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Without parsing. An empty list or object counts as if it held one value. */
bool values_exceed(const char *json, size_t size, size_t most);
