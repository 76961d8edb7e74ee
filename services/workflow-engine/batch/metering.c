/* What a committed batch adds to the metrics. */
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/metrics.h"
#include "common/service/queue_meter.h"
#include "services/workflow-engine/batch/batch.h"

/* A rate cannot show the event that brings a series into being, so these exist from the start. */
void batch_declare_metrics(void)
{
    arena_t *arena = arena_new();
    const ProtobufCEnumDescriptor *causes = &failure_facts__cause__descriptor;
    for (unsigned i = 1; i < causes->n_values; i++) {
        metric_add(METRIC_FAILURES, LABELS(proto_enum_name(arena, causes, causes->values[i].value)),
                   0);
    }
    const ProtobufCEnumDescriptor *phases = &launch_phase__kind__descriptor;
    for (unsigned i = 1; i < phases->n_values; i++) {
        metric_add(METRIC_LAUNCH_PHASE_SECONDS,
                   LABELS(proto_enum_name(arena, phases, phases->values[i].value)), 0);
    }
    metric_add(METRIC_STALE_STAMPS, LABELS("execution"), 0);
    metric_add(METRIC_STALE_STAMPS, LABELS("error"), 0);
    arena_destroy(&arena);
}

static void measure_outcome(const outcome_t *outcome)
{
    if (outcome->stale) {
        metric_count(METRIC_STALE_STAMPS, LABELS("execution"));
    }
    if (outcome->problem && text_equal(outcome->problem->code, "stale_error_stamp")) {
        metric_count(METRIC_STALE_STAMPS, LABELS("error"));
    }
    for (size_t i = 0; i < outcome->n_events; i++) {
        if (outcome->events[i]->kind == EVENT__KIND__FAILED) {
            metric_count(METRIC_FAILURES, LABELS(outcome->events[i]->detail));
        }
    }
    queue_count_entered(QUEUE_PROJECTION_BACKLOG, outcome->n_failure_states);
}

/* QUEUE_COUNT for a task that is in none. */
static queue_kind_t queue_of(arena_t *arena, const TaskRecord *task)
{
    if (!task->waiting_for || task->waiting_for == TASK__WAITING_FOR__INPUT) {
        return QUEUE_COUNT;
    }
    return queue_named(proto_enum_name(arena, &task__waiting_for__descriptor, task->waiting_for));
}

static void measure_waits(const batch_t *batch, const subject_t *subject)
{
    static const TaskRecord NOTHING = TASK_RECORD__INIT;
    const TaskRecord *before = subject->stored ? subject->stored->record : &NOTHING;
    const TaskRecord *after = subject->current->record;
    if (before->waiting_for != after->waiting_for) {
        queue_kind_t left = queue_of(batch->arena, before);
        queue_kind_t entered = queue_of(batch->arena, after);
        if (left != QUEUE_COUNT) {
            queue_count_left(left, 1);
        }
        if (entered != QUEUE_COUNT) {
            queue_count_entered(entered, 1);
        }
    }
    /* Nobody sees a timer ring until it is served. */
    if (before->wake_at && before->wake_at <= batch->moment.now_us &&
        before->wake_at != after->wake_at) {
        queue_count_entered(QUEUE_DUE_WAKES, 1);
        queue_count_left(QUEUE_DUE_WAKES, 1);
    }
}

void batch_measure(const batch_t *batch)
{
    metric_observe(METRIC_BATCH_INPUTS, NO_LABELS, (double)batch->item_count);
    metric_observe(METRIC_COMMIT_SECONDS, NO_LABELS, clock_seconds_since(batch->written_us));
    for (size_t i = 0; i < batch->item_count; i++) {
        if (batch->items[i]->outcome) {
            measure_outcome(batch->items[i]->outcome);
        }
    }
    for (size_t i = 0; i < batch->subject_count; i++) {
        if (batch->subjects[i]->changed) {
            measure_waits(batch, batch->subjects[i]);
        }
    }
}
