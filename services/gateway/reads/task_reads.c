#include "services/gateway/reads/task_reads.h"

#include "common/api/task_view.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "services/gateway/reads/page.h"
#include "services/gateway/reads/reads.h"
#include "services/gateway/reads/task_fetch.h"

static const db_statement_t READ_HISTORY = {
    .sql = "SELECT seq, task_id, created_at, message_id, kind, cause, actor, from_step_name,"
           "       to_step_name, detail"
           "  FROM history WHERE task_id = $1 AND seq > $2 ORDER BY seq LIMIT $3",
};

static const db_statement_t READ_PLAN = {
    .sql = "SELECT * FROM task_plans WHERE task_id = $1",
};

void task_reads_begin(read_t *read)
{
    const char *task_id = proto_text(read->call->request, "task_id");
    read_add(read, &DB_BEGIN_SNAPSHOT);
    read->tasks = task_fetch_add(read_batch(read), &task_id, 1);
}

TaskAggregate *task_reads_take(read_t *read)
{
    call_t *call = read->call;
    TaskAggregate *task = task_fetch_take(read->tasks, call->arena)[0];
    if (task && call_reaches(call, task->record->workspace_id)) {
        return task;
    }
    call_fail(call, problem_not_found(call->arena, "task_id", "task",
                                      proto_text(call->request, "task_id")));
    return NULL;
}

static void on_task(read_t *read)
{
    const TaskAggregate *task = task_reads_take(read);
    if (task) {
        call_succeed(read->call, task_view(read->call->arena, task));
    }
}

void read_task(read_t *read)
{
    task_reads_begin(read);
    read_add(read, &DB_COMMIT);
    read_submit(read, on_task);
}

static void on_history(read_t *read)
{
    if (!task_reads_take(read)) {
        return;
    }
    arena_t *arena = read->call->arena;
    History *history = PROTO_NEW(arena, history);
    history->events = db_rows(read->rows, arena, &event__descriptor);
    history->n_events = page_count(read->state, read->rows);
    history->next_cursor = page_cursor(arena, PAGE_BY_SEQ, read->rows, history->n_events);
    call_succeed(read->call, history);
}

void read_history(read_t *read)
{
    page_t *page = read->state = ARENA_NEW(read->call->arena, page_t);
    if (!page_read(read->call, PAGE_BY_SEQ, PAGE_MAX_ITEMS, page)) {
        return;
    }
    task_reads_begin(read);
    read->rows = read_add(read, &READ_HISTORY);
    db_bind_id(read->rows, proto_text(read->call->request, "task_id"));
    db_bind_integer(read->rows, page->after_seq);
    page_bind_limit(page, read->rows);
    read_add(read, &DB_COMMIT);
    read_submit(read, on_history);
}

static void on_plan(read_t *read)
{
    call_t *call = read->call;
    if (!task_reads_take(read)) {
        return;
    }
    if (db_row_count(read->rows) == 0) {
        Problem *problem = problem_new(call->arena, 404, "no_plan", "the task has no plan yet");
        call_fail(call, problem_with_hint(problem, "create_task_plan writes the first one."));
        return;
    }
    call_succeed(call, db_row(read->rows, 0, call->arena, &task_plan__descriptor));
}

void read_plan(read_t *read)
{
    task_reads_begin(read);
    read->rows = read_add(read, &READ_PLAN);
    db_bind_id(read->rows, proto_text(read->call->request, "task_id"));
    read_add(read, &DB_COMMIT);
    read_submit(read, on_plan);
}
