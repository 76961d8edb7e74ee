/* The small git repository that the demo works on. */
#pragma once

#include "common/base/problem.h"

/* Makes it at `path`, unless it is there. It clears this process's git settings. */
MUST_CHECK Problem *sample_repository_make(arena_t *arena, const char *path);
