/* The reads behind `top`. Each goes at its own pace, so one that hangs holds up no other. */
#pragma once

#include "services/cli/client/client.h"

typedef enum {
    FEED_QUEUES,
    FEED_CONTROLS,
    FEED_LAUNCHERS,
    FEED_INCIDENTS,
    /* The rest are read only while they have a subject. */
    FEED_TASKS,    /* of a queue, by its name */
    FEED_TIMELINE, /* of a task, by its id */
    FEED_COUNT
} feed_kind_t;

/* It changes only in feeds_wait and feeds_choose. */
typedef struct {
    const void *result;     /* the latest that came, or NULL */
    const Problem *problem; /* of the latest call, or NULL */
    int64_t answered_ms;    /* when `result` came */
    int64_t answer_count;   /* problems included */
} feed_t;

typedef struct feeds feeds_t;

feeds_t *feeds_new(client_t *client, const char *workspace);
void feeds_destroy(feeds_t **feeds);

const feed_t *feeds_get(const feeds_t *feeds, feed_kind_t kind);
/* Sets a feed's subject, or with "" stops it, and forgets what it had read. */
void feeds_choose(feeds_t *feeds, feed_kind_t kind, const char *subject);
const char *feeds_subject(const feeds_t *feeds, feed_kind_t kind);
/* Starts the calls that are due, and waits for a moment, an answer, or input on `descriptor` unless
 * that is -1. True on input. */
bool feeds_wait(feeds_t *feeds, int descriptor);
