/* Lists of tasks. */
#include "common/api/task_view.h"
#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/gateway/monitoring/census.h"
#include "services/gateway/reads/page.h"
#include "services/gateway/reads/reads.h"
#include "services/gateway/reads/task_fetch.h"
#include "services/gateway/reads/task_sources.h"

#include <string.h>
#include <strings.h>

enum {
    DEFAULT_LIMIT = 100
};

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

typedef struct {
    page_t page;
    const char **step_ids;
    size_t step_count;
    TaskList *list;
} listing_t;

static db_query_t *add_filtered(read_t *read, const db_statement_t *statement)
{
    const listing_t *listing = read->state;
    const call_t *call = read->call;
    const ListTasksRequest *request = call->request;
    db_query_t *query = read_add(read, statement);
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

static void on_tasks(read_t *read)
{
    TaskList *list = ((listing_t *)read->state)->list;
    const ListTasksRequest *request = read->call->request;
    arena_t *arena = read->call->arena;
    TaskAggregate **tasks = task_fetch_take(read->tasks, arena);
    int64_t counted = read->rows ? db_integer(read->rows, 0, 0) : (int64_t)list->n_tasks;
    list->total_is_lower_bound = counted < 0;
    list->total = counted < 0 ? (int64_t)list->n_tasks : counted;
    list->tasks = ARENA_ARRAY(arena, Task *, list->n_tasks);
    for (size_t i = 0; i < list->n_tasks; i++) {
        list->tasks[i] = task_view(arena, tasks[i]); /* the snapshot that listed it still has it */
        if (request->brief) {
            list->tasks[i]->description = "";
        }
    }
    call_succeed(read->call, list);
}

static void end_page(TaskList *list, arena_t *arena, const page_t *page, const db_query_t *rows)
{
    size_t count = page_count_by_size(page, rows, 1);
    while (list->n_tasks < count && !db_integer(rows, list->n_tasks, 2)) {
        list->n_tasks++;
    }
    bool scan_ended = list->n_tasks < count;
    list->next_cursor = scan_ended ? db_text(rows, list->n_tasks, 0, arena)
                                   : page_cursor(arena, PAGE_BY_ID, rows, count);
}

static void on_ids(read_t *read)
{
    listing_t *listing = read->state;
    arena_t *arena = read->call->arena;
    TaskList *list = listing->list = PROTO_NEW(arena, task_list);
    end_page(list, arena, &listing->page, read->rows);
    const char **ids = ARENA_ARRAY(arena, const char *, list->n_tasks);
    for (size_t i = 0; i < list->n_tasks; i++) {
        ids[i] = db_text(read->rows, i, 0, arena);
    }
    bool only_page = text_empty(listing->page.after_id) && text_empty(list->next_cursor);
    read->rows = only_page ? NULL : add_filtered(read, task_sources_total(read->call->request));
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
    read_add(read, &DB_BEGIN_SNAPSHOT);
    read->rows = add_filtered(read, task_sources_page(read->call->request));
    db_bind_id(read->rows, text_or(listing->page.after_id, ID_AFTER_ALL));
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
