/* A provider's errors that a known agent does not give as its reply to the prompt: those that it
 * hides behind a normal end of turn, and those that it retries for minutes without a word. */
#pragma once

#include "common/base/buffer.h"

#include <jansson.h>
#include <stdbool.h>

typedef struct client client_t;

/* Of the current turn. */
typedef struct {
    bool needs_answer; /* until the agent says something or calls a tool */
    bool has_failed;
    bool retry_is_noted;
    buffer_t error_text;
} setbacks_t;

void setbacks_free(setbacks_t *setbacks);

void setbacks_begin_turn(client_t *client, const char *prompt);
/* True if the update is a provider's own words, which stay out of the transcript. */
bool setbacks_take_update(client_t *client, const json_t *update);
/* One of the `_claude/sdkMessage` notifications that a session was opened with. */
void setbacks_take_claude_retry(client_t *client, const json_t *message);
/* For a turn that the agent calls complete. True if it is not, and has been reported as failed. */
bool setbacks_fail_turn(client_t *client);
