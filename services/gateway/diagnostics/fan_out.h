/* Sends one call's request in many Queries, a few at a time, and gathers the answers. */
#pragma once

#include "proto/records.pb-c.h"
#include "services/gateway/calls/call.h"

typedef struct {
    Query *query;
    const char *launcher_name;
    /* One of these is set in the end. */
    const Problem *problem;
    const void *result;
} part_t;

typedef struct fan_out fan_out_t;
typedef void fan_out_done_fn(fan_out_t *fan_out);

/* It lives in the call's arena. */
struct fan_out {
    call_t *call;
    part_t *parts;
    size_t count;
    void *state; /* for the caller's use */

    size_t sent;
    size_t answered;
    fan_out_done_fn *done;
};

fan_out_t *fan_out_new(call_t *call);
/* Gives the new part's Query. Without a launcher, it is for an engine. */
Query *fan_out_add(fan_out_t *fan_out, const LauncherRecord *launcher);
/* `done` must finish the call. */
void fan_out_run(fan_out_t *fan_out, fan_out_done_fn *done);
