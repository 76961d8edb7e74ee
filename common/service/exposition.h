/* Replicas' vitals in Prometheus's text format.
 *
 * Every series names its replica in the labels `service` and `replica`, which Prometheus leaves
 * alone, so a series is the same whether it was scraped from its replica or through a gateway. */
#pragma once

#include "common/service/metrics.h"

#define EXPOSITION_MEDIA_TYPE "text/plain; version=0.0.4; charset=utf-8"

typedef struct exposition exposition_t;

exposition_t *exposition_new(arena_t *arena);
/* Whatever does not fit the tables of metrics and queues is left out: it may be another version's.
 */
void exposition_add_vitals(exposition_t *exposition, const char *service, const char *replica,
                           const Vitals *vitals);
/* The gauges of a queue that has its `service` and `instance`. */
void exposition_add_queue(exposition_t *exposition, const Queue *queue);
/* A gauge that has no labels of its own. */
void exposition_add_gauge(exposition_t *exposition, const char *service, const char *replica,
                          metric_t metric, double value);
/* Call it once. The text is in the arena. */
const char *exposition_finish(exposition_t *exposition);
