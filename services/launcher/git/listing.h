/* Reads what `git ls-remote --symref` printed. Names are compared whole. Pure. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

/* The commit of a full ref name, or NULL. */
const char *listing_commit(arena_t *arena, const char *listing, const char *ref);
/* The branch that HEAD names, or NULL if HEAD is detached or leads nowhere. */
const char *listing_default_branch(arena_t *arena, const char *listing);
/* Whether the repository has no commit on any branch or on HEAD. */
bool listing_empty(const char *listing);
