#include "services/workflow-engine/rules/sessions.h"

#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/failures.h"
#include "services/workflow-engine/rules/limits.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/steps.h"

#include <assert.h>

static const ProfileChoice *profile_choice(const decision_t *decision)
{
    const ProfileChoice *choice = current_step(decision)->agent_profile;
    return choice ? choice : decision->workflow->agent_profile;
}

/* The id or name of the profile that the step calls for; "" if nothing names one. */
static const char *wanted_profile(const decision_t *decision)
{
    const ProfileChoice *choice = profile_choice(decision);
    const SessionRecord *primary = primary_session(decision);
    if (choice) {
        return choice->agent_name;
    }
    if (primary && session_profile(decision, primary)) {
        return primary->agent_profile_id;
    }
    const Workspace *workspace = catalog_workspace(decision->moment->catalog, &(Actor)ACTOR__INIT,
                                                   decision->record->workspace_id);
    return text_or(decision->record->agent_profile_id,
                   workspace ? workspace->default_agent_profile_id : "");
}

static const AgentProfile *step_profile(const decision_t *decision)
{
    return catalog_profile(decision->moment->catalog, decision->record->workspace_id,
                           wanted_profile(decision));
}

static SessionRecord *latest_live_session(const decision_t *decision, const AgentProfile *profile)
{
    SessionRecord *latest = NULL;
    for (size_t i = 0; profile && i < decision->task->n_sessions; i++) {
        SessionRecord *session = decision->task->sessions[i];
        assert(session);
        if (!session->ended_at && text_equal(session->agent_profile_id, profile->id)) {
            latest = session;
        }
    }
    return latest;
}

static SessionRecord *targeted_session(const decision_t *decision, const SessionTarget *target)
{
    if (!target || decision->task->n_sessions == 0) {
        return NULL;
    }
    if (target->kind == SESSION_TARGET__KIND__INITIAL) {
        return decision->task->sessions[0];
    }
    const StepVisit *visit = step_visit(decision, target->workflow_step_id);
    return visit ? task_session(decision->task, visit->session_id) : NULL;
}

SessionRecord *session_expected(const decision_t *decision)
{
    const Step *step = current_step(decision);
    if (decision->record->session_chosen) {
        return primary_session(decision);
    }
    SessionRecord *session = targeted_session(decision, step->session_target);
    if (session) {
        return session;
    }
    session = latest_live_session(decision, step_profile(decision));
    bool must_be_new = step->profile_session_start_policy == STEP__START_POLICY__NEW;
    return session && must_be_new && session->prompt_generation ? NULL : session;
}

static SessionRecord *create_session(decision_t *decision, const AgentProfile *profile)
{
    if (!profile) {
        const ProfileChoice *choice = profile_choice(decision);
        failure_raise_cause(decision, NULL, FAILURE_FACTS__CAUSE__PROFILE_NOT_FOUND,
                            choice ? choice->agent_name : "");
        return NULL;
    }
    if (decision->task->n_sessions >= MAX_SESSIONS) {
        failure_raise_cause(decision, NULL, FAILURE_FACTS__CAUSE__TOO_MANY_SESSIONS, "");
        return NULL;
    }
    const SessionRecord *predecessor = primary_session(decision);
    SessionRecord *session = PROTO_NEW(decision->arena, session_record);
    session->id = decision_new_id(decision);
    session->task_id = decision->record->id;
    session->agent_profile_id = profile->id;
    session->terminal = profile->kind == AGENT_PROFILE__KIND__PASSTHROUGH;
    session->plan_mode = predecessor && predecessor->plan_mode;
    session->created_at = decision->moment->now_us;
    session->phase = SESSION_RECORD__PHASE__DORMANT;
    PROTO_PUSH(decision->arena, decision->task, sessions, session);
    return session;
}

/* An agent that is being readied has its settings already, so it must be readied again. */
static void note_new_settings(decision_t *decision, SessionRecord *session,
                              const SessionRecord *before)
{
    if (session_being_readied(session) && !proto_equal(session, before)) {
        execution_stop(decision, session);
    }
}

