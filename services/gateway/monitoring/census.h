/* Counting the queues that are in PostgreSQL. Every launch pays for each index on `tasks`, so these
 * use only the partial ones that the engine keeps for itself. */
#pragma once

#include "common/db/db.h"
#include "common/service/queue_meter.h"
#include "proto/api.pb-c.h"

typedef enum {
    CENSUS_LAUNCHER_LINE,
    CENSUS_WIP_LINE,
    CENSUS_PERMISSIONS,
    CENSUS_PULL_REQUEST_CHECKS,
    CENSUS_DUE_WAKES,
    CENSUS_PROJECTION_BACKLOG,
    CENSUS_WEBHOOKS,
    CENSUS_COUNT
} census_t;

/* SQL: the tasks that each census looks at. */
#define CENSUS_LAUNCHER_LINE_TASKS "SELECT * FROM tasks WHERE queued_at IS NOT NULL AND admitted"
#define CENSUS_WIP_LINE_TASKS "SELECT * FROM tasks WHERE NOT admitted AND archived_at IS NULL"
#define CENSUS_PERMISSIONS_TASKS                                                                   \
    "SELECT * FROM tasks WHERE launcher_epoch <> 0 AND waiting_for = 'permission'"
/* Such a task wakes within seconds, unlike the many that wake to be archived. */
#define CENSUS_PULL_REQUEST_CHECKS_TASKS                                                           \
    "SELECT * FROM tasks"                                                                          \
    " WHERE wake_at < now() + interval '1min' AND waiting_for = 'pull_request_check'"
#define CENSUS_DUE_WAKES_TASKS "SELECT * FROM tasks WHERE wake_at <= now()"
#define CENSUS_PROJECTION_BACKLOG_TASKS                                                            \
    "SELECT * FROM tasks WHERE id = ANY (ARRAY(SELECT task_id FROM projection_backlog))"

/* Each gives `queue`, `depth` and `oldest_age_ms`, for its queues that are not empty. The two
 * lines, which can be long, give no depth. */
extern const db_statement_t CENSUSES[CENSUS_COUNT];

/* Gives `queue` and `depth` for the queues that are named after a `waiting_for`. Its cost does not
 * grow with them, so their depths stay fresh while their ages are taken less often. */
extern const db_statement_t CENSUS_OF_TALLIES;

/* The one that counts this shared queue. */
census_t census_of(queue_kind_t kind);
/* Refuses a `queue` that holds no tasks, and sets the `waiting_for` that one implies. */
MUST_CHECK Problem *census_narrow_request(arena_t *arena, ListTasksRequest *request);
