/* One call that can only block, on a thread that lasts no longer. Nothing ever waits for it. */
#pragma once

#include <event2/event.h>

typedef struct offload offload_t;

typedef struct {
    /* Runs on the thread, which has `state` to itself meanwhile. */
    void (*work)(void *state);
    /* Runs on the loop, and takes `state`. It may destroy the offload. */
    void (*done)(void *context, void *state);
    /* Frees a `state` that `done` will never take, on either thread. */
    void (*discard)(void *state);
    void *state;
    void *context;
} offload_spec_t;

/* NULL if the system has no thread or descriptor to spare; `state` is then discarded. */
offload_t *offload_start(struct event_base *loop, offload_spec_t spec);
/* Work that is still under way ends by itself, without calling back. */
void offload_destroy(offload_t **offload);
