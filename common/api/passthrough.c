#include "common/api/passthrough.h"

#include "common/base/buffer.h"
#include "common/base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

/* A match runs on the loop that all of a launcher's agents share. */
enum {
    MATCH_STEP_LIMIT = 20000,
    MATCH_HEAP_LIMIT_KIB = 1024
};

typedef struct {
    const char *program;
    const char *code_letters; /* of the options that the next argument is code for */
} interpreter_t;

static const interpreter_t INTERPRETERS[] = {
    {"sh", "c"},    {"ash", "c"},   {"bash", "c"}, {"dash", "c"},   {"ksh", "c"},
    {"zsh", "c"},   {"fish", "c"},  {"su", "c"},   {"script", "c"}, {"python", "c"},
    {"node", "ep"}, {"perl", "eE"}, {"ruby", "e"}, {"env", "S"},
};

static bool has_placeholder(const char *argument)
{
    return strstr(argument, PROMPT_PLACEHOLDER) != NULL;
}

bool passthrough_takes_argument(const AgentProfile *profile)
{
    for (size_t i = 0; i < profile->n_command; i++) {
        if (has_placeholder(profile->command[i])) {
            return true;
        }
    }
    return false;
}

/* "/usr/bin/python3.12" names "python". */
static bool names_program(const char *argument, const char *program)
{
    const char *slash = strrchr(argument, '/');
    const char *name = slash ? slash + 1 : argument;
    if (!text_starts_with(name, program)) {
        return false;
    }
    const char *version = name + strlen(program);
    return version[strspn(version, "0123456789.")] == '\0';
}

static bool announces_code(const char *argument, const interpreter_t *interpreter)
{
    return text_equal(argument, "--eval") || text_equal(argument, "--command") ||
           (argument[0] == '-' && argument[1] != '-' &&
            strpbrk(argument, interpreter->code_letters));
}

static bool is_code_for(const AgentProfile *profile, size_t index, const interpreter_t *interpreter)
{
    bool running = false;
    bool announced = false;
    for (size_t i = 0; i < index; i++) {
        const char *argument = profile->command[i];
        announced =
            running && (announces_code(argument, interpreter) || (announced && argument[0] == '-'));
        running = running || names_program(argument, interpreter->program);
    }
    return announced;
}

/* A prompt that is the whole of an interpreter's code is meant as code, so that is allowed. */
static bool becomes_code(const AgentProfile *profile, size_t index)
{
    bool is_spliced = !text_equal(profile->command[index], PROMPT_PLACEHOLDER);
    for (size_t i = 0; is_spliced && i < COUNT_OF(INTERPRETERS); i++) {
        if (is_code_for(profile, index, &INTERPRETERS[i])) {
            return true;
        }
    }
    /* ssh joins its arguments for a shell at the far end. */
    return index == 0 || names_program(profile->command[0], "ssh");
}

static pcre2_code *compile(const char *pattern, int *error, size_t *offset)
{
    return pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                         PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, error, offset, NULL);
}

static Problem *check_pattern(arena_t *arena, const char *pattern)
{
    int error = 0;
    size_t offset = 0;
    pcre2_code *code = compile(pattern, &error, &offset);
    if (code) {
        pcre2_code_free(code);
        return NULL;
    }
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(error, reason, sizeof reason);
    return problem_invalid(arena, "ready_pattern",
                           "ready_pattern is no regular expression: %s, at offset %zu", reason,
                           offset);
}

Problem *passthrough_check(arena_t *arena, const AgentProfile *profile)
{
    for (size_t i = 0; i < profile->n_command; i++) {
        if (has_placeholder(profile->command[i]) && becomes_code(profile, i)) {
            const char *field = arena_printf(arena, "command[%zu]", i);
            return problem_with_hint(
                problem_invalid(arena, field, "%s would run the prompt's text as code", field),
                "Give the prompt as an argument of its own, as in: sh -c 'agent \"$1\"' "
                "sh " PROMPT_PLACEHOLDER);
        }
    }
    return check_pattern(arena, profile->ready_pattern);
}

static const char *fill(arena_t *arena, const char *argument, const char *prompt,
                        bool may_be_option)
{
    buffer_t filled = {0};
    /* Many programs also read +x as an option, and @x as a file of options. */
    if (may_be_option && text_starts_with(argument, PROMPT_PLACEHOLDER) && strspn(prompt, "-+@")) {
        buffer_append_text(&filled, " ");
    }
    for (const char *place = NULL; (place = strstr(argument, PROMPT_PLACEHOLDER));) {
        buffer_append(&filled, argument, (size_t)(place - argument));
        buffer_append_text(&filled, prompt);
        argument = place + strlen(PROMPT_PLACEHOLDER);
    }
    buffer_append_text(&filled, argument);
    return buffer_finish(&filled, arena);
}

const char **passthrough_arguments(arena_t *arena, const AgentProfile *profile, const char *prompt)
{
    const char **arguments = ARENA_ARRAY(arena, const char *, profile->n_command + 1);
    for (size_t i = 0; i < profile->n_command; i++) {
        bool follows_options = i > 0 && text_equal(profile->command[i - 1], "--");
        arguments[i] = fill(arena, profile->command[i], prompt, !follows_options);
    }
    return arguments;
}

bool passthrough_shows(const char *ready_pattern, const char *text)
{
    int error = 0;
    size_t offset = 0;
    pcre2_code *code = compile(ready_pattern, &error, &offset);
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    bool shown = false;
    if (code && match && limits) {
        pcre2_set_match_limit(limits, MATCH_STEP_LIMIT);
        pcre2_set_heap_limit(limits, MATCH_HEAP_LIMIT_KIB);
        shown = pcre2_match(code, (PCRE2_SPTR)text, strlen(text), 0, 0, match, limits) >= 0;
    }
    pcre2_match_context_free(limits);
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return shown;
}
