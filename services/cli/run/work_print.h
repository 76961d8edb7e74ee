/* The closing lines about a task's checkouts: what they hold, and the commands that take it on. */
#pragma once

#include "services/cli/command/command.h"

#include <stdio.h>

/* Asks the task's launcher. NULL if the task has no checkout, or they could not be read. */
const TaskChanges *work_read(invocation_t *invocation, const Task *task);
/* With NULL for `changes`, it prints only what the task itself tells. */
void work_print(arena_t *arena, FILE *stream, const Task *task, const TaskChanges *changes);
