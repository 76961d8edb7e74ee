/* Lists of tasks. Every launch pays for each index on `tasks`, so none exists for these filters:
 * each list starts from whichever index of the engine's narrows it most. */
#include "common/api/task_view.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/gateway/monitoring/census.h"
#include "services/gateway/reads/page.h"
#include "services/gateway/reads/reads.h"
#include "services/gateway/reads/task_fetch.h"

#include <string.h>
#include <strings.h>

enum {
    DEFAULT_LIMIT = 100
};

static const char LAST_ID[] = "ffffffff-ffff-ffff-ffff-ffffffffffff";

static const db_statement_t READ_STEPS = {
    .sql = "SELECT step.id, step.name"
           "  FROM workflows AS workflow JOIN workflow_steps AS step ON workflow_id = workflow.id"
           " WHERE workspace_id = $1 AND ($2 = '' OR workflow.name = $2 OR workflow.id = $3)",
};
static const db_statement_t READ_ALL_STEPS = {
    .sql = "SELECT step.id, step.name"
           "  FROM workflows AS workflow JOIN workflow_steps AS step ON workflow_id = workflow.id"
           " WHERE $1::uuid IS NULL AND ($2 = '' OR workflow.name = $2 OR workflow.id = $3)",
};

/* $1: the workspace; $2: the steps; $3: a state or ''; $4, $5: whether to list tasks with and
 * without an error; $6: archived; $7: how the id ends, or ''; $8: text to search for, or '';
 * $9: the creator, or ''; $10: whether a person must be needed; $11: what they wait for, or ''.
 * A page adds $12, the cursor, and $13, the limit. */
#define MATCHES " WHERE workspace_id = $1" FILTERS
#define FILTERS                                                                                    \
    " AND deleted_at IS NULL AND ($3 = '' OR state = $3)"                                          \
    " AND (has_error AND $4 OR NOT has_error AND $5) AND (archived_at IS NOT NULL) = $6"           \
    " AND ($7 = '' OR right(id::text, length($7)) = lower($7))"                                    \
    " AND ($8 = '' OR strpos(lower(title), lower($8)) > 0 OR right(id::text, length($8)) = "       \
    "lower($8)"                                                                                    \
    "      AND length($8) >= 6 OR strpos(lower(description), lower($8)) > 0)"                      \
    " AND ($9 = '' OR created_by = $9)"                                                            \
    " AND (NOT $10 OR has_error OR waiting_for IN ('permission', 'input'))"                        \
    " AND ($11 = '' OR waiting_for = $11)"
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

