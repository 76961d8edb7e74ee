#include "services/workflow-engine/rules/settle.h"

#include "common/api/task_view.h"
#include "common/base/clock.h"
#include "common/failure/failure.h"
#include "services/workflow-engine/rules/archive.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/failures.h"
#include "services/workflow-engine/rules/gate.h"
#include "services/workflow-engine/rules/orders.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/steps.h"
#include "services/workflow-engine/rules/stranding.h"

#include <sys/param.h>

#define REPEAT_ORDERS_US (2 * MICROSECONDS_PER_SECOND)
#define REPEAT_ARRANGEMENT_US (15 * MICROSECONDS_PER_SECOND)
#define HOUR_US (3600 * MICROSECONDS_PER_SECOND)

typedef struct {
    Task__State state;
    Task__WaitingFor waiting_for;
} standing_t;

static bool any_session_is(const TaskAggregate *task, Session__State state)
{
    for (size_t i = 0; i < task->n_sessions; i++) {
        if (session_state(task, task->sessions[i]) == state) {
            return true;
        }
    }
    return false;
}

static bool awaits_permission(const TaskAggregate *task)
{
    for (size_t i = 0; i < task->n_sessions; i++) {
        if (session_awaits_permission(task->sessions[i])) {
            return true;
        }
    }
    return false;
}

static standing_t standing_of(const decision_t *decision, bool needs_slot)
{
    const TaskAggregate *task = decision->task;
    const TaskRecord *record = decision->record;
    if (awaits_permission(task)) {
        return (standing_t){TASK__STATE__WAITING, TASK__WAITING_FOR__PERMISSION};
    }
    if (!record->admitted && !record->archived_at) {
        return (standing_t){TASK__STATE__QUEUED, TASK__WAITING_FOR__WIP_SLOT};
    }
    if (any_session_is(task, SESSION__STATE__RUNNING)) {
        return (standing_t){.state = TASK__STATE__RUNNING};
    }
    if (needs_slot && !any_session_is(task, SESSION__STATE__STARTING)) {
        return (standing_t){TASK__STATE__QUEUED, record->obstacle};
    }
    if (record->check == TASK_RECORD__CHECK__AUTO_START) {
        return (standing_t){TASK__STATE__STARTING, TASK__WAITING_FOR__PULL_REQUEST_CHECK};
    }
    if (prompts_waiting(decision, NULL, false)) {
        return (standing_t){.state = TASK__STATE__STARTING};
    }
    if (record->completed_at) {
        return (standing_t){.state = TASK__STATE__COMPLETED};
    }
    if (failure_of_task(task->failures, task->n_failures) ||
        failure_of_session(task->failures, task->n_failures, record->primary_session_id)) {
        return (standing_t){.state = TASK__STATE__FAILED};
    }
    if (task->n_sessions || task->n_prompts) {
        return (standing_t){TASK__STATE__WAITING, TASK__WAITING_FOR__INPUT};
    }
    return (standing_t){.state = TASK__STATE__CREATED};
}

/* No agent works on it, and none is about to. */
static bool is_at_rest(const TaskRecord *record)
{
    return record->state == TASK__STATE__CREATED || record->state == TASK__STATE__COMPLETED ||
           record->state == TASK__STATE__FAILED || record->waiting_for == TASK__WAITING_FOR__INPUT;
}

/* 0 for never. */
static int64_t auto_archive_time_us(const decision_t *decision)
{
    const TaskRecord *record = decision->record;
    int32_t hours = current_step(decision)->auto_archive_after_hours;
    bool applies = hours && !record->archived_at && is_at_rest(record);
    return applies ? record->entered_step_at + hours * HOUR_US : 0;
}

/* A launcher that is gone may stay away for good, so its tasks ask ever more rarely. */
static int64_t arrangement_delay_us(const decision_t *decision)
{
    int64_t waited_us = decision->moment->now_us - decision->record->updated_at;
    bool backs_off = !task_launcher(decision) && decision->input->kind == INPUT_WAKE;
    return backs_off ? MIN(MAX(waited_us / 2, REPEAT_ARRANGEMENT_US), 24 * HOUR_US)
                     : REPEAT_ARRANGEMENT_US;
}

/* 0 is never. */
static int64_t earlier_of(int64_t one_us, int64_t other_us)
{
    return one_us && other_us ? MIN(one_us, other_us) : MAX(one_us, other_us);
}

static void schedule_wake(decision_t *decision)
{
    TaskRecord *record = decision->record;
    int64_t wake_at =
        record->stranded_at ? stranding_deadline_us(decision) : auto_archive_time_us(decision);
    bool unconfirmed = orders_unconfirmed(decision) || record->check || decision->awaits_several;
    if (unconfirmed || record->arrangement_owed) {
        int64_t repeat_at = decision->moment->now_us +
                            (unconfirmed ? REPEAT_ORDERS_US : arrangement_delay_us(decision));
        /* An earlier time stands, which also spares the row's index entries. */
        wake_at = earlier_of(wake_at, earlier_of(repeat_at, record->wake_at));
    }
    record->wake_at = wake_at;
}

void task_settle(decision_t *decision)
{
    TaskRecord *record = decision->record;
    if (!record->admitted && !current_step(decision)->wip_limit) {
        step_offer_slot(decision, record->workflow_step_id);
    }
    step_run_on_enter(decision);
    prompts_route(decision);
    bool needs_slot = stranding_review(decision, executions_advance(decision));
    failures_end_abandoned_retries(decision);

    standing_t standing = standing_of(decision, needs_slot);
    record->state = standing.state;
    record->waiting_for = standing.waiting_for;
    bool in_line = needs_slot || (!record->admitted && !record->archived_at);
    if (!in_line || !record->queued_at) {
        record->queued_at = in_line ? decision->moment->now_us : 0;
    }
    const Step *step = current_step(decision);
    record->workflow_step_name = step->name;
    record->has_error = decision->task->n_failures && !record->deleted_at;
    record->pullable = record->admitted && is_at_rest(record) && !record->has_error &&
                       step_feeds_another(decision->workflow, step);
    schedule_wake(decision);
    decision->outcome->purge =
        record->deleted_at && !record->arrangement_owed && !task_live_executions(decision->task);
}

void task_wake(decision_t *decision)
{
    TaskRecord *record = decision->record;
    if (!record->wake_at || record->wake_at > decision->moment->now_us) {
        return;
    }
    record->wake_at = 0;
    orders_repeat(decision);
    gate_ask_again(decision);
    int64_t archive_at = auto_archive_time_us(decision);
    if (archive_at && archive_at <= decision->moment->now_us) {
        task_archive(decision, EVENT__CAUSE__TIMER);
    }
}
