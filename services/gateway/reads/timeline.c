#include "common/api/launch_view.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "services/gateway/reads/reads.h"
#include "services/gateway/reads/task_reads.h"

#include <stdlib.h>

static const db_statement_t READ_PAST_LAUNCHES = {
    .sql = "SELECT * FROM past_launches WHERE task_id = $1 ORDER BY id DESC LIMIT 100"};

static int by_clearance(const void *left, const void *right)
{
    int64_t one = (*(LaunchRecord *const *)left)->cleared_at;
    int64_t other = (*(LaunchRecord *const *)right)->cleared_at;
    return (one > other) - (one < other);
}

static void on_launches(read_t *read)
{
    const TaskAggregate *task = task_reads_take(read);
    if (!task) {
        return;
    }
    arena_t *arena = read->call->arena;
    size_t count = db_row_count(read->rows);
    LaunchRecord **records = db_rows(read->rows, arena, &launch_record__descriptor);
    for (size_t i = 0; i < task->n_sessions; i++) {
        launch_add_latest(arena, &records, &count, task->sessions[i]);
    }
    qsort((void *)records, count, sizeof(LaunchRecord *), by_clearance);

    Timeline *timeline = PROTO_NEW(arena, timeline);
    int64_t now_us = clock_now_us();
    for (size_t i = 0; i < count; i++) {
        PROTO_PUSH(arena, timeline, launches, launch_view(arena, records[i], now_us));
    }
    call_succeed(read->call, timeline);
}

void read_timeline(read_t *read)
{
    task_reads_begin(read);
    read->rows = read_add(read, &READ_PAST_LAUNCHES);
    db_bind_id(read->rows, proto_text(read->call->request, "task_id"));
    read_add(read, &DB_COMMIT);
    read_submit(read, on_launches);
}
