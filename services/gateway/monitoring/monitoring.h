/* The two routes that answer while PostgreSQL is down: the list of queues, and /metrics. */
#pragma once

#include "services/gateway/calls/authenticator.h"
#include "services/gateway/reads/read.h"

#define MONITORING_QUEUES_PATH API_PREFIX "/ops/queues"

/* As authenticator_check, but while the database is down it accepts the `oncall` tokens that were
 * last read from it. */
void monitoring_authenticate(gateway_t *gateway, const http_request_t *request,
                             authenticated_fn *done, void *context);

read_step_fn read_queues;
void monitoring_serve_metrics(gateway_t *gateway, http_request_t *request);

/* For the monitor, with the gateway as their context. */
const char *monitoring_metrics(void *gateway, arena_t *arena);
const char *monitoring_awaited(void *gateway);
