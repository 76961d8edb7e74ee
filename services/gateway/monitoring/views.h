/* The observer's picture as the API lists it, and as Prometheus reads it. Neither does any I/O. */
#pragma once

#include "services/gateway/monitoring/observer.h"

QueueList *view_queues(arena_t *arena, const picture_t *picture, int64_t now_us);
const char *view_metrics(arena_t *arena, const picture_t *picture);
