/* The depths that each queue has had while `top` has watched. */
#pragma once

#include "common/base/arena.h"
#include "proto/monitoring.pb-c.h"

typedef struct trends trends_t;

trends_t *trends_new(void);
void trends_destroy(trends_t **trends);

/* Queues that are no longer listed are forgotten. */
void trends_record(trends_t *trends, const QueueList *list);
/* A bar for each look, oldest first, scaled to the greatest. */
const char *trends_bars(const trends_t *trends, arena_t *arena, const Queue *queue);

/* What tells a queue from all others. */
const char *queue_key(arena_t *arena, const Queue *queue);
