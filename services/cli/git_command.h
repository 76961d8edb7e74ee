/* Runs git and waits for it. For the user's own clone, with the user's own environment. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

typedef struct {
    bool succeeded;
    const char *output; /* less its last newline; it may hold NULs */
    size_t output_size;
    const char *errors; /* what git printed on standard error, or why it could not run */
} git_output_t;

/* `arguments` ends with NULL, and follows `git -C folder`. Standard input is empty. */
git_output_t git_command(arena_t *arena, const char *folder, const char *const *arguments);
/* GIT(arena, ".", "rev-parse", "HEAD") */
#define GIT(arena, folder, ...) git_command(arena, folder, (const char *const[]){__VA_ARGS__, NULL})
