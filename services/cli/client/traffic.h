/* Many calls at once on an event loop, spread over several gateways. No call is repeated. */
#pragma once

#include "services/cli/client/client.h"
#include "services/cli/client/event_parser.h"
#include "services/cli/client/instance.h"

#include <event2/event.h>

typedef struct traffic traffic_t;

/* Lasts only for the callback. Exactly one of `problem` and `result` is set. */
typedef struct {
    arena_t *arena;
    const Problem *problem;
    const void *result;
    int64_t retry_after_ms; /* 0 unless the gateway said when to come back */
} reply_t;

typedef void reply_fn(void *context, const reply_t *reply);
typedef void server_event_fn(void *context, arena_t *arena, const server_event_t *event);

typedef struct {
    const char *operation;
    void *request; /* need last only until traffic_send returns */
    bool as_tool;  /* through MCP */
    int timeout_s; /* 30 if 0 */
    reply_fn *done;
    server_event_fn *on_event; /* for a stream, of which there is one at a time */
    void *context;
    /* If given, only these members of the result are read: see skim.h. */
    const char *const *wanted;
} traffic_call_t;

traffic_t *traffic_new(struct event_base *loop, const instance_t *gateways, size_t count);
/* Drops unfinished calls without calling them back. */
void traffic_destroy(traffic_t **traffic);
/* Never calls back before it returns. */
void traffic_send(traffic_t *traffic, const traffic_call_t *call);
