/* Server-sent events. Whatever they say is read from PostgreSQL: the bus only says when to look. */
#pragma once

#include "common/http/http.h"
#include "services/gateway/calls/call.h"

typedef struct events events_t;

events_t *events_new(const service_t *service, struct pool *pool);
/* Its streams must have closed, and the pool must be destroyed without running again. */
void events_destroy(events_t **events);

/* Answers the request with a stream, or fails the call. Both must share one arena. */
void events_open(events_t *events, call_t *call, http_request_t *request);

/* `revised` is false when only the transcript grew. */
void events_on_task_changed(events_t *events, const char *workspace_id, const char *task_id,
                            bool revised);
void events_on_catalog_changed(events_t *events);
void events_on_hints_lost(events_t *events);
