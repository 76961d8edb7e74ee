/* Help, made from the table of commands. It goes to standard output. */
#pragma once

#include "services/cli/command/table.h"

void help_print_overview(arena_t *arena);
void help_print_group(arena_t *arena, const command_group_t *group);
void help_print_command(arena_t *arena, const command_t *command);
