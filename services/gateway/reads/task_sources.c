#include "services/gateway/reads/task_sources.h"

#include "common/base/text.h"
#include "services/gateway/monitoring/census.h"

#include <string.h>

enum {
    INDEXED_ID_LENGTH = 4
};

#define HAS_STANDING(archived)                                                                     \
    " AND ($3 = '' OR state = $3) AND (has_error AND $4 OR NOT has_error AND $5)"                  \
    " AND (" archived ") = $6 AND ($11 = '' OR waiting_for = $11)"                                 \
    " AND (NOT $10 OR has_error OR waiting_for IN ('permission', 'input'))"
#define FILTERS                                                                                    \
    HAS_STANDING("archived_at IS NOT NULL")                                                        \
    " AND deleted_at IS NULL AND ($9 = '' OR created_by = $9)"                                     \
    " AND ($7 = '' OR right(id::text, length($7)) = lower($7))"                                    \
    " AND ($8 = '' OR strpos(lower(title), lower($8)) > 0"                                         \
    "      OR length($8) >= 6 AND right(id::text, length($8)) = lower($8)"                         \
    "      OR strpos(lower(description), lower($8)) > 0)"
#define MATCHES " WHERE workspace_id = $1" FILTERS
#define TALLIES "task_tallies WHERE workflow_step_id = ANY ($2::uuid[])" HAS_STANDING("archived")
#define IN_STEPS " AND workflow_step_id = ANY ($2)"
#define ITEMS "SELECT id, octet_length(description) FROM "
#define NEWEST " AND id < $12 ORDER BY id DESC LIMIT $13"
#define TOTAL(tasks) "SELECT count(*) FROM " tasks MATCHES IN_STEPS
#define SOURCE(tasks)                                                                              \
    {                                                                                              \
        .page = {.sql = ITEMS tasks MATCHES IN_STEPS NEWEST}, .total = {.sql = TOTAL(tasks) }      \
    }

typedef struct {
    db_statement_t page;
    db_statement_t total;
} source_t;

/* Merges the newest tasks of each step that has any of the standing. */
static const source_t ON_BOARD = {
    .page = {.sql = "SELECT newest.*"
                    "  FROM (SELECT workflow_step_id FROM " TALLIES
                    "         GROUP BY 1 HAVING sum(tasks) > 0) AS step (step_id),"
                    "       LATERAL (" ITEMS "tasks" MATCHES
                    "                AND archived_at IS NULL AND workflow_step_id = step_id" NEWEST
                    ") AS newest ORDER BY id DESC LIMIT $13"},
    .total = {.sql = TOTAL("tasks") " AND archived_at IS NULL"},
};
static const source_t ARCHIVED = SOURCE("(SELECT * FROM tasks WHERE archived_at IS NOT NULL) AS t");
static const source_t WITH_ERRORS = SOURCE("(SELECT * FROM tasks WHERE has_error) AS t");
/* OFFSET 0 keeps the planner from walking all tasks by id to save sorting these few. A task
 * that starts without a launcher is waiting for GitHub, and so has a time to wake. */
static const source_t ON_LAUNCHERS =
    SOURCE("(SELECT * FROM tasks WHERE launcher_epoch <> 0 UNION ALL"
           " SELECT * FROM tasks WHERE wake_at IS NOT NULL AND launcher_epoch = 0 OFFSET 0) AS t");
static const source_t IN_LINE =
    SOURCE("(SELECT * FROM tasks WHERE NOT admitted AND archived_at IS NULL UNION ALL"
           " SELECT * FROM tasks WHERE queued_at IS NOT NULL AND admitted OFFSET 0) AS t");

static const source_t BY_SHORT_ID = SOURCE("(SELECT tasks.* FROM history JOIN tasks ON id" DB_IS(
    "task_id") "  WHERE seq = 1 AND right(task_id::text, 4) COLLATE \"C\" = lower(right($7, 4)) "
               "OFFSET 0) AS t");

/* The last line only gives the other parameters their types. */
static const db_statement_t TOTAL_OF_TALLIES = {
    .sql = "SELECT sum(tasks)::bigint FROM " TALLIES
           " AND num_nulls($1::uuid, $7::text, $8::text, $9::text) = 0"};

/* A queue's tasks, in one workspace or, if $1 is NULL, in all. */
#define IN_QUEUE(tasks)                                                                            \
    "(" tasks " OFFSET 0) AS t WHERE (workspace_id = $1 OR $1 IS NULL)" FILTERS IN_STEPS
#define QUEUE_SOURCE(census)                                                                       \
    [census] = {.page = {.sql = ITEMS IN_QUEUE(census##_TASKS) NEWEST},                            \
                .total = {.sql = "SELECT count(*) FROM " IN_QUEUE(census##_TASKS)}}
static const source_t QUEUE_SOURCES[CENSUS_COUNT] = {
    QUEUE_SOURCE(CENSUS_LAUNCHER_LINE), QUEUE_SOURCE(CENSUS_WIP_LINE),
    QUEUE_SOURCE(CENSUS_PERMISSIONS),   QUEUE_SOURCE(CENSUS_PULL_REQUEST_CHECKS),
    QUEUE_SOURCE(CENSUS_DUE_WAKES),     QUEUE_SOURCE(CENSUS_PROJECTION_BACKLOG),
};

static const source_t *narrowest_source(const ListTasksRequest *request)
{
    if (!text_empty(request->queue)) {
        return &QUEUE_SOURCES[census_of(queue_named(request->queue))];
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
    return request->state == TASK__STATE__QUEUED ? &IN_LINE : &ON_BOARD;
}

const db_statement_t *task_sources_page(const ListTasksRequest *request)
{
    return &narrowest_source(request)->page;
}

const db_statement_t *task_sources_total(const ListTasksRequest *request)
{
    bool is_tallied = !request->mine && text_empty(request->id_ends_with) &&
                      text_empty(request->search) && text_empty(request->queue);
    return is_tallied ? &TOTAL_OF_TALLIES : &narrowest_source(request)->total;
}
