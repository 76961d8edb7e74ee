#include "services/cli/command/help.h"

#include "common/base/text.h"
#include "services/cli/command/arguments.h"
#include "services/cli/terminal/grid.h"

#include <string.h>

const char HELP_BEGINNING[] =
    "To begin, run `slipway up`. Then, in another terminal and inside a git repository:\n\n"
    "  slipway run \"Fix the failing test\"\n\n"
    "Commands find the instance on this machine, or use SLIPWAY_URL and SLIPWAY_TOKEN.\n"
    "`slipway COMMAND --help` says more.";

void help_print_overview(arena_t *arena)
{
    puts("Slipway launches coding agents on tasks, each in its own checkout.\n\n"
         "Usage: slipway COMMAND [arguments] [flags]\n\nCommands:");
    grid_t grid = {.arena = arena, .indent = 2};
    for (size_t i = 0; command_at(i); i++) {
        const command_t *command = command_at(i);
        if (command_is_listed_in(command, NULL)) {
            GRID_ROW(&grid, command->name, command->summary);
        }
    }
    for (const command_group_t *group = COMMAND_GROUPS; group->name; group++) {
        GRID_ROW(&grid, group->name, group->summary);
    }
    grid_print(&grid);
    printf("\n%s\n", HELP_BEGINNING);
}

void help_print_group(arena_t *arena, const command_group_t *group)
{
    printf("%s.\n\nUsage: slipway %s COMMAND [arguments] [flags]\n\nCommands:\n", group->summary,
           group->name);
    const char *prefix = arena_printf(arena, "%s ", group->name);
    grid_t grid = {.arena = arena, .indent = 2};
    for (size_t i = 0; command_at(i); i++) {
        const command_t *command = command_at(i);
        if (command_is_listed_in(command, group)) {
            GRID_ROW(&grid, command->name + strlen(prefix), command->summary);
        }
    }
    grid_print(&grid);
    printf("\n`slipway %s COMMAND --help` says more.\n", group->name);
}

const char *help_spelling(arena_t *arena, const parameter_t *parameter)
{
    return parameter->value ? arena_printf(arena, "%s %s", parameter->name, parameter->value)
                            : parameter->name;
}

const char *help_meaning(arena_t *arena, const parameter_t *parameter)
{
    return arena_printf(arena, "%s%s%s", text_or(parameter->help, ""),
                        parameter->repeats && parameter_is_flag(parameter) ? "; may repeat" : "",
                        parameter->from_stdin ? "; - reads standard input" : "");
}

const char *help_usage(arena_t *arena, const command_t *command)
{
    const char *usage = arena_printf(arena, "slipway %s", command->name);
    const parameter_t *parameter = command->parameters;
    for (; parameter && parameter->name; parameter++) {
        if (!parameter_is_flag(parameter)) {
            usage = arena_printf(arena, parameter->optional ? "%s [%s%s]" : "%s %s%s", usage,
                                 parameter->name, parameter->repeats ? "..." : "");
        }
    }
    return usage;
}

static void add_parameters(grid_t *grid, const parameter_t *parameter)
{
    for (; parameter && parameter->name; parameter++) {
        GRID_ROW(grid, help_spelling(grid->arena, parameter), help_meaning(grid->arena, parameter));
    }
}

void help_print_command(arena_t *arena, const command_t *command)
{
    printf("%s.\n\nUsage: %s [flags]\n\n", command->summary, help_usage(arena, command));
    grid_t grid = {.arena = arena, .indent = 2};
    add_parameters(&grid, command->parameters);
    add_parameters(&grid, COMMON_FLAGS);
    grid_print(&grid);
    if (command->details) {
        printf("\n%s\n", command->details);
    }
}
