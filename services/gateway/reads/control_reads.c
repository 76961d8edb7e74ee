/* The controls, and how far a launcher's drain has come. */
#include "common/base/checks.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "services/gateway/reads/page.h"
#include "services/gateway/reads/reads.h"

enum {
    DEFAULT_PAGE_ITEMS = 100
};

static const db_statement_t READ_IN_FORCE = {
    .sql = "SELECT * FROM controls WHERE ended_at IS NULL ORDER BY id"};

static const db_statement_t READ_RECORD = {.sql =
                                               "SELECT * FROM controls"
                                               " WHERE id < coalesce($1::uuid, '" ID_AFTER_ALL "')"
                                               " ORDER BY id DESC LIMIT $2"};

#define IS_NAMED "(l.id = $1 OR l.name = $2)"
/* A completed task is in another state while it has a prompt to run. */
#define IS_OPEN "state <> 'completed'"
#define IS_COMPLETED "state = 'completed'"
#define HAS_REPOSITORIES "EXISTS (SELECT FROM task_repositories WHERE task_id" DB_IS("t.id") ")"

/* An index by launcher would cost each launch, to serve a rare read. So these walk the steps that
 * have any such task, and stop as soon as they have found enough. */
#define ROOTED(standing, launcher, rest)                                                           \
    "(SELECT workflow_step_id FROM task_tallies WHERE NOT archived AND " standing                  \
    "  GROUP BY 1 HAVING sum(tasks) > 0) AS step (step_id),"                                       \
    " LATERAL (SELECT * FROM tasks WHERE workflow_step_id = step_id AND archived_at IS NULL"       \
    "             AND " standing " AND launcher_id = " launcher rest ") AS t"
#define OPEN_TASKS "SELECT FROM " ROOTED(IS_OPEN, "l.id", " OFFSET 0")
#define COMPLETED_TASKS "SELECT FROM " ROOTED(IS_COMPLETED, "l.id", " OFFSET 0")
#define ARCHIVED_TASKS                                                                             \
    "SELECT FROM tasks WHERE archived_at IS NOT NULL AND deleted_at IS NULL AND launcher_id = "    \
    "l.id"
#define COUNT_LIMIT "10000"
#define COUNT_OF_TASKS(kind, tasks)                                                                \
    "LATERAL (SELECT count(*) AS " kind "_tasks,"                                                  \
    "                count(*) = " COUNT_LIMIT " AS " kind "_is_lower_bound"                        \
    "           FROM (" tasks " LIMIT " COUNT_LIMIT ") AS found) AS " kind
#define COUNT_OPEN COUNT_OF_TASKS("open", OPEN_TASKS)
#define COUNT_CLOSED COUNT_OF_TASKS("closed", COMPLETED_TASKS " UNION ALL " ARCHIVED_TASKS)

static const db_statement_t READ_DRAIN = {
    .sql = "SELECT l.id AS launcher_id, l.name, l.used_slots AS live_agents, open.*, closed.*,"
           "       EXISTS (SELECT FROM controls WHERE ended_at IS NULL AND launcher_id = l.id)"
           "           AS draining"
           "  FROM launchers l, " COUNT_OPEN ", " COUNT_CLOSED " WHERE " IS_NAMED};

#define NAMED_LAUNCHER "(SELECT id FROM launchers l WHERE " IS_NAMED " LIMIT 1)"
#define NEXT_PAGE " AND id > coalesce($3::uuid, '" ID_BEFORE_ALL "') ORDER BY id LIMIT $4"
#define NEXT_OF_EACH_STEP ROOTED(IS_OPEN, NAMED_LAUNCHER, NEXT_PAGE)

static const db_statement_t READ_ROOTED_TASKS = {
    .sql = "SELECT t.id, t.workspace_id, t.title, t.state, " HAS_REPOSITORIES " AS has_repositories"
           "  FROM " NEXT_OF_EACH_STEP " ORDER BY t.id LIMIT $4"};

/* A page of rows, and what goes with each page. */
typedef struct {
    page_t page;
    db_query_t *summary;
} listing_t;

/* NULL if it has failed the call. */
static listing_t *begin_listing(read_t *read, const db_statement_t *summary,
                                const db_statement_t *rows)
{
    listing_t *listing = read->state = ARENA_NEW(read->call->arena, listing_t);
    if (!page_read(read->call, PAGE_BY_ID, DEFAULT_PAGE_ITEMS, &listing->page)) {
        return NULL;
    }
    read_add(read, &DB_BEGIN_SNAPSHOT);
    listing->summary = read_add(read, summary);
    read->rows = read_add(read, rows);
    read_add(read, &DB_COMMIT);
    return listing;
}

static void submit_listing(read_t *read, const listing_t *listing, read_step_fn *next)
{
    db_bind_id(read->rows, listing->page.after_id);
    page_bind_limit(&listing->page, read->rows);
    read_submit(read, next);
}

static void on_controls(read_t *read)
{
    arena_t *arena = read->call->arena;
    const listing_t *listing = read->state;
    ControlList *list = PROTO_NEW(arena, control_list);
    list->in_force = db_rows(listing->summary, arena, &control__descriptor);
    list->n_in_force = db_row_count(listing->summary);
    list->record = db_rows(read->rows, arena, &control__descriptor);
    list->n_record = page_count(&listing->page, read->rows);
    list->next_cursor = page_cursor(arena, PAGE_BY_ID, read->rows, list->n_record);
    call_succeed(read->call, list);
}

void read_controls(read_t *read)
{
    const listing_t *listing = begin_listing(read, &READ_IN_FORCE, &READ_RECORD);
    if (listing) {
        submit_listing(read, listing, on_controls);
    }
}

static void on_drain(read_t *read)
{
    arena_t *arena = read->call->arena;
    const listing_t *listing = read->state;
    const DrainStatusRequest *request = read->call->request;
    const Problem *problem =
        check_one_match(arena, "id", "launcher", request->id, db_row_count(listing->summary));
    if (problem) {
        call_fail(read->call, problem);
        return;
    }
    DrainStatus *status = db_row(listing->summary, 0, arena, &drain_status__descriptor);
    status->disk_can_go = status->draining && !status->live_agents && !status->open_tasks;
    status->tasks = db_rows(read->rows, arena, &rooted_task__descriptor);
    status->n_tasks = page_count(&listing->page, read->rows);
    status->next_cursor = page_cursor(arena, PAGE_BY_ID, read->rows, status->n_tasks);
    call_succeed(read->call, status);
}

void read_drain(read_t *read)
{
    const DrainStatusRequest *request = read->call->request;
    const listing_t *listing = begin_listing(read, &READ_DRAIN, &READ_ROOTED_TASKS);
    if (!listing) {
        return;
    }
    db_bind_id(listing->summary, request->id);
    db_bind_text(listing->summary, request->id);
    db_bind_id(read->rows, request->id);
    db_bind_text(read->rows, request->id);
    submit_listing(read, listing, on_drain);
}
