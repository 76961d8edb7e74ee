/* An agent's tool calls, which it describes piece by piece. Each becomes one message. */
#pragma once

#include "common/service/table.h"
#include "services/launcher/execution/transcript.h"

#include <jansson.h>

/* A zeroed one is empty. */
typedef struct {
    zhashx_t *by_id;
} tool_calls_t;

/* Agents may use the same ids in the next turn. This is also how the calls are freed. */
void tool_calls_forget(tool_calls_t *calls);

/* Writes the call's first entry, or one that continues it with what has changed. */
void tool_calls_update(tool_calls_t *calls, transcript_t *transcript, const json_t *update);
/* What a permission request is about: its `toolCall`, completed from earlier updates. */
ToolCall *tool_calls_describe(const tool_calls_t *calls, arena_t *arena, const json_t *update);
