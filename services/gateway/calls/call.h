/* One use of one operation, apart from the protocol that carried it. */
#pragma once

#include "common/api/operations.h"
#include "proto/bus.pb-c.h"
#include "services/gateway/gateway.h"

typedef struct call call_t;

/* Gets a problem or a result. The call may be gone once it returns. */
typedef void call_done_fn(call_t *call, const Problem *problem, const void *result);

struct call {
    arena_t *arena;
    gateway_t *gateway;
    const operation_t *operation;
    const Token *token; /* the operator's has no id */
    void *request;
    const char **given; /* names of the request's fields that the caller gave */
    size_t given_count;
    bool existed; /* a creation found its key already used */
    /* Of a request that a launcher relayed, and may repeat; and the call's place in that request.
     */
    const char *relay_id;
    size_t position;
    call_done_fn *done;
    void *context;
    /* While it counts against its workspace's quota, `done` is the quota's and this the caller's.
     */
    call_done_fn *then;
    const char *share; /* that workspace; an operator's call may name none */
    size_t weight;
};

/* 403 unless the token's role may use the operation. */
MUST_CHECK Problem *call_authorise(const call_t *call);
/* What can be checked of the request without reading anything. */
MUST_CHECK Problem *call_check(call_t *call);
/* Serves an authorised and checked call of any kind but a stream. `done` is called once. */
void call_run(call_t *call);

bool call_gave(const call_t *call, const char *field);
/* Whether the caller may see that workspace's objects. */
bool call_reaches(const call_t *call, const char *workspace_id);
void call_succeed(call_t *call, const void *result);
void call_fail(call_t *call, const Problem *problem);
