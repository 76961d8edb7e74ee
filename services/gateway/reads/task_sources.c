#include "services/gateway/reads/task_sources.h"

#include "common/base/text.h"
#include "services/gateway/monitoring/census.h"

#include <string.h>

enum {
    INDEXED_ID_LENGTH = 4
};

/* The most tasks that a request reads of one step, of the waiting lines, or to count matches. */
#define SCAN_LIMIT "10000"

/* As subqueries, these are worked out once and not for each task. */
#define SOUGHT "(SELECT lower($7))"
#define MAY_BE_ID "(SELECT $7 ~* '^[0-9a-f-]{6,}$')"

#define IN_STEPS "workflow_step_id = ANY ($1::uuid[])"
#define HAS_STANDING(archived)                                                                     \
    " ($2 = '' OR state = $2) AND (has_error AND $3 OR NOT has_error AND $4)"                      \
    " AND (" archived ") = $5 AND ($10 = '' OR waiting_for = $10)"                                 \
    " AND (NOT $9 OR has_error OR waiting_for IN ('permission', 'input'))"
#define FILTERS                                                                                    \
    HAS_STANDING("archived_at IS NOT NULL")                                                        \
    " AND deleted_at IS NULL AND ($8 = '' OR created_by = $8)"                                     \
    " AND ($6 = '' OR right(id::text, length($6)) = lower($6))"                                    \
    " AND ($7 = '' OR strpos(lower(title), " SOUGHT ") > 0"                                        \
    "      OR strpos(lower(description), " SOUGHT ") > 0"                                          \
    "      OR " MAY_BE_ID " AND right(id::text, length($7)) = " SOUGHT ")"
#define TALLIES "task_tallies WHERE " IN_STEPS " AND" HAS_STANDING("archived")
#define ARE_FEW(tallied)                                                                           \
    "(SELECT coalesce(sum(tasks), 0) <= " SCAN_LIMIT " FROM task_tallies WHERE " tallied ")"
#define ITEMS "SELECT id, octet_length(description), false AS ends_scan FROM "

/* A source that is read whole. OFFSET 0 keeps the planner from walking all tasks by id to save
 * sorting these few. */
#define MATCHES_AMONG(tasks) "(" tasks " OFFSET 0) AS t WHERE " IN_STEPS " AND" FILTERS
#define PAGE_AMONG(tasks) ITEMS MATCHES_AMONG(tasks) " AND id < $11 ORDER BY id DESC LIMIT $12"
#define COUNT_AMONG(tasks) "SELECT count(*) FROM " MATCHES_AMONG(tasks)
#define COUNT_IF(condition, tasks)                                                                 \
    "SELECT CASE WHEN " condition " THEN (" COUNT_AMONG(tasks) ") ELSE -1 END"
#define WHOLE_SOURCE(tasks)                                                                        \
    {                                                                                              \
        .page = {.sql = PAGE_AMONG(tasks)}, .total = {.sql = COUNT_AMONG(tasks) }                  \
    }

/* A source with an index on (workflow_step_id, id). This merges the newest matches of each step
 * that has tasks of the standing. A step's scan stops once it has them all, or has enough; if it
 * reaches its limit first, it adds a row that says where. */
#define NEWEST_OF_STEP(indexed)                                                                    \
    " FROM tasks WHERE " indexed " AND workflow_step_id = step_id AND id < $11 ORDER BY id DESC"
#define SCAN_OF_STEP(newest)                                                                       \
    ITEMS "(SELECT *" newest " LIMIT " SCAN_LIMIT ") AS t WHERE" FILTERS                           \
          " UNION ALL (SELECT id, 0, true" newest " OFFSET " SCAN_LIMIT " - 1 LIMIT 1)"            \
          " LIMIT least($12::bigint, standing)"
#define STEPS_WITH_STANDING                                                                        \
    "(SELECT workflow_step_id, sum(tasks)::bigint FROM " TALLIES                                   \
    "  GROUP BY 1 HAVING sum(tasks) > 0) AS step (step_id, standing)"
#define PAGE_BY_STEPS(indexed)                                                                     \
    "SELECT newest.* FROM " STEPS_WITH_STANDING                                                    \
    ", LATERAL (" SCAN_OF_STEP(NEWEST_OF_STEP(indexed)) ") AS newest"                              \
                                                        " ORDER BY id DESC, ends_scan LIMIT $12"
#define SOURCE_BY_STEPS(indexed, tallied)                                                          \
    {                                                                                              \
        .page = {.sql = PAGE_BY_STEPS(indexed)}, .total = {                                        \
            .sql = COUNT_IF(ARE_FEW(IN_STEPS " AND " tallied),                                     \
                            "SELECT * FROM tasks WHERE " IN_STEPS " AND " indexed)                 \
        }                                                                                          \
    }

typedef struct {
    db_statement_t page;
    db_statement_t total;
} source_t;

