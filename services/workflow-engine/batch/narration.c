#include "services/workflow-engine/batch/narration.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/metrics.h"

#include <inttypes.h>

static void narrate_event(arena_t *arena, const Stamp *stamp, const Event *event)
{
    const char *kind = proto_enum_name(arena, &event__kind__descriptor, event->kind);
    if (!text_empty(event->to_step_name)) {
        log_task(event->task_id, stamp, "%s: now in step \"%s\"", kind, event->to_step_name);
    } else if (!text_empty(event->actor)) {
        log_task(event->task_id, stamp, "%s by \"%s\"", kind, event->actor);
    } else {
        log_task(event->task_id, stamp, "%s", kind);
    }
}

static void narrate_failure(const Stamp *stamp, const Failure *failure)
{
    const char *state = "raised";
    if (failure->resolved) {
        state = "resolved";
    } else if (failure->recovering) {
        state = "recovering";
    }
    log_write(LOG_LEVEL_INFO, (log_subject_t){failure->task_id, stamp, failure->stamp},
              "failure %s: %s", state, failure->cause);
}

static void narrate_order(const TaskRecord *record, const Order *order)
{
    if (order->kind_case == ORDER__KIND_START) {
        log_task(order->task_id, order->stamp, "sent to launcher %s", record->launcher_id);
    } else if (order->kind_case == ORDER__KIND_GRANT) {
        log_task(order->task_id, order->stamp, "granted prompt %" PRId64,
                 order->stamp->prompt_generation);
    } else if (order->kind_case == ORDER__KIND_STOP) {
        log_task(order->task_id, order->stamp, "asked the agent to stop");
    }
}

static void observe_phases(arena_t *arena, const outcome_t *outcome)
{
    for (size_t i = 0; i < outcome->n_phases; i++) {
        const LaunchPhase *phase = outcome->phases[i];
        const char *name = proto_enum_name(arena, &launch_phase__kind__descriptor, phase->phase);
        metric_observe(METRIC_LAUNCH_PHASE_SECONDS, LABELS(name),
                       (double)phase->duration_us / MICROSECONDS_PER_SECOND);
    }
}

void narrate(arena_t *arena, const char *task_id, const input_t *input, const outcome_t *outcome)
{
    observe_phases(arena, outcome);
    if (!log_shows(LOG_LEVEL_INFO)) {
        return;
    }
    const Stamp *stamp = input->report ? input->report->stamp : NULL;
    if (outcome->stale) {
        log_write(LOG_LEVEL_DEBUG, (log_subject_t){.task_id = task_id, .stamp = stamp},
                  "ignored a stale report");
    }
    for (size_t i = 0; i < outcome->n_events; i++) {
        if (outcome->events[i]->kind != EVENT__KIND__FAILED) {
            narrate_event(arena, stamp, outcome->events[i]);
        }
    }
    for (size_t i = 0; i < outcome->n_failure_states; i++) {
        narrate_failure(stamp, outcome->failure_states[i]);
    }
    /* A wake repeats what was ordered before. */
    for (size_t i = 0; input->kind != INPUT_WAKE && i < outcome->n_orders; i++) {
        narrate_order(outcome->task->record, outcome->orders[i]);
    }
}
