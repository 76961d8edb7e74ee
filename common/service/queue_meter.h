/* Measures this process's queues. The meters are global, as the metrics are.
 *
 * An item of a queue in memory carries a ticket, which gives the depth and the oldest age whatever
 * the order in which items leave. A queue in PostgreSQL is shared: a replica counts only what it
 * puts in and takes out, and the gateway's census gives the depth and the age.
 *
 * To add a queue, name it here and describe it in queue_table.c. */
#pragma once

#include "common/base/settings.h"
#include "proto/monitoring.pb-c.h"

#include <sys/queue.h>

typedef enum {
    QUEUE_REQUESTS,
    QUEUE_COMMANDS,
    QUEUE_QUERIES,
    QUEUE_EVENT_STREAMS,
    QUEUE_DATABASE,
    QUEUE_INBOX,
    QUEUE_GITHUB,
    QUEUE_CHECKOUTS,
    QUEUE_STARTING_AGENTS,
    QUEUE_REPORTS,

    QUEUE_LAUNCHER_SLOT,
    QUEUE_WIP_SLOT,
    QUEUE_PAUSED,
    QUEUE_WORKSPACE_LIMIT,
    QUEUE_LAUNCHER_LABELS,
    QUEUE_PERMISSION,
    QUEUE_PULL_REQUEST_CHECK,
    QUEUE_DUE_WAKES,
    QUEUE_PROJECTION_BACKLOG,
    QUEUE_WEBHOOKS,
    QUEUE_COUNT
} queue_kind_t;

/* A zeroed ticket is in no queue. One that is in a queue must leave before it is moved or freed. */
typedef struct queue_ticket {
    TAILQ_ENTRY(queue_ticket) link;
    int64_t entered_ms;
    queue_kind_t kind;
    bool waiting;
} queue_ticket_t;

/* Does nothing if the ticket is in that queue already. It leaves any other first. */
void queue_enter(queue_kind_t kind, queue_ticket_t *ticket);
/* Does nothing if the ticket is in no queue. */
void queue_leave(queue_ticket_t *ticket);
/* An item was turned away. */
void queue_refuse(queue_kind_t kind);
void queue_set_capacity(queue_kind_t kind, int64_t capacity);

/* For shared queues, once the change has committed. */
void queue_count_entered(queue_kind_t kind, size_t count);
void queue_count_left(queue_kind_t kind, size_t count);

/* Call it about once a second: the rates are taken between these calls. */
void queues_tick(void);
/* Adds the numbers of the program's own queues, and of the shared ones that it changes. */
void queues_read(arena_t *arena, program_t program, Vitals *vitals);

typedef struct {
    const char *name;
    unsigned programs;     /* those that have such a queue, or that change the shared one */
    const char *shared_by; /* the service that empties a queue in PostgreSQL; otherwise NULL */
    int64_t patience_s;    /* the longest usual wait, or 0 if any wait is usual */
    bool has_tasks;
    const char *waits_for;
} queue_description_t;

extern const queue_description_t QUEUES[QUEUE_COUNT];

/* QUEUE_COUNT if there is none. */
queue_kind_t queue_named(const char *name);
