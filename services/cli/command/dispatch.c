#include "services/cli/command/dispatch.h"

#include "common/base/text.h"
#include "services/cli/client/instance.h"
#include "services/cli/command/arguments.h"
#include "services/cli/command/help.h"
#include "services/cli/command/nearest.h"
#include "services/cli/command/request.h"
#include "services/cli/terminal/output.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const command_group_t *group;
    const char *name; /* as typed, after any group; NULL if there is none */
    bool wants_help;
    bool wants_version;
    bool json;
    const char **words; /* the rest */
    size_t word_count;
} command_line_t;

/* The common flags may come before the command's name, and between its two words. */
static command_line_t split_command_line(arena_t *arena, int argc, char **argv)
{
    command_line_t line = {0};
    bool flags_ended = false;
    bool is_flag_value = false;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        flags_ended |= text_equal(word, "--");
        line.json |= !flags_ended && text_equal(word, "--json");
        bool names_command = !line.name && !is_flag_value && word[0] != '-';
        if ((!flags_ended && (text_equal(word, "--help") || text_equal(word, "-h"))) ||
            (names_command && text_equal(word, "help"))) {
            line.wants_help = true;
        } else if (!line.name && (text_equal(word, "--version") || text_equal(word, "version"))) {
            line.wants_version = true;
        } else if (names_command && !line.group && command_group_find(word)) {
            line.group = command_group_find(word);
        } else if (names_command) {
            line.name = word;
        } else {
            ARENA_PUSH(arena, line.words, line.word_count, word);
        }
        const parameter_t *flag = parameter_find_flag(COMMON_FLAGS, word);
        is_flag_value = flag && flag->value && !strchr(word, '=');
    }
    return line;
}

/* The command that other tools call by this name, or NULL. */
static const char *synonym_of(arena_t *arena, const char *prefix, const char *typed)
{
    static const char *const SYNONYMS[][2] = {
        {"ls", "list"},       {"get", "show"},      {"status", "show"},   {"add", "create"},
        {"create", "add"},    {"rm", "remove"},     {"rm", "delete"},     {"rm", "revoke"},
        {"delete", "remove"}, {"delete", "revoke"}, {"remove", "delete"}, {"remove", "revoke"},
        {"stop", "cancel"},   {"logs", "messages"}, {"retry", "recover"}, {"watch", "follow"},
    };
    for (size_t i = 0; i < COUNT_OF(SYNONYMS); i++) {
        if (text_equal(SYNONYMS[i][0], typed) &&
            command_find(arena_printf(arena, "%s%s", prefix, SYNONYMS[i][1]))) {
            return SYNONYMS[i][1];
        }
    }
    return NULL;
}

static Problem *unknown_command(arena_t *arena, const command_line_t *line, const char *prefix)
{
    nearest_t nearest = {.typed = line->name};
    for (size_t i = 0; command_at(i); i++) {
        const command_t *command = command_at(i);
        if (command_is_listed_in(command, line->group)) {
            nearest_consider(&nearest, command->name + strlen(prefix));
        }
    }
    for (const command_group_t *group = COMMAND_GROUPS; group->name && !line->group; group++) {
        nearest_consider(&nearest, group->name);
    }
    nearest.name = text_or(synonym_of(arena, prefix, line->name), nearest.name);
    const command_t *of_task = command_find(arena_printf(arena, "task %s", line->name));
    if (!line->group && of_task) {
        nearest.name = of_task->name;
    }
    Problem *problem = usage_problem(arena, "unknown command \"%s%s\"", prefix, line->name);
    problem->hint = nearest.name
                        ? arena_printf(arena, "Did you mean `slipway %s%s`?", prefix, nearest.name)
                        : arena_printf(arena, "`slipway %s--help` lists the commands.", prefix);
    return problem;
}

static int hand_over(arena_t *arena, const command_t *command, const command_line_t *line)
{
    const char **argv = NULL;
    size_t argc = 0;
    ARENA_PUSH(arena, argv, argc, command->name);
    if (line->wants_help) {
        ARENA_PUSH(arena, argv, argc, "--help");
    }
    for (size_t i = 0; i < line->word_count; i++) {
        ARENA_PUSH(arena, argv, argc, line->words[i]);
    }
    ARENA_PUSH(arena, argv, argc, NULL);
    return command->main((int)argc - 1, (char **)argv);
}

