/* Simulated time: everything that happens is an event, and events run one at a time. */
#pragma once

#include "tests/simulation/simulation.h"

#define MS(count) ((count)*INT64_C(1000))

typedef void event_fn(void *context);

/* An event of a node waits while that is frozen, and is dropped once it is dead. With NULL it
 * belongs to the world outside the services. */
void event_after(node_t *node, int64_t delay_us, event_fn *run, void *context);

/* Stops early at a violation. */
void events_run_for(int64_t duration_ms);
void events_drop_all(void);
void events_run_all(void);
