#include "services/workflow-engine/rules/stranding.h"

#include "services/workflow-engine/rules/failures.h"
#include "services/workflow-engine/rules/orders.h"
#include "services/workflow-engine/rules/placement.h"
#include "services/workflow-engine/rules/sessions.h"

int64_t stranding_deadline_us(const decision_t *decision)
{
    /* Time in which no engine listened says nothing about the launcher. */
    const moment_t *moment = decision->moment;
    int64_t since_us = decision->record->stranded_at;
    if (since_us && since_us < moment->watching_since_us) {
        since_us = moment->watching_since_us;
    }
    for (size_t i = 0; since_us && i < moment->departure_count; i++) {
        const departure_t *departure = &moment->departures[i];
        if (text_equal(departure->launcher_id, decision->record->launcher_id) &&
            since_us < departure->left_us) {
            since_us = departure->left_us;
        }
    }
    return since_us ? since_us + moment->lease_us : 0;
}

bool stranding_review(decision_t *decision, bool needs_slot)
{
    TaskRecord *record = decision->record;
    /* Launchers are often stopped on purpose during a pause. */
    if (!needs_slot || record->obstacle == TASK__WAITING_FOR__PAUSED ||
        text_empty(record->launcher_id) || task_launcher(decision)) {
        record->stranded_at = 0;
        return needs_slot;
    }
    if (!record->stranded_at || record->stranded_at > decision->moment->now_us) {
        record->stranded_at = decision->moment->now_us;
    }
    if (decision->moment->now_us < stranding_deadline_us(decision)) {
        return true;
    }
    record->stranded_at = 0;
    placement_note_wait(decision, NULL);
    failure_raise_cause(decision, NULL, FAILURE_FACTS__CAUSE__LAUNCHER_GONE, "");
    return false;
}

void stranding_start_afresh(decision_t *decision)
{
    decision->record->checkout_generation++;
    decision->record->launcher_id = "";
    decision->record->arrangement_owed = false;
    for (size_t i = 0; i < decision->task->n_repositories; i++) {
        decision->task->repositories[i]->branch = "";
        decision->task->repositories[i]->start_commit = "";
    }
    /* A conversation about files that are not there would mislead its agent. */
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        SessionRecord *session = decision->task->sessions[i];
        session->conversation = "";
        /* A terminal program may be no agent, and gets only what was meant for it. */
        session->lost_description |= session->saw_description && !session->terminal;
        session_lose_conversation(session);
    }
    transcript_add(decision, decision->record->primary_session_id, MESSAGE__KIND__NOTICE,
                   "The task starts afresh, with new checkouts and a new conversation. "
                   "Its earlier work stays on the launcher that made it.");
}
