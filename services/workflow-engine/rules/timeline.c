#include "services/workflow-engine/rules/timeline.h"

#include "common/api/launch_view.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/prompts.h"

static bool is_open(const SessionRecord *session)
{
    return session->asked_at && !session->finished_at;
}

/* A long turn would keep the launch's other phases from the histogram, so they go at its start. */
static void report_phases(decision_t *decision, const SessionRecord *session, bool only_turn)
{
    LaunchRecord record = launch_of(session);
    const Launch *launch = launch_view(decision->arena, &record, decision->moment->now_us);
    for (size_t i = 0; i < launch->n_phases; i++) {
        LaunchPhase *phase = launch->phases[i];
        if (phase->complete && (phase->phase == LAUNCH_PHASE__KIND__TURN) == only_turn) {
            PROTO_PUSH(decision->arena, decision->outcome, phases, phase);
        }
    }
}

static void mark_answered(decision_t *decision, SessionRecord *session)
{
    session->answered_at = decision->moment->now_us;
    report_phases(decision, session, false);
}

static void finish(decision_t *decision, SessionRecord *session)
{
    const Report *report = decision->input->report;
    bool turn_ended = report && report->kind_case == REPORT__KIND_TURN_ENDED;
    if (turn_ended && session->granted_at && !session->answered_at) {
        mark_answered(decision, session);
    }
    session->finished_at = decision->moment->now_us;
    report_phases(decision, session, session->answered_at != 0);
}

static void begin(decision_t *decision, SessionRecord *session, const TaskAggregate *before)
{
    if (session->asked_at) {
        LaunchRecord past = launch_of(session);
        past.id = decision_new_id(decision);
        PROTO_PUSH(decision->arena, decision->outcome, past_launches,
                   proto_copy_shallow(decision->arena, &past));
    }
    const TaskRecord *record = decision->record;
    bool was_held_up = before && (!before->record->admitted || before->record->check) &&
                       before->record->entered_step_at == record->entered_step_at;
    session->cleared_at = decision->moment->now_us;
    session->asked_at = was_held_up ? record->entered_step_at : session->cleared_at;
    session->assigned_at = 0;
    session->prepared_at = 0;
    session->granted_at = 0;
    session->answered_at = 0;
    session->finished_at = 0;
}

static void advance(decision_t *decision, SessionRecord *session)
{
    int64_t now_us = decision->moment->now_us;
    if (session->phase == SESSION_RECORD__PHASE__DORMANT) {
        /* What a lost execution had achieved counts as waiting. */
        session->assigned_at = 0;
        session->prepared_at = 0;
    } else if (session_being_readied(session) && !session->assigned_at) {
        bool needs_checkouts =
            session->phase == SESSION_RECORD__PHASE__STARTING && decision->task->n_repositories;
        session->assigned_at = now_us;
        session->prepared_at = needs_checkouts ? 0 : now_us;
    } else if (session->phase == SESSION_RECORD__PHASE__GRANTED && !session->granted_at) {
        session->granted_at = now_us;
    } else if (session->phase == SESSION_RECORD__PHASE__WORKING && session->granted_at &&
               !session->answered_at) {
        mark_answered(decision, session);
    }
}

void timeline_mark_prepared(const decision_t *decision, SessionRecord *session)
{
    if (is_open(session) && session->assigned_at) {
        session->prepared_at = decision->moment->now_us;
    }
}

void timeline_mark(decision_t *decision, const TaskAggregate *before)
{
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        SessionRecord *session = decision->task->sessions[i];
        bool in_turn = session_in_turn(session);
        bool due = session_being_readied(session) || session_next_prompt(decision, session);
        if (is_open(session) && !in_turn && (session->granted_at || !due)) {
            finish(decision, session);
        }
        if (!is_open(session) && !in_turn && due) {
            begin(decision, session, before);
        }
        if (is_open(session)) {
            advance(decision, session);
        }
    }
}
