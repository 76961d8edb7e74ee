#include "services/workflow-engine/rules/steps.h"

#include "services/workflow-engine/rules/failures.h"
#include "services/workflow-engine/rules/gate.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/sessions.h"
#include "services/workflow-engine/rules/webhook_events.h"

#include <string.h>

bool step_feeds_another(const Workflow *workflow, const Step *step)
{
    for (size_t i = 0; i < workflow->n_steps; i++) {
        const Step *other = workflow->steps[i];
        if (other->wip_limit && text_equal(other->pull_from_step_id, step->id)) {
            return true;
        }
    }
    return false;
}

StepVisit *step_visit(const decision_t *decision, const char *step_id)
{
    for (size_t i = 0; i < decision->record->n_visits; i++) {
        if (text_equal(decision->record->visits[i]->workflow_step_id, step_id)) {
            return decision->record->visits[i];
        }
    }
    return NULL;
}

/* Most workflows never look back, and their tasks are spared the list. */
static void count_visit(decision_t *decision, const Step *step)
{
    bool needed = strstr(step->prompt, "{step_entry_number}");
    for (size_t i = 0; i < decision->workflow->n_steps; i++) {
        const SessionTarget *target = decision->workflow->steps[i]->session_target;
        needed = needed || (target && text_equal(target->workflow_step_id, step->id));
    }
    StepVisit *visit = step_visit(decision, step->id);
    if (!visit && needed) {
        visit = PROTO_NEW(decision->arena, step_visit);
        visit->workflow_step_id = step->id;
        PROTO_PUSH(decision->arena, decision->record, visits, visit);
    }
    if (visit) {
        visit->entries++;
    }
}

static bool has_room(const decision_t *decision, const Step *step, bool first_in_line)
{
    for (size_t i = 0; step->wip_limit && i < decision->moment->step_load_count; i++) {
        const StepLoad *load = decision->moment->step_loads[i];
        if (text_equal(load->id, step->id)) {
            return load->admitted_tasks < step->wip_limit && (first_in_line || !load->has_queue);
        }
    }
    return step->wip_limit == 0;
}

void step_seek_slot(decision_t *decision)
{
    decision->record->admitted = has_room(decision, current_step(decision), false);
    decision->record->queued_at = decision->record->admitted ? 0 : decision->moment->now_us;
}

void step_enter(decision_t *decision, const Step *step, bool may_auto_start)
{
    TaskRecord *record = decision->record;
    record->workflow_step_id = step->id;
    record->entered_step_at = decision->moment->now_us;
    record->completed_at = 0;
    record->enter_deferred = true;
    record->auto_start_deferred = may_auto_start;
    record->session_chosen = false;
    record->prompted_in_step = false;
    record->step_signalled = false;
    record->requested_step_id = "";
    gate_forget(decision);
    count_visit(decision, step);
    step_seek_slot(decision);
}

static const Step *neighbour(const decision_t *decision, int offset)
{
    const Workflow *workflow = decision->workflow;
    for (size_t i = 0; i < workflow->n_steps; i++) {
        size_t wanted = i + (size_t)offset; /* before the first, it wraps past the last */
        if (workflow->steps[i] == current_step(decision) && wanted < workflow->n_steps) {
            return workflow->steps[wanted];
        }
    }
    return NULL;
}

/* Runs a trigger's actions, but for its moves. Returns the first move's target, if it has one. */
static const Step *run_actions(decision_t *decision, StepAction *const *actions, size_t count,
                               SessionRecord *session)
{
    const StepAction *move = NULL;
    for (size_t i = 0; i < count; i++) {
        StepAction__Type type = actions[i]->type;
        if (type == STEP_ACTION__TYPE__DISABLE_PLAN_MODE && session) {
            session_leave_plan_mode(decision, session);
        }
        if (!move && (type == STEP_ACTION__TYPE__MOVE_TO_NEXT ||
                      type == STEP_ACTION__TYPE__MOVE_TO_PREVIOUS ||
                      type == STEP_ACTION__TYPE__MOVE_TO_STEP)) {
            move = actions[i];
        }
    }
    if (!move) {
        return NULL;
    }
    if (move->type == STEP_ACTION__TYPE__MOVE_TO_STEP) {
        return workflow_step(decision->workflow, move->workflow_step_id);
    }
    return neighbour(decision, move->type == STEP_ACTION__TYPE__MOVE_TO_NEXT ? 1 : -1);
}

