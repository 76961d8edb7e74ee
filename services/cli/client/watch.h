/* Follows one task's events, and picks up where it left off when the connection is lost. */
#pragma once

#include "services/cli/client/client.h"

typedef struct watch watch_t;

/* Exactly one is set. */
typedef struct {
    Task *task;
    Message *entry;
    bool deleted;
} watch_event_t;

/* It replays the transcript from its start. The client and the id must outlive it. */
watch_t *watch_new(client_t *client, const char *task_id);
void watch_destroy(watch_t **watch);

/* Waits for bytes, a signal, the timeout, or input on `descriptor` unless that is -1.
 * Returns a problem when the task can be followed no longer. */
MUST_CHECK Problem *watch_wait(watch_t *watch, arena_t *arena, int descriptor, int timeout_ms);
/* Takes the next event that has arrived. Take them all before waiting again. */
bool watch_next(watch_t *watch, arena_t *arena, watch_event_t *event);
bool watch_is_reconnecting(const watch_t *watch);
