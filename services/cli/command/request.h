/* Runs a command that is one operation: its parameters become the request's fields. */
#pragma once

#include "services/cli/command/command.h"

/* Replaces the end of a task's id, wherever it was given for a `task_id`, with the whole id. */
MUST_CHECK Problem *request_resolve_task_ids(invocation_t *invocation);
/* Makes the request of the command's operation from its arguments. */
MUST_CHECK Problem *request_build(invocation_t *invocation, call_t *call);
/* Builds, sends and prints. */
MUST_CHECK Problem *request_run(invocation_t *invocation);

/* The form of a task's id that lists show. */
const char *task_short_id(const char *id);
