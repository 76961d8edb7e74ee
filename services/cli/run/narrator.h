/* Tells a running task's story: the agent's answer on one stream, the rest on standard error. */
#pragma once

#include "services/cli/terminal/output.h"

/* Set the first three. */
typedef struct {
    arena_t *arena;
    FILE *answers;
    bool shows_prompts;

    const char *speaking_id; /* the agent's message that was written last */
    bool line_is_open;
    const char **announced_calls;
    size_t announced_count;
    /* What the agent seems to be doing, or NULL. It lives as long as the messages do. */
    const char *activity;
} narrator_t;

/* `message` is the whole message, with the entry added. */
void narrator_tell(narrator_t *narrator, arena_t *scratch, const Message *entry,
                   const Message *message);
/* Readies the terminal for a line of the caller's own. */
void narrator_pause(narrator_t *narrator);
