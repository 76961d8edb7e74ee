#include "services/workflow-engine/rules/retention.h"

#include "common/base/clock.h"
#include "services/workflow-engine/rules/archive.h"
#include "services/workflow-engine/rules/orders.h"

#define PATIENCE_FOR_DELETED_US (MICROSECONDS_PER_SECOND * 3600 * 24 * 7)

/* A retention of zero is for ever. */
static bool has_expired(const decision_t *decision, int64_t retention_us)
{
    return retention_us && decision->record->updated_at + retention_us <= decision->moment->now_us;
}

void retention_review(decision_t *decision)
{
    TaskRecord *record = decision->record;
    if (record->deleted_at) {
        /* Its launcher may be gone for good. If not, all that is lost is the room on its disk. */
        if (!task_launcher(decision) &&
            record->deleted_at + PATIENCE_FOR_DELETED_US <= decision->moment->now_us) {
            record->arrangement_owed = false;
        }
    } else if (record->archived_at) {
        if (has_expired(decision, decision->moment->archive_retention_us)) {
            task_delete(decision);
        }
    } else if (record->state == TASK__STATE__COMPLETED && !record->checkouts_released &&
               !text_empty(record->launcher_id) && !task_live_executions(decision->task) &&
               has_expired(decision, decision->moment->checkout_retention_us)) {
        task_release_checkouts(decision);
    }
}
