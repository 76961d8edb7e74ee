/* A task's failure for a person to read, and the commands that recover from it. */
#pragma once

#include "services/cli/terminal/output.h"

/* The task's own failure, since it stops every session, or else the newest. NULL if none. */
const Failure *failure_to_recover(const Task *task);
void failure_print(arena_t *arena, FILE *stream, const Failure *failure);
/* One command for each action. They carry the stamp, so they act on no later failure. */
void failure_print_commands(arena_t *arena, FILE *stream, const Task *task, const Failure *failure);