/* Merges the newest tasks of each step. */
static const source_t ON_BOARD = {
    .page = {.sql = "SELECT newest.* FROM unnest($2::uuid[]) AS step (step_id), LATERAL (" ITEMS
                    "tasks" MATCHES " AND archived_at IS NULL AND workflow_step_id = step_id" NEWEST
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

/* A deleted task is archived too, so with no other filter the index alone gives the count. */
static const db_statement_t COUNT_ON_BOARD = {
    .sql = "SELECT count(*) FROM tasks WHERE workflow_step_id = ANY ($1) AND archived_at IS NULL",
};

typedef struct {
    page_t page;
    const char **step_ids;
    size_t step_count;
    TaskList *list;
} listing_t;

static const source_t *narrowest_source(const ListTasksRequest *request)
{
    if (!text_empty(request->queue)) {
        return &QUEUE_SOURCES[census_of(queue_named(request->queue))];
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

static db_query_t *add_filtered(read_t *read, const db_statement_t *statement)
{
    const listing_t *listing = read->state;
    const call_t *call = read->call;
    const ListTasksRequest *request = call->request;
    db_query_t *query = read_add(read, statement);
    db_bind_id(query, read->workspace_id);
    db_bind_ids(query, listing->step_ids, listing->step_count);
    db_bind_text(query, proto_enum_name(call->arena, &task__state__descriptor, request->state));
    db_bind_bool(query, request->has_error || !call_gave(call, "has_error"));
    db_bind_bool(query, !request->has_error);
    db_bind_bool(query, request->archived);
    db_bind_text(query, request->id_ends_with);
    db_bind_text(query, request->search);
    db_bind_text(query, request->mine ? call->token->name : "");
    db_bind_bool(query, request->needs_attention);
    db_bind_text(
        query, proto_enum_name(call->arena, &task__waiting_for__descriptor, request->waiting_for));
    return query;
}

static bool is_filtered(const call_t *call)
{
    const ListTasksRequest *request = call->request;
    return request->state || request->waiting_for || request->archived || request->mine ||
           request->needs_attention || call_gave(call, "has_error") ||
           !text_empty(request->id_ends_with) || !text_empty(request->search) ||
           !text_empty(request->queue);
}

static db_query_t *add_total(read_t *read)
{
    const listing_t *listing = read->state;
    const ListTasksRequest *request = read->call->request;
    if (is_filtered(read->call)) {
        return add_filtered(read, &narrowest_source(request)->total);
    }
    db_query_t *query = read_add(read, &COUNT_ON_BOARD);
    db_bind_ids(query, listing->step_ids, listing->step_count);
    return query;
}

static void on_tasks(read_t *read)
{
    TaskList *list = ((listing_t *)read->state)->list;
    const ListTasksRequest *request = read->call->request;
    arena_t *arena = read->call->arena;
    TaskAggregate **tasks = task_fetch_take(read->tasks, arena);
    list->total = read->rows ? db_integer(read->rows, 0, 0) : (int64_t)list->n_tasks;
    list->tasks = ARENA_ARRAY(arena, Task *, list->n_tasks);
    for (size_t i = 0; i < list->n_tasks; i++) {
        list->tasks[i] = task_view(arena, tasks[i]); /* the snapshot that listed it still has it */
        if (request->brief) {
            list->tasks[i]->description = "";
        }
    }
    call_succeed(read->call, list);
}

static void on_ids(read_t *read)
{
    listing_t *listing = read->state;
    arena_t *arena = read->call->arena;
    TaskList *list = listing->list = PROTO_NEW(arena, task_list);
    list->n_tasks = page_count_by_size(&listing->page, read->rows, 1);
    list->next_cursor = page_cursor(arena, PAGE_BY_ID, read->rows, list->n_tasks);
    const char **ids = ARENA_ARRAY(arena, const char *, list->n_tasks);
    for (size_t i = 0; i < list->n_tasks; i++) {
        ids[i] = db_text(read->rows, i, 0, arena);
    }
    bool only_page = text_empty(listing->page.after_id) && text_empty(list->next_cursor);
    read->rows = only_page ? NULL : add_total(read);
    read->tasks = task_fetch_add(read_batch(read), ids, list->n_tasks);
    read_add(read, &DB_COMMIT);
    read_submit(read, on_tasks);
}

static void take_steps(read_t *read, const char *wanted, int (*compare)(const char *, const char *))
{
    listing_t *listing = read->state;
    arena_t *arena = read->call->arena;
    for (size_t row = 0; row < db_row_count(read->rows); row++) {
        const char *id = db_text(read->rows, row, 0, arena);
        if (text_empty(wanted) || compare(wanted, id) == 0 ||
            compare(wanted, db_text(read->rows, row, 1, arena)) == 0) {
            ARENA_PUSH(arena, listing->step_ids, listing->step_count, id);
        }
    }
}

static Problem *choose_steps(read_t *read)
{
    const listing_t *listing = read->state;
    arena_t *arena = read->call->arena;
    const ListTasksRequest *request = read->call->request;
    const char *wanted = request->workflow_step_id;
    if (db_row_count(read->rows) == 0 && !text_empty(request->workflow_id)) {
        return problem_not_found(arena, "workflow_id", "workflow", request->workflow_id);
    }
    take_steps(read, wanted, strcmp);
    if (listing->step_count == 0) {
        take_steps(read, wanted, strcasecmp);
    }
    if (listing->step_count == 0 && !text_empty(wanted)) {
        return problem_not_found(arena, "workflow_step_id", "step", wanted);
    }
    return NULL;
}

static void on_steps(read_t *read)
{
    const listing_t *listing = read->state;
    const Problem *problem = choose_steps(read);
    if (problem) {
        call_fail(read->call, problem);
        return;
    }
    const source_t *source = narrowest_source(read->call->request);
    read_add(read, &DB_BEGIN_SNAPSHOT);
    read->rows = add_filtered(read, &source->page);
    db_bind_id(read->rows, text_or(listing->page.after_id, LAST_ID));
    page_bind_limit(&listing->page, read->rows);
    read_submit(read, on_ids);
}

static void find_steps(read_t *read)
{
    const ListTasksRequest *request = read->call->request;
    read->rows = read_add(read, text_empty(read->workspace_id) ? &READ_ALL_STEPS : &READ_STEPS);
    db_bind_id(read->rows, read->workspace_id);
    db_bind_text(read->rows, request->workflow_id);
    db_bind_id(read->rows, request->workflow_id);
    read_submit(read, on_steps);
}

void read_tasks(read_t *read)
{
    call_t *call = read->call;
    ListTasksRequest *request = call->request;
    listing_t *listing = read->state = ARENA_NEW(call->arena, listing_t);
    if (!page_read(call, PAGE_BY_ID, DEFAULT_LIMIT, &listing->page)) {
        return;
    }
    bool by_queue = !text_empty(request->queue);
    const Problem *problem = by_queue ? census_narrow_request(call->arena, request) : NULL;
    if (problem) {
        call_fail(call, problem);
    } else if (by_queue && text_empty(request->workspace_id) &&
               role_reaches_all_workspaces(call->token->role)) {
        read->workspace_id = "";
        find_steps(read);
    } else {
        read_in_workspace(read, find_steps);
    }
}
