/* Secrets that a deployment supplies as files. */
#pragma once

#include "common/base/arena.h"

enum {
    SECRET_FILE_MAX_BYTES = 64 << 10
};

/* The file's text as its author meant it: without a byte-order mark, carriage returns, or white
 * space around it. If it cannot be read as text, gives NULL, and a `reason` that never quotes it.
 */
const char *secret_file_read(arena_t *arena, const char *path, const char **reason);
