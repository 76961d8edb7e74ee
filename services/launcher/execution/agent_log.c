#include "services/launcher/execution/agent_log.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "services/launcher/failure_output.h"

#include <stdlib.h>
#include <string.h>

/* Far more than is shown of a line, so that a cut within one cannot split a secret unnoticed. */
enum {
    MAX_EXCERPT_BYTES = 32 * 1024
};

/* It ends with a whole line, unless it has only one. */
static const char *excerpt(arena_t *arena, const char *words, size_t size)
{
    if (size > MAX_EXCERPT_BYTES) {
        const char *newline = memrchr(words, '\n', MAX_EXCERPT_BYTES);
        size = newline ? (size_t)(newline - words) : MAX_EXCERPT_BYTES;
    }
    return text_repair(arena, words, size);
}

const char *agent_log_excerpt(arena_t *arena, const char *evidence)
{
    return excerpt(arena, evidence, strlen(evidence));
}

static size_t lines_without_secrets(arena_t *arena, const Order__Start *start, const char *text,
                                    const char ***lines)
{
    const AgentProfile *profile = start->profile;
    const char **secrets = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, secrets, count, start->agent_token);
    for (size_t i = 0; i < profile->n_env; i++) {
        ARENA_PUSH(arena, secrets, count, profile->env[i]->value);
    }
    for (size_t i = 0; i < profile->n_env_from; i++) {
        ARENA_PUSH(arena, secrets, count, text_or(getenv(profile->env_from[i]), ""));
    }
    return failure_output_lines(arena, text, secrets, count, lines);
}

void agent_log_junk(const Order__Start *start, log_subject_t subject, const char *words,
                    size_t size)
{
    arena_t *arena = arena_new();
    const char **lines = NULL;
    size_t count = lines_without_secrets(arena, start, excerpt(arena, words, size), &lines);
    for (size_t i = 0; i < count; i++) {
        log_write(LOG_LEVEL_WARNING, subject, "ignored the agent's output: %s", lines[i]);
    }
    arena_destroy(&arena);
}

void agent_log_failure(const service_t *service, const Order__Start *start,
                       const FailureFacts *facts, log_subject_t subject, const char *evidence,
                       const char *last_words)
{
    arena_t *arena = arena_new();
    /* The last lines are kept, and the evidence says most. */
    const char *text =
        arena_printf(arena, "%s\n%s", agent_log_excerpt(arena, last_words), evidence);
    const char **lines = NULL;
    size_t count = lines_without_secrets(arena, start, text, &lines);
    failure_output_keep(service, facts, subject, lines, count);
    arena_destroy(&arena);
}
