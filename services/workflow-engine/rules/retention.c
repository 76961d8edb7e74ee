#include "services/workflow-engine/rules/retention.h"

#include "services/workflow-engine/rules/archive.h"

/* A retention of zero is for ever. */
static bool has_expired(const decision_t *decision, int64_t retention_us)
{
    return retention_us && decision->record->updated_at + retention_us <= decision->moment->now_us;
}

void retention_review(decision_t *decision)
{
    const TaskRecord *record = decision->record;
    if (record->archived_at) {
        if (!record->deleted_at && has_expired(decision, decision->moment->archive_retention_us)) {
            task_delete(decision);
        }
    } else if (record->state == TASK__STATE__COMPLETED && !record->checkouts_released &&
               !text_empty(record->launcher_id) && !task_live_executions(decision->task) &&
               has_expired(decision, decision->moment->checkout_retention_us)) {
        task_release_checkouts(decision);
    }
}
