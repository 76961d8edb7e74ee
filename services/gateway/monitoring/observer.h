/* Keeps a recent picture of the whole deployment in memory, so that looking at it never waits for
 * PostgreSQL: the replicas' reports, and a census of the shared queues. */
#pragma once

#include "common/service/queue_meter.h"
#include "common/service/service.h"

typedef struct observer observer_t;

typedef struct {
    const char *service;
    const char *instance;
    int64_t age_ms;
    bool stale;
    const Vitals *vitals;
} replica_report_t;

typedef struct {
    int64_t depth;
    int64_t oldest_age_ms;
    int64_t age_ms; /* of the count itself */
    bool stale;
} count_t;

typedef struct {
    bool database_reachable;
    /* The first is this gateway's own. */
    replica_report_t *reports;
    size_t report_count;
    count_t census[QUEUE_COUNT]; /* of the shared queues */
} picture_t;

observer_t *observer_new(const service_t *service);
void observer_destroy(observer_t **observer);

/* It is in the arena. For a while afterwards the surveys rest less. */
const picture_t *observer_look(observer_t *observer, arena_t *arena);
bool observer_reaches_database(const observer_t *observer);
/* Whether that was an `oncall` token when the database was last read. */
bool observer_knew_oncall_token(const observer_t *observer, const char *secret);
