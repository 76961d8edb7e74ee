/* Moves this process, which must have one thread, into a new user namespace. */
#pragma once

#include "common/base/problem.h"

#include <sys/types.h>

/* Keeps every id that it may: all of them for root, else its own. */
MUST_CHECK Problem *user_namespace_enter(arena_t *arena);
/* Appears there under other ids, with the same access to files. */
MUST_CHECK Problem *user_namespace_enter_as(arena_t *arena, uid_t user, gid_t group);
