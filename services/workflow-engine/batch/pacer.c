#include "services/workflow-engine/batch/pacer.h"

#include "common/base/clock.h"
#include "services/workflow-engine/roster.h"

#include <sys/param.h>

enum {
    CROWDED_BATCH_TASKS = 3,
    CROWDED_INTERVAL_US = 2000,
    /* Engines split a storm, so each waits longer to keep its batches as large. */
    MAX_CROWDED_INTERVAL_US = 8000,
    INTERVAL_PER_TASK_US = 250,
    LONGEST_INTERVAL_US = 40000,
    INTERVALS_PER_START = 3,
    /* One part of the slots waits for the next commit, one for this one, and one works. */
    PARTS_OF_SLOTS = 3,
    SCARCE_SLOTS_PERCENT = 75,
};

pacer_t pacer_new(const engine_t *engine, alarm_fn *resume, void *context)
{
    return (pacer_t){.engine = engine, .rest = alarm_new(engine->service->loop, resume, context)};
}

void pacer_free(pacer_t *pacer)
{
    alarm_destroy(&pacer->rest);
}

bool pacer_is_resting(const pacer_t *pacer)
{
    return alarm_is_set(pacer->rest);
}

void pacer_note_start(pacer_t *pacer, bool is_full)
{
    pacer->batch_was_full = is_full;
    pacer->began_us = clock_monotonic_us();
    pacer->held_slots = 0;
}

static void count_slots(pacer_t *pacer)
{
    size_t count = 0;
    LauncherRecord *const *launchers = roster_launchers(pacer->engine->roster, &count);
    pacer->slots = 0;
    pacer->used_slots = 0;
    for (size_t i = 0; i < count; i++) {
        pacer->slots += launchers[i]->slots;
        pacer->used_slots += launchers[i]->used_slots;
    }
}

/* At the end of a burst, few slots are in use but all of those wait. */
static bool launchers_would_run_dry(const pacer_t *pacer)
{
    int64_t held = pacer->held_slots * MAX(pacer->engine->engine_count, 1);
    return held && (held * PARTS_OF_SLOTS >= pacer->slots || held >= pacer->used_slots);
}

/* Waiting delays no launch once the launchers have fallen behind. Agents then take longer to start,
 * but that shows only later. Slots run short at once, and a launch without one costs a commit. */
static int64_t affordable_interval_us(const pacer_t *pacer)
{
    if (pacer->used_slots * 100 >= pacer->slots * SCARCE_SLOTS_PERCENT) {
        return LONGEST_INTERVAL_US;
    }
    return MIN(pacer->start_time_us / INTERVALS_PER_START, LONGEST_INTERVAL_US);
}

/* Tasks that only gained output do not count: someone may be watching them. */
static int64_t count_advanced_tasks(const batch_t *batch)
{
    int64_t count = 0;
    for (size_t i = 0; i < batch->subject_count; i++) {
        const subject_t *subject = batch->subjects[i];
        count += subject->changed && (!subject->stored || subject->stored->record->revision !=
                                                              subject->current->record->revision);
    }
    return count;
}

static void note_start_times(pacer_t *pacer, const batch_t *batch)
{
    int64_t total_us = 0;
    int64_t count = 0;
    for (size_t i = 0; i < batch->item_count; i++) {
        const outcome_t *outcome = batch->items[i]->outcome;
        for (size_t j = 0; outcome && j < outcome->n_phases; j++) {
            if (outcome->phases[j]->phase == LAUNCH_PHASE__KIND__AGENT_START) {
                total_us += outcome->phases[j]->duration_us;
                count++;
            }
        }
    }
    if (count) {
        pacer->start_time_us = total_us / count;
    }
}

/* Counts from the start of the latest batch. */
static void rest_for(pacer_t *pacer, int64_t interval_us)
{
    int64_t least_us =
        MIN(CROWDED_INTERVAL_US * (int64_t)pacer->engine->engine_count, MAX_CROWDED_INTERVAL_US);
    int64_t rest_ms = (pacer->began_us + MAX(interval_us, least_us) - clock_monotonic_us()) / 1000;
    if (rest_ms > 0) {
        alarm_after(pacer->rest, rest_ms);
    } else {
        alarm_stop(pacer->rest);
    }
}

void pacer_note_commit(pacer_t *pacer, const batch_t *batch)
{
    note_start_times(pacer, batch);
    if (batch->subject_count < CROWDED_BATCH_TASKS || pacer->batch_was_full) {
        return;
    }
    count_slots(pacer);
    int64_t interval_us =
        MIN(affordable_interval_us(pacer), count_advanced_tasks(batch) * INTERVAL_PER_TASK_US);
    rest_for(pacer, launchers_would_run_dry(pacer) ? 0 : interval_us);
}

void pacer_note_report(pacer_t *pacer, const Report *report)
{
    if (report->kind_case == REPORT__KIND_READY || report->kind_case == REPORT__KIND_ENDED) {
        pacer->held_slots++;
        if (pacer_is_resting(pacer) && launchers_would_run_dry(pacer)) {
            rest_for(pacer, 0);
        }
    }
}
