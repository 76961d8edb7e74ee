#include "services/cli/reference/completer.h"

#include "common/base/text.h"
#include "services/cli/command/arguments.h"
#include "services/cli/command/table.h"
#include "services/cli/reference/candidates.h"
#include "services/cli/reference/parameters.h"

#include <stdlib.h>
#include <string.h>

/* What the finished words of the line have settled. */
typedef struct {
    candidates_t candidates;
    const command_group_t *group;
    const command_t *command;
    const parameter_t *parameters;
    const parameter_t *open_flag; /* it still lacks its value */
    size_t positional_count;
    bool flags_ended;
    bool is_lost; /* after a word that names no command */
} line_t;

static bool takes_common_flags(const line_t *line)
{
    return !line->command || !line->command->main;
}

static const parameter_t *find_flag(const line_t *line, const char *word)
{
    const parameter_t *flag = parameter_find_flag(line->parameters, word);
    return flag || !takes_common_flags(line) ? flag : parameter_find_flag(COMMON_FLAGS, word);
}

static void take_value(line_t *line, const parameter_t *flag, const char *value)
{
    if (text_equal(flag->name, "--data-dir")) {
        line->candidates.data_dir = value;
    } else if (text_equal(flag->name, "--workspace")) {
        line->candidates.workspace = value;
    }
    line->open_flag = NULL;
}

static void take_name(line_t *line, const char *word)
{
    arena_t *arena = line->candidates.arena;
    if (!line->group && command_group_find(word)) {
        line->group = command_group_find(word);
        return;
    }
    line->command =
        command_find(line->group ? arena_printf(arena, "%s %s", line->group->name, word) : word);
    line->parameters = line->command ? parameters_of_command(arena, line->command) : NULL;
    line->is_lost = !line->command && !text_equal(word, "help");
}

static void take_word(line_t *line, const char *word)
{
    if (line->open_flag) {
        /* Bash makes three words of --flag=value. */
        if (!text_equal(word, "=")) {
            take_value(line, line->open_flag, word);
        }
    } else if (!line->flags_ended && word[0] == '-' && word[1] != '\0') {
        line->flags_ended = text_equal(word, "--");
        const parameter_t *flag = find_flag(line, word);
        line->open_flag = flag && flag->value ? flag : NULL;
        if (line->open_flag && strchr(word, '=')) {
            take_value(line, flag, strchr(word, '=') + 1);
        }
    } else if (line->command) {
        line->positional_count++;
    } else {
        take_name(line, word);
    }
}

static void offer_commands(line_t *line)
{
    size_t skipped = line->group ? strlen(line->group->name) + 1 : 0;
    for (size_t i = 0; command_at(i); i++) {
        const command_t *command = command_at(i);
        if (command_is_listed_in(command, line->group)) {
            candidates_offer(&line->candidates, command->name + skipped, command->summary);
        }
    }
    for (const command_group_t *group = COMMAND_GROUPS; group->name && !line->group; group++) {
        candidates_offer(&line->candidates, group->name, group->summary);
    }
}

static void offer_flags_of(line_t *line, const parameter_t *parameter)
{
    for (; parameter && parameter->name; parameter++) {
        if (parameter_is_flag(parameter)) {
            candidates_offer(&line->candidates, parameter->name, parameter->help);
        }
    }
}

static void offer_flags(line_t *line)
{
    offer_flags_of(line, line->parameters);
    offer_flags_of(line, takes_common_flags(line) ? COMMON_FLAGS : NULL);
    candidates_offer(&line->candidates, "--help", "Explain the command");
    if (!line->command) {
        candidates_offer(&line->candidates, "--version", "Print the version");
    }
}

static const parameter_t *next_positional(const line_t *line)
{
    size_t taken = line->positional_count;
    for (const parameter_t *parameter = line->parameters; parameter && parameter->name;
         parameter++) {
        if (!parameter_is_flag(parameter) && (parameter->repeats || taken-- == 0)) {
            return parameter;
        }
    }
    return NULL;
}

/* Returns whether a file's name would do too. */
static bool offer(line_t *line, const char *word)
{
    candidates_t *candidates = &line->candidates;
    const parameter_t *parameter = line->open_flag;
    bool is_flag = !parameter && !line->flags_ended && word[0] == '-';
    const char *equals = strchr(word, '=');
    candidates->typed = parameter && text_equal(word, "=") ? "" : word;
    if (is_flag && equals) {
        parameter = find_flag(line, word);
        candidates->lead = arena_copy(candidates->arena, word, (size_t)(equals + 1 - word));
        candidates->typed = equals + 1;
    } else if (is_flag) {
        offer_flags(line);
    } else if (!parameter && !line->command) {
        offer_commands(line);
    } else if (!parameter) {
        parameter = next_positional(line);
    }
    return parameter && candidates_offer_values(candidates, line->command, parameter);
}

int completer_main(int argc, char **argv)
{
    enum {
        FIRST_WORD = 2
    };
    if (argc <= FIRST_WORD) {
        fputs("Usage: slipway complete -- WORD...\n", stderr);
        return EXIT_USAGE;
    }
    arena_t *arena = arena_new();
    line_t line = {.candidates = {.arena = arena, .lead = ""}};
    for (int i = FIRST_WORD; i < argc - 1 && !line.is_lost; i++) {
        take_word(&line, argv[i]);
    }
    bool wants_files = !line.is_lost && offer(&line, argv[argc - 1]) && line.candidates.count == 0;
    arena_destroy(&arena);
    return wants_files ? EXIT_FAILURE : EXIT_SUCCESS;
}
