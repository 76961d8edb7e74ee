/* Copies a checkout's commits from its launcher into the user's clone. It changes no ref. */
#pragma once

#include "services/cli/command/command.h"

/* Sets the pull's `commit` and `has_uncommitted`. */
MUST_CHECK Problem *download_work(invocation_t *invocation, const char *task_id, Pull *pull);
