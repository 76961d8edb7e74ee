/* Notices that a checkout was deleted under its agent. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

typedef struct {
    const char **paths; /* each checkout's .git */
    size_t count;
} checkout_watch_t;

/* `folder` is the only checkout, or the parent of several. With none, there is nothing to watch. */
checkout_watch_t checkout_watch_begin(arena_t *arena, const char *folder, size_t checkout_count);
bool checkout_watch_is_intact(const checkout_watch_t *watch);
