/* Points a branch of the user's clone at pulled work, without losing a commit of theirs and
 * without moving a branch that is checked out. */
#pragma once

#include "common/base/problem.h"
#include "proto/api.pb-c.h"
#include "services/cli/git_command.h"

/* Under it, by branch, is the commit that the last pull brought. */
#define PULLED_REFS "refs/slipway/pulled"

/* Tries `branch`, then `branch`-update and so on. Sets the pull's outcome and branches. */
MUST_CHECK Problem *landing_place(arena_t *arena, const char *branch, Pull *pull);
/* Whether a pull put the branch where it is, so that it has nothing of the user's. */
bool landing_is_untouched(arena_t *arena, const char *branch);

/* `commit` may be any text. */
bool landing_has_commit(arena_t *arena, const char *commit);
/* NULL if git succeeded. */
Problem *landing_git_problem(arena_t *arena, git_output_t git);
