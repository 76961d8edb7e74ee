/* Tasks, transcripts and histories for a person to read. Each suits a command's `print`. */
#pragma once

#include "services/cli/command/command.h"

void print_task(invocation_t *invocation, const void *result);
/* One line: where the task now stands. */
void print_task_line(invocation_t *invocation, const void *result);
void print_tasks(invocation_t *invocation, const void *result);
void print_message_line(invocation_t *invocation, const void *result);
void print_messages(invocation_t *invocation, const void *result);
void print_history(invocation_t *invocation, const void *result);
