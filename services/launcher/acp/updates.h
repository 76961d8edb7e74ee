/* Turns an agent's `session/update` notifications into transcript entries. */
#pragma once

#include "services/launcher/acp/tool_calls.h"

/* Set `transcript`, and leave the rest zeroed. */
typedef struct {
    transcript_t *transcript;
    tool_calls_t tool_calls;
    json_t *chunk_message_id; /* the agent's own name for the message that it streams */
    json_t *plan;
    json_t *usage;        /* this turn's latest */
    double cost_recorded; /* agents give a running total */
} updates_t;

void updates_free(updates_t *updates);

void updates_begin_turn(updates_t *updates);
/* Kinds that have no place in a transcript are ignored. */
void updates_take(updates_t *updates, json_t *update);
/* Writes the turn's usage, if the agent gave any. `result` is the prompt's. */
void updates_end_turn(updates_t *updates, const json_t *result);
