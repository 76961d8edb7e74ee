/* Help, made from the table of commands. It goes to standard output. */
#pragma once

#include "services/cli/command/table.h"

void help_print_overview(arena_t *arena);
void help_print_group(arena_t *arena, const command_group_t *group);
void help_print_command(arena_t *arena, const command_t *command);

/* Its pieces, which the manual page has too. */
extern const char HELP_BEGINNING[];
const char *help_usage(arena_t *arena, const command_t *command);
const char *help_spelling(arena_t *arena, const parameter_t *parameter);
const char *help_meaning(arena_t *arena, const parameter_t *parameter);
