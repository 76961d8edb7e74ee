/* When the next batch may start. A commit costs about as much as ten more inputs in it do, so in a
 * storm larger batches give the processor back to the launches. A quiet engine never waits. */
#pragma once

#include "common/service/alarm.h"
#include "services/workflow-engine/batch/batch.h"

typedef struct {
    const engine_t *engine;
    alarm_t *rest;
    int64_t began_us;
    bool batch_was_full;
    int64_t start_time_us; /* that agents have lately needed */
    int64_t held_slots;    /* by the reports that have come since the batch began */
    int64_t slots;         /* of all launchers, as the rest began */
    int64_t used_slots;
} pacer_t;

/* `resume` is called when a rest runs out. */
pacer_t pacer_new(const engine_t *engine, alarm_fn *resume, void *context);
void pacer_free(pacer_t *pacer);

bool pacer_is_resting(const pacer_t *pacer);
/* After a batch that had to leave inputs behind, waiting would not enlarge the next. */
void pacer_note_start(pacer_t *pacer, bool is_full);
void pacer_note_commit(pacer_t *pacer, const batch_t *batch);
/* It may end the rest, without a call of `resume`. */
void pacer_note_report(pacer_t *pacer, const Report *report);
