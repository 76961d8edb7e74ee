/* An agent's token names its execution and is signed with the deployment's key, so nothing is
 * stored for it. It is good only while the session's row says that this execution is live. */
#pragma once

#include "common/base/arena.h"
#include "proto/bus.pb-c.h"

#include <stdbool.h>

#define AGENT_TOKEN_PREFIX "slipway_agent_"

/* The stamp's prompt generation plays no part. */
const char *agent_token_make(arena_t *arena, ProtobufCBinaryData key, const char *task_id,
                             const Stamp *stamp);
/* Reads what a token claims, and checks nothing: compare it with agent_token_make's. */
MUST_CHECK bool agent_token_claims(arena_t *arena, const char *token, const char **task_id,
                                   Stamp *stamp);
/* Refuses an Authorization header that bears anything but what looks like an agent's token. */
Problem *agent_token_require(arena_t *arena, const char *authorization);