void session_leave_plan_mode(decision_t *decision, SessionRecord *session)
{
    const SessionRecord before = *session;
    session->plan_mode = false;
    note_new_settings(decision, session, &before);
}

static void reset_context(decision_t *decision, SessionRecord *session)
{
    if (!session->prompted && !session_in_turn(session)) {
        return;
    }
    execution_stop(decision, session);
    session->conversation = "";
    session->prompted = false;
    session->saw_description = false;
    session->interrupted = false;
    transcript_add(decision, session->id, MESSAGE__KIND__NOTICE,
                   "The agent's context was reset for this step.");
}

static void apply_step_settings(decision_t *decision, SessionRecord *session)
{
    const Step *step = current_step(decision);
    if (step_enters_with(step, STEP_ACTION__TYPE__RESET_AGENT_CONTEXT)) {
        reset_context(decision, session);
    }
    const SessionRecord before = *session;
    const ProfileChoice *choice = profile_choice(decision);
    const AgentProfile *profile = step_profile(decision);
    if (choice && profile && text_equal(profile->id, session->agent_profile_id)) {
        session->model = choice->model;
        session->mode = choice->mode;
        session->config_options =
            proto_copy_map(decision->arena, choice->config_options, choice->n_config_options,
                           &session_record__config_options_entry__descriptor);
        session->n_config_options = choice->n_config_options;
    }
    for (size_t i = 0; i < step->n_on_enter; i++) {
        if (step->on_enter[i]->type == STEP_ACTION__TYPE__SET_SESSION_MODE) {
            session->mode = step->on_enter[i]->mode;
        }
        if (step->on_enter[i]->type == STEP_ACTION__TYPE__ENABLE_PLAN_MODE) {
            session->plan_mode = true;
        }
    }
    note_new_settings(decision, session, &before);
}

static void make_primary(decision_t *decision, SessionRecord *session, bool retire_predecessor)
{
    SessionRecord *predecessor = primary_session(decision);
    bool applied = decision->record->session_chosen && predecessor == session;
    session->ended_at = 0;
    decision->record->primary_session_id = session->id;
    decision->record->session_chosen = true;
    if (retire_predecessor && predecessor && predecessor != session && !predecessor->parks) {
        execution_stop(decision, predecessor);
        failures_resolve_session(decision, predecessor);
        predecessor->ended_at = decision->moment->now_us;
    }
    prompts_follow_primary(decision);

    const Step *step = current_step(decision);
    StepVisit *visit = step_visit(decision, step->id);
    if (visit) {
        visit->session_id = session->id;
    }
    session->parks = step->profile_session_end_policy == STEP__END_POLICY__PARK;
    if (!applied) {
        apply_step_settings(decision, session);
    }
}

SessionRecord *session_for_step(decision_t *decision)
{
    SessionRecord *session = session_expected(decision);
    if (session && decision->record->session_chosen) {
        return session;
    }
    session = session ? session : create_session(decision, step_profile(decision));
    if (session) {
        make_primary(decision, session, true);
    }
    return session;
}

void session_keep_if_chosen(decision_t *decision)
{
    const SessionRecord *primary = primary_session(decision);
    if (primary && session_expected(decision) == primary) {
        session_for_step(decision);
    }
}

SessionRecord *session_on_request(decision_t *decision, const AgentProfile *profile, bool fresh)
{
    profile = profile ? profile : step_profile(decision);
    SessionRecord *session = fresh ? NULL : latest_live_session(decision, profile);
    session = session ? session : create_session(decision, profile);
    if (session) {
        const SessionRecord *predecessor = primary_session(decision);
        make_primary(decision, session, predecessor && !session_in_turn(predecessor) && !fresh);
    }
    return session;
}

void session_lose_conversation(SessionRecord *session)
{
    session->prompted = false;
    session->saw_description = false;
}