void step_move(decision_t *decision, const Step *target, Event__Cause cause)
{
    const Step *source = current_step(decision);
    if (!target || target == source) {
        return;
    }
    /* A task that only stood in line never entered, so it has nothing to exit. */
    if (!decision->record->enter_deferred) {
        run_actions(decision, source->on_exit, source->n_on_exit, primary_session(decision));
    }
    prompts_drop_automatic(decision);
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        decision->task->sessions[i]->turn_step_id = "";
    }
    Event *event = history_add(decision, EVENT__KIND__MOVED);
    event->cause = cause;
    event->from_step_name = source->name;
    event->to_step_name = target->name;
    /* After on_turn_start the user's prompt is the turn, and a finished review needs none. */
    step_enter(decision, target,
               cause != EVENT__CAUSE__ON_TURN_START && cause != EVENT__CAUSE__RECOVERY);
}

void step_offer_slot(decision_t *decision, const char *step_id)
{
    TaskRecord *record = decision->record;
    const Step *step = workflow_step(decision->workflow, step_id);
    if (!step || record->archived_at) {
        return;
    }
    if (step == current_step(decision) && !record->admitted && has_room(decision, step, true)) {
        record->admitted = true;
        record->queued_at = 0;
        history_add(decision, EVENT__KIND__ADMITTED)->to_step_name = step->name;
    } else if (record->pullable && text_equal(step->pull_from_step_id, record->workflow_step_id) &&
               has_room(decision, step, false)) {
        step_move(decision, step, EVENT__CAUSE__PULLED);
    }
}

static void auto_start(decision_t *decision)
{
    if (decision->record->automatic_starts >= decision->moment->max_automatic_starts) {
        failure_raise_cause(decision, NULL, FAILURE_FACTS__CAUSE__AUTOMATION_LOOP, "");
    } else if (prompt_add_automatic(decision)) {
        decision->record->automatic_starts++;
        failures_begin_retry(decision, session_expected(decision));
    }
}

void step_finish_entering(decision_t *decision)
{
    TaskRecord *record = decision->record;
    bool starts = record->auto_start_deferred;
    record->enter_deferred = false;
    record->auto_start_deferred = false;
    gate_forget(decision);
    session_keep_if_chosen(decision);
    if (starts) {
        auto_start(decision);
    }
}

const Step *workflow_terminal_step(const Workflow *workflow)
{
    const Step *last = workflow->steps[workflow->n_steps - 1];
    return last->complete_task_on_enter ? last : NULL;
}

void step_run_on_enter(decision_t *decision)
{
    TaskRecord *record = decision->record;
    const Step *step = current_step(decision);
    if (!record->enter_deferred) {
        return;
    }
    /* Here rather than in step_move, which the tasks of a deleted step do not pass through. */
    failures_leave_step(decision);
    if (!record->admitted || record->check == TASK_RECORD__CHECK__AUTO_START) {
        return;
    }
    if (step == workflow_terminal_step(decision->workflow)) {
        record->completed_at = decision->moment->now_us;
        webhooks_tell(decision, WEBHOOK_TASK_COMPLETED, (event_details_t){0});
    }
    record->auto_start_deferred =
        record->auto_start_deferred && step_enters_with(step, STEP_ACTION__TYPE__AUTO_START_AGENT);
    if (!record->auto_start_deferred || !gate_ask(decision, TASK_RECORD__CHECK__AUTO_START)) {
        step_finish_entering(decision);
    }
}

void step_signal(decision_t *decision, const char *handoff)
{
    /* An agent whose turn began in another step is not speaking of this one. */
    const SessionRecord *asker =
        task_session(decision->task, decision->input->command->actor->session_id);
    if (asker && !text_equal(asker->turn_step_id, decision->record->workflow_step_id)) {
        return;
    }
    decision->record->step_signalled = true;
    decision->record->handoff = text_or(handoff, decision->record->handoff);
    history_add(decision, EVENT__KIND__STEP_COMPLETED)->from_step_name =
        current_step(decision)->name;
}

void step_run_on_turn_start(decision_t *decision)
{
    const Step *step = current_step(decision);
    step_move(decision, run_actions(decision, step->on_turn_start, step->n_on_turn_start, NULL),
              EVENT__CAUSE__ON_TURN_START);
    step_run_on_enter(decision);
}

void step_run_on_turn_complete(decision_t *decision, SessionRecord *session)
{
    const Step *step = current_step(decision);
    const Step *requested = workflow_step(decision->workflow, decision->record->requested_step_id);
    decision->record->requested_step_id = "";
    if (requested) {
        step_move(decision, requested, EVENT__CAUSE__AGENT_REQUEST);
        return;
    }
    const Step *target =
        run_actions(decision, step->on_turn_complete, step->n_on_turn_complete, session);
    if (!step->auto_advance_requires_signal || decision->record->step_signalled) {
        step_move(decision, target, EVENT__CAUSE__ON_TURN_COMPLETE);
    }
}
