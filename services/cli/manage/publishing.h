/* What `task commit` and `task push` do. */
#pragma once

#include "services/cli/command/command.h"

MUST_CHECK Problem *publishing_prepare_commit(invocation_t *invocation, call_t *call);
void publishing_print_commit(invocation_t *invocation, const void *result);
/* With --commit, it commits first. */
MUST_CHECK Problem *publishing_push(invocation_t *invocation);
