/* The commands that read and write workflow files. */
#pragma once

#include "services/cli/command/command.h"

Problem *workflow_files_check(invocation_t *invocation);
Problem *workflow_files_prepare_import(invocation_t *invocation, call_t *call);
void workflow_files_print_import(invocation_t *invocation, const void *result);
Problem *workflow_files_export(invocation_t *invocation);

void print_warnings(arena_t *arena, const char *const *warnings, size_t count);
