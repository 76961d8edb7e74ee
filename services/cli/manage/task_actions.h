/* The task commands that need more than one call. */
#pragma once

#include "services/cli/command/command.h"

/* Each is a `run`. The first does the command's operation, and with --follow shows the turn. */
Problem *task_act_and_follow(invocation_t *invocation);
Problem *task_follow(invocation_t *invocation);

/* Each is a `prepare`. */
Problem *task_prepare_creation(invocation_t *invocation, call_t *call);
Problem *task_prepare_answer(invocation_t *invocation, call_t *call);
Problem *task_prepare_withdrawal(invocation_t *invocation, call_t *call);
