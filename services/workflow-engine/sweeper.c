#include "services/workflow-engine/sweeper.h"

#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "services/workflow-engine/batch/batcher.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/store/launcher_store.h"
#include "services/workflow-engine/store/restore_store.h"
#include "services/workflow-engine/store/step_store.h"
#include "services/workflow-engine/store/task_finder.h"
#include "services/workflow-engine/waiting_line.h"

#include <signal.h>
#include <stdlib.h>

enum {
    SWEEP_PERIOD_MS = 250,
    BACKLOG_PERIOD_MS = 20,
    DUE_PER_SWEEP = 256,
    WAITING_PER_SWEEP = 1024,
    WAITING_GLANCE = 16,
};

struct sweeper {
    engine_t *engine;
    alarm_t *alarm;
    bool sweeping;
    bool hurried;
    arena_t *arena;
    char history[ID_TEXT_SIZE];
    const db_query_t *restore;
    const db_query_t *launchers;
    const db_query_t *due;
    const db_query_t *waiting;
    const db_query_t *admissible;
};

/* Another engine's tasks are left to it, unless it is falling behind: two would only collide. */
static void adopt_waiting(sweeper_t *sweeper)
{
    waiting_line_t *line = sweeper->engine->line;
    size_t count = db_row_count(sweeper->waiting);
    TaskRecord **tasks = db_rows(sweeper->waiting, sweeper->arena, &task_record__descriptor);
    size_t adopted = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t head_us = waiting_line_head_time(line, tasks[i]->launcher_id);
        if (tasks[i]->queued_at + MICROSECONDS_PER_SECOND < (head_us ? head_us : clock_now_us())) {
            tasks[adopted++] = tasks[i];
        }
    }
    for (size_t i = 0; i < adopted; i++) {
        waiting_line_add(line, tasks[i]);
    }
}

/* Versions that this engine has cached would be given out again, to other contents. */
static bool history_was_rewritten(sweeper_t *sweeper)
{
    restore_store_log(sweeper->restore);
    const char *history = restore_store_history(sweeper->restore, sweeper->arena);
    if (text_empty(sweeper->history)) {
        snprintf(sweeper->history, sizeof sweeper->history, "%s", history);
    }
    return !text_equal(sweeper->history, history);
}

static void on_swept(void *context, db_outcome_t outcome)
{
    sweeper_t *sweeper = context;
    engine_t *engine = sweeper->engine;
    sweeper->sweeping = false;
    if (outcome != DB_OK) {
        roster_restart_watch(engine->roster);
        alarm_after(sweeper->alarm, SWEEP_PERIOD_MS);
        return;
    }
    if (history_was_rewritten(sweeper)) {
        log_warning("stopping, to start again on the restored database");
        raise(SIGTERM);
        return;
    }
    roster_update(engine->roster, sweeper->launchers);
    for (size_t row = 0; row < db_row_count(sweeper->due); row++) {
        batcher_add_wake(engine->batcher, db_text(sweeper->due, row, 0, sweeper->arena));
    }
    batcher_add_admissions(engine->batcher, sweeper->admissible);
    adopt_waiting(sweeper);
    batcher_serve_line(engine->batcher);
    bool more = sweeper->hurried || db_row_count(sweeper->due) >= DUE_PER_SWEEP;
    alarm_after(sweeper->alarm, more ? BACKLOG_PERIOD_MS : SWEEP_PERIOD_MS);
}

static void sweep(void *context)
{
    sweeper_t *sweeper = context;
    engine_t *engine = sweeper->engine;
    db_batch_t *batch = db_batch_new();
    sweeper->sweeping = true;
    sweeper->hurried = false;
    sweeper->arena = db_batch_arena(batch);
    sweeper->restore = restore_store_notice(batch, "");
    roster_expire(engine->roster, batch);
    sweeper->launchers = launcher_store_read(batch);
    sweeper->due = task_find_due(batch, clock_now_us(), DUE_PER_SWEEP);
    bool has_line = waiting_line_length(engine->line, "") > 0;
    sweeper->waiting = task_find_waiting(batch, has_line ? WAITING_GLANCE : WAITING_PER_SWEEP);
    sweeper->admissible = step_store_find_admissible(batch, NULL, 0);
    db_submit(engine->db, &batch, on_swept, sweeper);
}

sweeper_t *sweeper_new(engine_t *engine)
{
    sweeper_t *sweeper = memory_new(sizeof *sweeper);
    sweeper->engine = engine;
    sweeper->alarm = alarm_new(engine->service->loop, sweep, sweeper);
    sweeper_hurry(sweeper);
    return sweeper;
}

void sweeper_destroy(sweeper_t **sweeper)
{
    if (*sweeper) {
        alarm_destroy(&(*sweeper)->alarm);
        free(*sweeper);
        *sweeper = NULL;
    }
}

void sweeper_hurry(sweeper_t *sweeper)
{
    sweeper->hurried = true;
    if (!sweeper->sweeping) {
        alarm_after(sweeper->alarm, 0);
    }
}
