/* A launched agent as a caller: who it is, and what it reaches. */
#pragma once

#include "proto/bus.pb-c.h"
#include "services/gateway/calls/authenticator.h"

typedef struct {
    Token token; /* first, so that each pointer is also the other */
    const char *task_id;
    Stamp stamp;
    const char *workflow_id;
    const char *workflow_name;
} agent_t;

/* Asks the database every time, so that the token dies with its execution. */
void agent_authenticate(pool_t *pool, arena_t *arena, const char *secret, authenticated_fn *done,
                        void *context);
/* NULL unless the token is an agent's. */
const agent_t *agent_of(const Token *token);

/* The agent's own value for a request's field that names a task or a workflow; else NULL. */
const char *agent_own(const agent_t *agent, const char *field);
/* 404 if the request names a task or a workflow that is not the agent's. */
MUST_CHECK Problem *agent_check_reach(const agent_t *agent, arena_t *arena, const void *request);
