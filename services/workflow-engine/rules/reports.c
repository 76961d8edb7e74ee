#include "services/workflow-engine/rules/reports.h"

#include "common/base/id.h"
#include "services/workflow-engine/rules/archive.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/orders.h"
#include "services/workflow-engine/rules/permissions.h"
#include "services/workflow-engine/rules/timeline.h"
#include "services/workflow-engine/rules/turns.h"

static void acknowledge(decision_t *decision, const Report *report, int64_t number)
{
    Acknowledgement *acknowledgement = PROTO_NEW(decision->arena, acknowledgement);
    acknowledgement->stamp = report->stamp;
    acknowledgement->number = number;
    decision->outcome->acknowledgement = acknowledgement;
}

void report_dismiss(decision_t *decision, const Report *report)
{
    decision->outcome->stale = true;
    if (report->number) {
        acknowledge(decision, report, report->number);
    }
}

static void on_prepared(decision_t *decision, const Report__Prepared *prepared)
{
    for (size_t i = 0; i < prepared->n_rows; i++) {
        const TaskRepository *made = prepared->rows[i];
        TaskRepository *row = task_row(decision->task, made->id);
        bool proposed = row && text_equal(row->id, decision->record->proposed_row_id);
        /* Without a checkout, only a base that a person chose is kept: a default is asked again. */
        if (!row || (!proposed && text_empty(made->branch))) {
            continue;
        }
        row->base_branch = text_or(made->base_branch, row->base_branch);
        row->branch = text_or(made->branch, row->branch);
        row->start_commit = text_or(made->start_commit, row->start_commit);
        if (proposed) {
            decision->record->proposed_row_id = "";
            decision->record->proposed_base = "";
        }
    }
}

static void on_output(decision_t *decision, SessionRecord *session, const Report__Output *output)
{
    for (size_t i = 0; i < output->n_entries; i++) {
        const Message *given = output->entries[i];
        /* Only the engine speaks for users and failures. */
        if (!id_valid(given->id) || given->kind == MESSAGE__KIND__USER ||
            given->kind == MESSAGE__KIND__ERROR) {
            continue;
        }
        Message *entry = transcript_append(decision, given);
        entry->session_id = session->id;
        if (entry->kind == MESSAGE__KIND__PERMISSION && entry->status == MESSAGE__STATUS__PENDING) {
            permission_open(decision, session, entry);
        }
    }
}

static void apply_in_order(decision_t *decision, SessionRecord *session, const Report *report)
{
    bool this_turn = report->stamp->prompt_generation == session->prompt_generation;
    switch (report->kind_case) {
    case REPORT__KIND_PREPARED:
        on_prepared(decision, report->prepared);
        if (report->prepared->complete) {
            timeline_mark_prepared(decision, session);
        }
        break;
    case REPORT__KIND_READY:
        /* An Offer that a typed turn has overtaken may still be answered after that turn. */
        if (this_turn &&
            (session_being_readied(session) || session->phase == SESSION_RECORD__PHASE__IDLE)) {
            turn_grant(decision, session, report->ready);
        }
        break;
    case REPORT__KIND_OUTPUT:
        if (this_turn && report->output->from_turn) {
            turn_begin(decision, session);
        }
        on_output(decision, session, report->output);
        break;
    case REPORT__KIND_LINE_TYPED:
        turn_take_typed_line(decision, session, report->line_typed->author);
        break;
    case REPORT__KIND_PERMISSION_SETTLED:
        permission_settle(decision, session, report->permission_settled->message_id);
        break;
    case REPORT__KIND_TURN_ENDED:
        if (this_turn && session_in_turn(session)) {
            turn_begin(decision, session);
            turn_finish(decision, session, report->turn_ended->stop_reason);
        }
        break;
    case REPORT__KIND_ENDED:
        execution_ended(decision, session, report->stamp->prompt_generation,
                        report->ended->failure);
        break;
    default:
        break; /* from a newer launcher */
    }
}

static bool is_current(const SessionRecord *session, const Stamp *stamp)
{
    return session && session->phase != SESSION_RECORD__PHASE__DORMANT &&
           session->execution_number == stamp->execution_number &&
           session->launcher_epoch == stamp->launcher_epoch;
}

void report_apply(decision_t *decision, const Report *report)
{
    TaskRecord *record = decision->record;
    /* A launcher speaks only for the tasks that are on it, whatever stamp it has come by. */
    const char *reporter = decision->input->reporter;
    if (reporter && !text_equal(reporter, record->launcher_id)) {
        report_dismiss(decision, report);
        return;
    }
    if (report->kind_case == REPORT__KIND_ARRANGED) {
        if (!report->arranged->discarded && task_is_discarded(decision)) {
            /* The launcher was still shelving when that order came, and dropped it. */
            order_arrangement(decision);
        } else if (report->arranged->shelved == task_is_shelved(record)) {
            record->arrangement_owed = false;
        }
        return;
    }
    /* A report from a replaced execution must not touch its successor. */
    SessionRecord *session = task_session(decision->task, report->stamp->session_id);
    if (!is_current(session, report->stamp)) {
        report_dismiss(decision, report);
        return;
    }
    if (report->number == session->reports_applied + 1) {
        session->reports_applied++;
        apply_in_order(decision, session, report);
    }
    acknowledge(decision, report, session->reports_applied);
}
