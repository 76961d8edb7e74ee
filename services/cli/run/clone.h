/* Facts about a git repository on this machine. Nothing here changes it. */
#pragma once

#include "common/base/arena.h"

/* The absolute path of the repository that holds the folder, or NULL. */
const char *clone_top_level(arena_t *arena, const char *folder);
/* The branch that is checked out, or "" if HEAD is detached. */
const char *clone_branch(arena_t *arena, const char *clone);
/* The address of the remote that the branch tracks, else of origin, else of the only one; or "". */
const char *clone_upstream_url(arena_t *arena, const char *clone);
/* The edited and untracked paths. Returns their number. */
size_t clone_uncommitted(arena_t *arena, const char *clone, const char ***paths);