static Problem *invoke(invocation_t *invocation, const command_line_t *line)
{
    Problem *problem = arguments_parse(invocation, line->words, line->word_count);
    if (problem || invocation->command->offline) {
        return problem ? problem : invocation->command->run(invocation);
    }
    invocation->workspace = text_or(invocation_value(invocation, "--workspace"), "");
    instance_t instance = {0};
    const char *data_dir = invocation_value(invocation, "--data-dir");
    problem = instance_find(invocation->arena, data_dir, &instance);
    if (problem) {
        return problem;
    }
    invocation->client = client_new(instance.url, instance.token);
    problem = arguments_read_stdin(invocation);
    problem = problem ? problem : request_resolve_task_ids(invocation);
    if (!problem) {
        const command_t *command = invocation->command;
        problem = command->run ? command->run(invocation) : request_run(invocation);
    }
    client_destroy(&invocation->client);
    return problem;
}

/* The API knows nothing of commands, so it cannot say where to look a name up. */
static const char *hint_for_missing(arena_t *arena, const command_t *command, const char *field)
{
    static const char *const GROUPS[][2] = {
        {"task_id", "task"},
        {"workflow_id", "workflow"},
        {"workflow_step_id", "workflow"},
        {"agent_profile_id", "agent"},
        {"default_agent_profile_id", "agent"},
        {"workspace_id", "workspace"},
        {"repository_id", "repo"},
    };
    const char *own_group = arena_copy(arena, command->name, strcspn(command->name, " "));
    const char *group = text_equal(field, "id") ? own_group : NULL;
    for (size_t i = 0; i < COUNT_OF(GROUPS); i++) {
        group = text_equal(field, GROUPS[i][0]) ? GROUPS[i][1] : group;
    }
    return group ? arena_printf(arena, "`slipway %s list` shows what there is.", group) : "";
}

static int run_command(arena_t *arena, const command_t *command, const command_line_t *line)
{
    invocation_t invocation = {.arena = arena, .command = command, .json = line->json};
    Problem *problem = invoke(&invocation, line);
    if (problem && command->report_outage && client_problem_is_passing(problem)) {
        command->report_outage(&invocation, problem);
        problem = NULL;
    }
    if (!problem && (fflush(stdout) != 0 || ferror(stdout))) {
        output_note(arena, STYLE_ERROR, "error: could not write to standard output");
        return EXIT_FAILURE;
    }
    if (!problem) {
        return invocation.exit_status;
    }
    bool misused = text_equal(problem->code, "invalid_usage");
    if (misused && text_empty(problem->hint)) {
        problem->hint = arena_printf(arena, "See `slipway %s --help`.", command->name);
    }
    if (text_equal(problem->code, "not_found") && text_empty(problem->hint) && !line->json) {
        problem->hint = hint_for_missing(arena, command, problem->field);
    }
    output_problem(arena, problem, line->json);
    return misused || text_equal(problem->code, "invalid_trace") ? EXIT_USAGE : EXIT_FAILURE;
}

static int dispatch(arena_t *arena, const command_line_t *line)
{
    if (line->wants_version) {
        puts("slipway " SLIPWAY_VERSION);
        return EXIT_SUCCESS;
    }
    if (!line->name) {
        if (line->group) {
            help_print_group(arena, line->group);
        } else {
            help_print_overview(arena);
        }
        return line->word_count == 0 || line->wants_help ? EXIT_SUCCESS : EXIT_USAGE;
    }
    const char *prefix = line->group ? arena_printf(arena, "%s ", line->group->name) : "";
    const command_t *command = command_find(arena_printf(arena, "%s%s", prefix, line->name));
    if (!command) {
        output_problem(arena, unknown_command(arena, line, prefix), line->json);
        return EXIT_USAGE;
    }
    if (command->main) {
        return hand_over(arena, command, line);
    }
    if (line->wants_help) {
        help_print_command(arena, command);
        return EXIT_SUCCESS;
    }
    return run_command(arena, command, line);
}

int command_dispatch(int argc, char **argv)
{
    arena_t *arena = arena_new();
    command_line_t line = split_command_line(arena, argc, argv);
    int status = dispatch(arena, &line);
    arena_destroy(&arena);
    return status;
}
