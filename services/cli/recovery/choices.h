/* Asks the person at the terminal how to recover. Questions go to standard error. */
#pragma once

#include "services/cli/command/command.h"

/* Standard input and error are a terminal, and no program asked for JSON. */
bool choices_can_be_asked(const invocation_t *invocation);
/* Each gives NULL if the person leaves the question unanswered. */
const char *choose_action(arena_t *arena, const Failure *failure);
const char *choose_branch(invocation_t *invocation, const Task *task, const Failure *failure);
/* For a caller who cannot be asked. */
void print_branches(invocation_t *invocation, const Task *task, const Failure *failure);
