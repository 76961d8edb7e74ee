#include "services/cli/command/arguments.h"

#include "common/base/problem.h"
#include "common/base/text.h"
#include "services/cli/command/nearest.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_STDIN_BYTES = 4 * 1024 * 1024
};

const parameter_t COMMON_FLAGS[] = {
    {"--json", .help = "Print the API's JSON, for results and for problems"},
    {"--workspace", "NAME", .help = "Work in this workspace rather than the token's own"},
    {"--data-dir", "FOLDER", .help = "Use the instance that runs in this data folder"},
    {0},
};

bool parameter_is_flag(const parameter_t *parameter)
{
    return parameter->name[0] == '-';
}

const parameter_t *parameter_find_flag(const parameter_t *parameters, const char *word)
{
    size_t size = strcspn(word, "=");
    for (const parameter_t *parameter = parameters; parameter && parameter->name; parameter++) {
        if (parameter_is_flag(parameter) && strlen(parameter->name) == size &&
            memcmp(parameter->name, word, size) == 0) {
            return parameter;
        }
    }
    return NULL;
}

/* A prompt may well begin with a dash, as a list does; a flag's name has no space in it. */
static bool looks_like_flag(const char *word)
{
    char after_name = word[strcspn(word, "= \n")];
    return word[0] == '-' && word[1] != '\0' && (after_name == '\0' || after_name == '=');
}

static Problem *unknown_flag(invocation_t *invocation, const char *word)
{
    arena_t *arena = invocation->arena;
    nearest_t nearest = {.typed = arena_copy(arena, word, strcspn(word, "="))};
    const parameter_t *lists[] = {invocation->command->parameters, COMMON_FLAGS};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const parameter_t *parameter = lists[i]; parameter && parameter->name; parameter++) {
            if (parameter_is_flag(parameter)) {
                nearest_consider(&nearest, parameter->name);
            }
        }
    }
    Problem *problem = usage_problem(arena, "unknown flag \"%s\"", nearest.typed);
    if (nearest.name) {
        problem->hint = arena_printf(arena, "Did you mean `%s`?", nearest.name);
    } else if (invocation_value(invocation, "COMMAND")) {
        problem->hint = "If it is the program's flag, put the program last, after --.";
    }
    return problem;
}

static void add_argument(invocation_t *invocation, const parameter_t *parameter, const char *value)
{
    argument_t argument = {parameter, value};
    ARENA_PUSH(invocation->arena, invocation->arguments, invocation->argument_count, argument);
}

/* Advances `index` if the flag's value is the next word. */
static Problem *take_flag(invocation_t *invocation, const char *const *words, size_t count,
                          size_t *index)
{
    arena_t *arena = invocation->arena;
    const char *word = words[*index];
    const parameter_t *flag = parameter_find_flag(invocation->command->parameters, word);
    flag = flag ? flag : parameter_find_flag(COMMON_FLAGS, word);
    if (!flag) {
        return unknown_flag(invocation, word);
    }
    if (!flag->repeats && invocation_value(invocation, flag->name)) {
        return usage_problem(arena, "%s is given twice", flag->name);
    }
    const char *equals = strchr(word, '=');
    if (!flag->value && equals) {
        return usage_problem(arena, "%s takes no value", flag->name);
    }
    if (!flag->value || equals) {
        add_argument(invocation, flag, equals ? equals + 1 : "true");
        return NULL;
    }
    const char *next = *index + 1 < count ? words[++*index] : NULL;
    if (!next || (text_starts_with(next, "--") && looks_like_flag(next))) {
        return usage_problem(arena, "%s needs a value: %s %s", flag->name, flag->name, flag->value);
    }
    add_argument(invocation, flag, next);
    return NULL;
}

static const parameter_t *next_positional(const invocation_t *invocation)
{
    const parameter_t *parameter = invocation->command->parameters;
    for (; parameter && parameter->name; parameter++) {
        if (!parameter_is_flag(parameter) &&
            (parameter->repeats || !invocation_value(invocation, parameter->name))) {
            return parameter;
        }
    }
    return NULL;
}

static Problem *take_positional(invocation_t *invocation, const char *word)
{
    const parameter_t *parameter = next_positional(invocation);
    if (!parameter) {
        return problem_with_hint(
            usage_problem(invocation->arena, "unexpected argument \"%s\"", word),
            "Put quotes around text that has spaces in it.");
    }
    add_argument(invocation, parameter, word);
    return NULL;
}

Problem *arguments_parse(invocation_t *invocation, const char *const *words, size_t count)
{
    bool flags_ended = false;
    for (size_t i = 0; i < count; i++) {
        if (words[i][text_valid_prefix(words[i], strlen(words[i]))] != '\0') {
            return usage_problem(invocation->arena, "argument \"%s\" is not UTF-8 text", words[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        Problem *problem = NULL;
        if (!flags_ended && text_equal(words[i], "--")) {
            flags_ended = true;
        } else if (!flags_ended && looks_like_flag(words[i])) {
            problem = take_flag(invocation, words, count, &i);
        } else {
            problem = take_positional(invocation, words[i]);
        }
        if (problem) {
            return problem;
        }
    }
    const parameter_t *missing = next_positional(invocation);
    if (missing && !missing->optional && !invocation_value(invocation, missing->name)) {
        return usage_problem(invocation->arena, "%s is missing", missing->name);
    }
    return NULL;
}

Problem *arguments_read_stdin(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    for (size_t i = 0; i < invocation->argument_count; i++) {
        argument_t *argument = &invocation->arguments[i];
        if (!argument->parameter->from_stdin || !text_equal(argument->value, "-")) {
            continue;
        }
        char *text = arena_alloc(arena, MAX_STDIN_BYTES + 1);
        size_t size = fread(text, 1, MAX_STDIN_BYTES + 1, stdin);
        if (ferror(stdin)) {
            return usage_problem(arena, "could not read standard input");
        }
        if (size > MAX_STDIN_BYTES) {
            return usage_problem(arena, "standard input is longer than %d bytes", MAX_STDIN_BYTES);
        }
        if (text_valid_prefix(text, size) != size) {
            return usage_problem(arena, "standard input is not UTF-8 text");
        }
        argument->value = text;
    }
    return NULL;
}
