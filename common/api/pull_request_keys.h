/* Which pull requests are relevant to a task's checkout. */
#pragma once

#include "common/base/arena.h"
#include "proto/records.pb-c.h"

/* The row's number, else its `checkout_branch`, else its own branch. NULL if it has none of them
 * yet, or the repository, which may be NULL, is not on GitHub. */
PullRequestKey *pull_request_key(arena_t *arena, const TaskRepository *row,
                                 const Repository *repository);
