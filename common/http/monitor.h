/* Starts a replica's metrics, and serves /metrics, /healthz and /readyz on --metrics-listen. */
#pragma once

#include "common/service/service.h"

typedef struct monitor monitor_t;

typedef struct {
    /* What the replica waits for before it can do its work, such as "the database"; or NULL. */
    const char *(*awaited)(void *context);
    /* Optional: the text of /metrics, if it has more than this replica's own. */
    const char *(*metrics)(void *context, arena_t *arena);
    void *context;
} monitor_handlers_t;

/* Exits with a message if it cannot listen. */
monitor_t *monitor_new(const service_t *service, monitor_handlers_t handlers);
void monitor_destroy(monitor_t **monitor);