static const source_t ON_BOARD = SOURCE_BY_STEPS("archived_at IS NULL", "NOT archived");
static const source_t ARCHIVED = SOURCE_BY_STEPS("archived_at IS NOT NULL", "archived");
static const source_t WITH_ERRORS = SOURCE_BY_STEPS("has_error", "has_error");

/* A task that starts without a launcher is waiting for GitHub, and so has a time to wake. */
static const source_t ON_LAUNCHERS =
    WHOLE_SOURCE("SELECT * FROM tasks WHERE launcher_epoch <> 0 UNION ALL"
                 " SELECT * FROM tasks WHERE wake_at IS NOT NULL AND launcher_epoch = 0");

/* The lines' indexes are not in order of id. Long lines are found among their steps' newest tasks
 * instead, most of which are then in them. */
#define LINES CENSUS_WIP_LINE_TASKS " UNION ALL " CENSUS_LAUNCHER_LINE_TASKS
#define LINES_ARE_SHORT ARE_FEW("state = 'queued'")
#define PAGE_IF(condition, page) "SELECT * FROM (" page ") AS page WHERE " condition
#define PAGE_OF_SHORT_LINES PAGE_IF(LINES_ARE_SHORT, PAGE_AMONG(LINES))
#define PAGE_OF_LONG_LINES PAGE_IF("NOT " LINES_ARE_SHORT, PAGE_BY_STEPS("archived_at IS NULL"))
static const source_t IN_LINE = {
    .page = {.sql = PAGE_OF_SHORT_LINES " UNION ALL " PAGE_OF_LONG_LINES
                                        " ORDER BY id DESC, ends_scan"},
    .total = {.sql = COUNT_IF(LINES_ARE_SHORT, LINES)},
};

#define JOIN_ITS_TASK "JOIN tasks ON id" DB_IS("task_id")
static const source_t BY_SHORT_ID =
    WHOLE_SOURCE("SELECT tasks.* FROM history " JOIN_ITS_TASK
                 " WHERE seq = 1 AND right(task_id::text, 4) COLLATE \"C\" = lower(right($6, 4))");

static const source_t ASKING = WHOLE_SOURCE(CENSUS_PERMISSIONS_TASKS);
static const source_t AT_GATE = WHOLE_SOURCE(CENSUS_PULL_REQUEST_CHECKS_TASKS);
static const source_t DUE_TO_WAKE = WHOLE_SOURCE(CENSUS_DUE_WAKES_TASKS);
static const source_t UNPROJECTED = WHOLE_SOURCE(CENSUS_PROJECTION_BACKLOG_TASKS);

/* The last line only gives the other parameters their types. */
static const db_statement_t TOTAL_OF_TALLIES = {
    .sql = "SELECT sum(tasks)::bigint FROM " TALLIES
           " AND num_nulls($6::text, $7::text, $8::text) = 0"};

/* NULL unless the request names a queue that its `waiting_for` does not stand for. */
static const source_t *source_of_queue(const ListTasksRequest *request)
{
    switch (queue_named(request->queue)) {
    case QUEUE_DUE_WAKES:
        return &DUE_TO_WAKE;
    case QUEUE_PROJECTION_BACKLOG:
        return &UNPROJECTED;
    default:
        return NULL;
    }
}

static const source_t *source_of_wait(const ListTasksRequest *request)
{
    switch (request->waiting_for) {
    case TASK__WAITING_FOR__PERMISSION:
        return &ASKING;
    case TASK__WAITING_FOR__PULL_REQUEST_CHECK:
        return &AT_GATE;
    case TASK__WAITING_FOR__INPUT:
        return &ON_BOARD;
    default:
        return request->waiting_for || request->state == TASK__STATE__QUEUED ? &IN_LINE : &ON_BOARD;
    }
}

static const source_t *narrowest_source(const ListTasksRequest *request)
{
    if (source_of_queue(request)) {
        return source_of_queue(request);
    }
    if (strlen(request->id_ends_with) >= INDEXED_ID_LENGTH) {
        return &BY_SHORT_ID;
    }
    if (request->has_error || request->state == TASK__STATE__FAILED) {
        return &WITH_ERRORS;
    }
    if (request->archived) {
        return &ARCHIVED;
    }
    if (request->state == TASK__STATE__STARTING || request->state == TASK__STATE__RUNNING) {
        return &ON_LAUNCHERS;
    }
    return source_of_wait(request);
}

const db_statement_t *task_sources_page(const ListTasksRequest *request)
{
    return &narrowest_source(request)->page;
}

const db_statement_t *task_sources_total(const ListTasksRequest *request)
{
    bool is_tallied = !request->mine && text_empty(request->id_ends_with) &&
                      text_empty(request->search) && !source_of_queue(request);
    return is_tallied ? &TOTAL_OF_TALLIES : &narrowest_source(request)->total;
}
