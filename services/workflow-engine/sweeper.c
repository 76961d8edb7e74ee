#include "services/workflow-engine/sweeper.h"

#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "services/workflow-engine/batch/batcher.h"
#include "services/workflow-engine/line/reclaiming.h"
#include "services/workflow-engine/line/survey.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/store/launcher_store.h"
#include "services/workflow-engine/store/restore_store.h"
#include "services/workflow-engine/store/step_store.h"
#include "services/workflow-engine/store/task_finder.h"

#include <signal.h>
#include <stdlib.h>

enum {
    SWEEP_PERIOD_MS = 250,
    BACKLOG_PERIOD_MS = 20,
    DUE_PER_SWEEP = 256,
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
    const survey_t *survey;
    const db_query_t *admissible;
};

static void end_sweep(sweeper_t *sweeper)
{
    sweeper->sweeping = false;
    batcher_serve_line(sweeper->engine->batcher);
    alarm_after(sweeper->alarm, sweeper->hurried ? BACKLOG_PERIOD_MS : SWEEP_PERIOD_MS);
}

static void on_followed_up(void *context, db_outcome_t outcome)
{
    sweeper_t *sweeper = context;
    if (outcome == DB_OK && survey_finish(sweeper->survey)) {
        sweeper->hurried = true;
    }
    end_sweep(sweeper);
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
    if (outcome != DB_OK) {
        sweeper->sweeping = false;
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
    batcher_add_chores(engine->batcher, INPUT_WAKE, sweeper->due);
    batcher_add_chores(engine->batcher, INPUT_ADMISSION, sweeper->admissible);
    sweeper->hurried |= db_row_count(sweeper->due) >= DUE_PER_SWEEP;
    reclaim_draining(engine);

    db_batch_t *follow_up = NULL;
    sweeper->survey = survey_review(sweeper->survey, &follow_up);
    if (sweeper->survey) {
        db_submit(engine->db, &follow_up, on_followed_up, sweeper);
    } else {
        end_sweep(sweeper);
    }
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
    sweeper->survey = survey_begin(engine, batch);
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
