/* Finds the distribution's PostgreSQL server. */
#pragma once

#include "common/base/problem.h"

/* Sets the folder of the programs of that major version, or of the newest if `version` is empty. */
MUST_CHECK Problem *postgres_programs_find(arena_t *arena, const char *version,
                                           const char **folder);
