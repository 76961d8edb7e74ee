/* Tells an engine, once a second, how the launcher's queues, slots and lease stand. */
#pragma once

#include "services/launcher/execution/roster.h"

typedef struct pulse pulse_t;

pulse_t *pulse_new(const host_t *host, const roster_t *roster);
void pulse_destroy(pulse_t **pulse);

/* The last word of a launcher that was asked to stop, which keeps it from showing as stale. */
void pulse_leave(pulse_t *pulse);
