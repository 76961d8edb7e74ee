#include "services/workflow-engine/rules/archive.h"

#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/failures.h"
#include "services/workflow-engine/rules/gate.h"
#include "services/workflow-engine/rules/orders.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/steps.h"

static void rearrange_checkouts(decision_t *decision)
{
    decision->record->arrangement_owed = !text_empty(decision->record->launcher_id);
    order_arrangement(decision);
}

bool task_is_shelved(const TaskRecord *record)
{
    return record->archived_at || record->checkouts_released;
}

void task_release_checkouts(decision_t *decision)
{
    history_add(decision, EVENT__KIND__CHECKOUTS_RELEASED)->cause = EVENT__CAUSE__TIMER;
    decision->record->checkouts_released = true;
    rearrange_checkouts(decision);
}

void task_archive(decision_t *decision, Event__Cause cause)
{
    TaskRecord *record = decision->record;
    if (record->archived_at) {
        return;
    }
    history_add(decision, EVENT__KIND__ARCHIVED)->cause = cause;
    record->archived_at = decision->moment->now_us;
    record->admitted = false;
    record->auto_start_deferred = false;
    gate_forget(decision);
    failures_restate(decision);
    prompts_set_held(decision, NULL, true);
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        execution_stop(decision, decision->task->sessions[i]);
    }
    rearrange_checkouts(decision);
}

void task_unarchive(decision_t *decision)
{
    if (!decision->record->archived_at) {
        return;
    }
    history_add(decision, EVENT__KIND__UNARCHIVED);
    decision->record->archived_at = 0;
    decision->record->checkouts_released = false;
    decision->record->entered_step_at = decision->moment->now_us;
    failures_restate(decision);
    step_seek_slot(decision);
    rearrange_checkouts(decision);
}

void task_delete(decision_t *decision)
{
    history_add(decision, EVENT__KIND__DELETED);
    decision->record->deleted_at = decision->moment->now_us;
    decision->record->external_id = "";
    if (decision->record->archived_at && task_is_discarded(decision)) {
        rearrange_checkouts(decision);
    }
    task_archive(decision, EVENT__CAUSE__REQUEST);
}
