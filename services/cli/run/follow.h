/* Shows a task's turn as it happens, asks the user for permissions, and says how it ended. */
#pragma once

#include "services/cli/command/command.h"

typedef struct {
    /* As it was after the user's request: no earlier state counts as the end. */
    const Task *task;
    /* Transcript entries up to this one are not shown again. */
    int64_t after;
    /* The user only looks on: prompts are shown too, Ctrl-C leaves the agent alone, and --json
     * prints each event rather than the final task. */
    bool onlooker;
} follow_options_t;

/* Returns once the task has come to rest, and sets the invocation's exit status. */
MUST_CHECK Problem *follow_task(invocation_t *invocation, follow_options_t options);
/* Follows what a request has set off since the task was `before`. */
MUST_CHECK Problem *follow_changed_task(invocation_t *invocation, const Task *before);
