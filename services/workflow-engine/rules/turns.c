#include "services/workflow-engine/rules/turns.h"

#include "services/workflow-engine/rules/compose.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/failures.h"
#include "services/workflow-engine/rules/orders.h"
#include "services/workflow-engine/rules/permissions.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/sessions.h"
#include "services/workflow-engine/rules/steps.h"
#include "services/workflow-engine/rules/webhook_events.h"

enum {
    MAX_STOP_REASON_BYTES = 64
};

static void note_conversation(decision_t *decision, SessionRecord *session,
                              const Report__Ready *ready)
{
    session->conversation = ready->conversation;
    if (ready->conversation_lost) {
        session_lose_conversation(session);
        transcript_add(decision, session->id, MESSAGE__KIND__NOTICE,
                       "The agent could not resume the conversation, so this is a fresh one. "
                       "The files are as it left them.");
    }
}

/* The next prompt with its final text, or NULL if there is none to send. */
static Prompt *compose_next(decision_t *decision, SessionRecord *session)
{
    Prompt *prompt = session_next_prompt(decision, session);
    if (!prompt) {
        return NULL;
    }
    composition_t composition = prompt_compose(decision, session, prompt);
    if (!composition.text) {
        failure_raise_cause(decision, session, FAILURE_FACTS__CAUSE__PROMPT_TOO_LARGE, "");
        return NULL;
    }
    if (text_blank(composition.text)) {
        prompt_remove(decision, prompt);
        return NULL;
    }
    prompt->text = composition.text;
    prompt->describes = composition.has_description;
    prompt_transcribe(decision, prompt);
    if (composition.has_handoff) {
        decision->record->handoff = "";
    }
    return prompt;
}

void turn_grant(decision_t *decision, SessionRecord *session, const Report__Ready *ready)
{
    note_conversation(decision, session, ready);
    Prompt *prompt = compose_next(decision, session);
    if (!prompt) {
        execution_stop(decision, session);
        return;
    }
    session->granted_prompt_id = prompt->id;
    decision->record->prompted_in_step = true;
    session->phase = SESSION_RECORD__PHASE__GRANTED;
    session->prompt_generation++;
    session->grant_nonce = ready->nonce;
    session->turn_step_id = decision->record->workflow_step_id;
    session->stop_reason = "";
    order_for_phase(decision, session);
}

void turn_begin(decision_t *decision, SessionRecord *session)
{
    const Prompt *prompt = session_granted_prompt(decision, session);
    prompt_remove(decision, prompt);
    if (session->phase != SESSION_RECORD__PHASE__GRANTED) {
        return;
    }
    session->phase = SESSION_RECORD__PHASE__WORKING;
    session->prompted = true;
    session->interrupted = false;
    session->saw_description = session->saw_description || (prompt && prompt->describes);
    session->lost_description = false;
    failures_retry_succeeded(decision, session);
}

void turn_take_typed_line(decision_t *decision, SessionRecord *session, const char *author)
{
    if (session->phase == SESSION_RECORD__PHASE__STOPPING || session->cancelling) {
        return;
    }
    if (!session_in_turn(session)) {
        session->phase = SESSION_RECORD__PHASE__WORKING;
        session->stop_reason = "";
    }
    decision->record->automatic_starts = 0;
    history_add(decision, EVENT__KIND__LINE_TYPED)->actor = author;
    if (decision->record->admitted) {
        step_run_on_turn_start(decision);
    }
    session->turn_step_id = decision->record->admitted ? decision->record->workflow_step_id : "";
}

bool turn_cancel(decision_t *decision, SessionRecord *session)
{
    if (session_being_readied(session)) {
        execution_stop(decision, session);
        session->stop_reason = STOP_REASON_CANCELLED;
        return true;
    }
    if (!session_in_turn(session) || session->cancelling) {
        return false;
    }
    session->cancelling = true;
    permissions_expire(decision, session);
    order_for_phase(decision, session);
    return true;
}

void turn_close(decision_t *decision, SessionRecord *session, const char *stop_reason)
{
    permissions_expire(decision, session);
    session->phase = SESSION_RECORD__PHASE__IDLE;
    session->stop_reason = stop_reason;
    session->cancelling = false;
    session->turn_step_id = "";
}

static const char *explain(arena_t *arena, const char *stop_reason)
{
    static const char *const EXPLANATIONS[][2] = {
        {STOP_REASON_CANCELLED, "The turn was cancelled."},
        {"max_tokens", "The agent stopped at its limit of tokens. Continue the task to go on."},
        {"max_turn_requests",
         "The agent stopped at its limit of requests. Continue the task to go on."},
        {"refusal", "The agent refused to go on."},
    };
    for (size_t i = 0; i < COUNT_OF(EXPLANATIONS); i++) {
        if (text_equal(stop_reason, EXPLANATIONS[i][0])) {
            return EXPLANATIONS[i][1];
        }
    }
    return arena_printf(arena, "The agent stopped with the reason \"%s\".", stop_reason);
}

void turn_finish(decision_t *decision, SessionRecord *session, const char *stop_reason)
{
    /* After a cancel, even a completion counts as cancelled. */
    bool cancelled_by_user = session->cancelling;
    stop_reason = cancelled_by_user ? STOP_REASON_CANCELLED
                                    : text_cut(decision->arena, stop_reason, MAX_STOP_REASON_BYTES);
    bool in_its_step = text_equal(session->turn_step_id, decision->record->workflow_step_id);
    bool completed = text_equal(stop_reason, STOP_REASON_COMPLETED);
    turn_close(decision, session, stop_reason);
    webhooks_tell(decision, WEBHOOK_TURN_ENDED,
                  (event_details_t){.session_id = session->id, .stop_reason = stop_reason});
    if (!completed) {
        decision->record->requested_step_id = "";
        session->interrupted = text_starts_with(stop_reason, "max_");
        transcript_add(decision, session->id, MESSAGE__KIND__NOTICE,
                       explain(decision->arena, stop_reason));
    }
    bool triggers =
        completed || (cancelled_by_user && current_step(decision)->cancel_triggers_turn_complete);
    if (triggers && (in_its_step || !text_empty(decision->record->requested_step_id))) {
        step_run_on_turn_complete(decision, session);
    }
}
