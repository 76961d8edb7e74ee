/* Lets a burst of launches begin some dozens at a time, in order. Begun all at once, they would use
 * up the descriptors while they wait for the guardian. A launch that is slow gives up its place
 * after a moment, so none holds up the others. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

typedef struct runway runway_t;

/* Zeroed, it is on no runway. */
typedef struct runway_place {
    TAILQ_ENTRY(runway_place) link;
    enum {
        RUNWAY_OFF,
        RUNWAY_WAITING,
        RUNWAY_ROLLING
    } state;
    int64_t rolling_since_ms;
    void (*begin)(void *context);
    void *context;
} runway_place_t;

runway_t *runway_new(struct event_base *loop);
void runway_destroy(runway_t **runway);

/* True if the launch may begin now. Otherwise `begin` is called later, from the loop. */
bool runway_enter(runway_t *runway, runway_place_t *place, void (*begin)(void *context),
                  void *context);
/* How long the loop should let events gather; `context` is the runway. Agents that start evict the
 * launcher from the processor's caches, so answering many at once is cheaper than answering each as
 * it speaks. */
int64_t runway_pause_us(void *context);
/* Does nothing to a place that is off it. */
void runway_leave(runway_t *runway, runway_place_t *place);
