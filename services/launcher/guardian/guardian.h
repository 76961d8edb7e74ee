/* The guardian: a small process that starts the launcher's children, and kills them all when the
 * launcher dies or its lease runs out. It shares the launcher's lock until they are dead. */
#pragma once

#include "services/launcher/guardian/process.h"

#include <event2/event.h>
#include <stdint.h>

/* Forks, so call it before any thread starts. The guardian keeps `lock_descriptor` open, unless
 * that is -1. If the guardian cannot start, or dies, this process kills its children and exits. */
guardian_t *guardian_start(struct event_base *loop, int lock_descriptor);
/* Kills what still runs, with no callbacks. */
void guardian_destroy(guardian_t **guardian);

/* Children may live until then, on clock_monotonic_ms. Before the first call they may not. */
void guardian_allow_until(guardian_t *guardian, int64_t deadline_ms);
