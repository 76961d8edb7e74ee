#include "services/launcher/execution/agent_log.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/failure/redact.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Far more is searched than is shown, so that the cut cannot split a secret unnoticed. */
enum {
    MAX_SEARCHED_BYTES = 64 * 1024,
    MAX_LINE_BYTES = 1000,
    MAX_LINES = 100
};

static const char *without_secrets(arena_t *arena, const Order__Start *start, const char *text)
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
    return redact(arena, text, secrets, count);
}

void agent_log(const Order__Start *start, const char *heading, const char *words, size_t size)
{
    arena_t *arena = arena_new();
    const char *text = text_repair(arena, words, MIN(size, MAX_SEARCHED_BYTES));
    char *rest = arena_text(arena, without_secrets(arena, start, text));
    for (size_t lines = 0; rest && lines < MAX_LINES;) {
        const char *line = strsep(&rest, "\n");
        if (!text_blank(line)) {
            log_warning("%s: %s", heading, text_cut(arena, line, MAX_LINE_BYTES));
            lines++;
        }
    }
    arena_destroy(&arena);
}
