/* The parts of ACP that the demo's agent and the storm's share. */
#pragma once

#include "common/base/arena.h"

#include <jansson.h>

/* NULL unless the member is a string. */
const char *acp_text(const json_t *object, const char *key);
const char *acp_prompt_text(arena_t *arena, const json_t *params);
/* The result of `initialize`. */
json_t *acp_introduction(const char *name);
/* Consumes the update. */
void acp_update(const char *session_id, json_t *update);
void acp_say(const char *session_id, const char *text);
