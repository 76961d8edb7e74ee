#include "common/api/launch_view.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "services/gateway/reads/reads.h"
#include "services/gateway/reads/task_reads.h"

#define MARKS                                                                                      \
    "asked_at, cleared_at, assigned_at, prepared_at, granted_at, answered_at, finished_at, "       \
    "stop_reason"

static const db_statement_t READ_LAUNCHES = {
    .sql = "(SELECT session_id, " MARKS " FROM past_launches"
           "  WHERE task_id = $1 ORDER BY id DESC LIMIT 100)"
           " UNION ALL"
           " SELECT id, " MARKS " FROM sessions WHERE task_id = $1 AND asked_at IS NOT NULL"
           " ORDER BY cleared_at"};

static void on_launches(read_t *read)
{
    if (!task_reads_take(read)) {
        return;
    }
    arena_t *arena = read->call->arena;
    Timeline *timeline = PROTO_NEW(arena, timeline);
    int64_t now_us = clock_now_us();
    for (size_t row = 0; row < db_row_count(read->rows); row++) {
        const LaunchRecord *record = db_row(read->rows, row, arena, &launch_record__descriptor);
        PROTO_PUSH(arena, timeline, launches, launch_view(arena, record, now_us));
    }
    call_succeed(read->call, timeline);
}

void read_timeline(read_t *read)
{
    task_reads_begin(read);
    read->rows = read_add(read, &READ_LAUNCHES);
    db_bind_id(read->rows, proto_text(read->call->request, "task_id"));
    read_add(read, &DB_COMMIT);
    read_submit(read, on_launches);
}
