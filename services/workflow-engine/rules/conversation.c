/* Commands that give an agent words, or take them back. */
#include "common/api/task_view.h"
#include "services/workflow-engine/rules/commands.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/failures.h"
#include "services/workflow-engine/rules/gate.h"
#include "services/workflow-engine/rules/limits.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/sessions.h"
#include "services/workflow-engine/rules/turns.h"

#include <string.h>

/* Gives the named session, or NULL if none is named. */
static Problem *find_session(decision_t *decision, const char *session_id, SessionRecord **session)
{
    *session = task_session(decision->task, session_id);
    if (!*session && !text_empty(session_id)) {
        return problem_not_found(decision->arena, "session_id", "session", session_id);
    }
    if (*session && (*session)->ended_at) {
        Problem *problem = problem_new(decision->arena, 409, "session_ended",
                                       "session \"%s\" has been replaced by another", session_id);
        problem->field = "session_id";
        return problem;
    }
    return NULL;
}

/* A person has asked again, so what was held may go, and what failed is being retried. */
static void resume(decision_t *decision, const SessionRecord *session)
{
    prompts_set_held(decision, session, false);
    failures_begin_retry(decision, session);
}

static Problem *send_text(decision_t *decision, const SessionRecord *named, const char *text)
{
    if (decision->task->n_prompts >= MAX_QUEUED_PROMPTS) {
        return problem_with_hint(problem_new(decision->arena, 429, "queue_full",
                                             "the task has %d messages waiting",
                                             MAX_QUEUED_PROMPTS),
                                 "Let the agent catch up, or withdraw some.");
    }
    Prompt *prompt = prompt_add(decision, PROMPT__ORIGIN__USER, text);
    prompt->id = decision->input->command->id;
    prompt->trigger_owed = true;
    gate_bypass(decision);
    if (named && named != primary_session(decision)) {
        prompt->session_id = named->id;
        prompt->pinned = true;
    }
    resume(decision, task_session(decision->task, prompt->session_id));
    return NULL;
}

Problem *task_send(decision_t *decision, const SendMessageRequest *request)
{
    if (text_blank(request->text)) {
        return problem_invalid(decision->arena, "text", "a message cannot be blank");
    }
    if (strlen(request->external_id) > MAX_EXTERNAL_ID_BYTES) {
        return problem_invalid(decision->arena, "external_id",
                               "the external id is longer than %d bytes", MAX_EXTERNAL_ID_BYTES);
    }
    SessionRecord *session = NULL;
    Problem *problem = find_session(decision, request->session_id, &session);
    history_add(decision, EVENT__KIND__MESSAGE_SENT)->message_id = decision->input->command->id;
    return problem ? problem : send_text(decision, session, request->text);
}

static Problem *already_started(decision_t *decision, const SessionRecord *session)
{
    const char *detail =
        session ? arena_printf(decision->arena, " in session \"%s\"", session->id) : "";
    return problem_with_hint(problem_new(decision->arena, 409, "already_started",
                                         "the task has already been started%s", detail),
                             "Send it a message, or start a new session.");
}

static bool is_busy(const decision_t *decision, const SessionRecord *session)
{
    return (session && session_in_turn(session)) || prompts_waiting(decision, session, false);
}

/* The rest of a turn, else what was held, else the description or the step's prompt. False if there
 * is nothing to send. */
static bool send_what_is_due(decision_t *decision, const SessionRecord *session)
{
    bool unprompted = !session || !session->prompted;
    if (session && session->interrupted) {
        prompt_add_continuation(decision, session);
        prompts_set_held(decision, session, false);
    } else if (prompts_waiting(decision, session, true)) {
        prompts_set_held(decision, session, false);
    } else if (prompts_waiting(decision, NULL, true) && unprompted) {
        prompts_set_held(decision, NULL, false);
    } else if (unprompted && !text_blank(decision->record->description)) {
        prompt_add_description(decision);
    } else {
        return (unprompted || !decision->record->prompted_in_step) &&
               prompt_add_automatic(decision);
    }
    return true;
}

static Problem *start_without_text(decision_t *decision, const SessionRecord *session)
{
    if (send_what_is_due(decision, session)) {
        failures_begin_retry(decision, session);
        return NULL;
    }
    if (session && session->prompted) {
        return already_started(decision, session);
    }
    return problem_invalid(decision->arena, "text",
                           "the task has no description, so a start needs text");
}

Problem *task_start(decision_t *decision, const StartTaskRequest *request)
{
    const AgentProfile *profile = catalog_profile(
        decision->moment->catalog, decision->record->workspace_id, request->agent_profile_id);
    if (!profile && !text_empty(request->agent_profile_id)) {
        return problem_not_found(decision->arena, "agent_profile_id", "agent profile",
                                 request->agent_profile_id);
    }
    SessionRecord *primary = primary_session(decision);
    if (!request->new_session && is_busy(decision, primary)) {
        return already_started(decision, primary);
    }
    history_add(decision, EVENT__KIND__STARTED)->detail = profile ? profile->name : "";
    gate_bypass(decision);
    const SessionRecord *session = session_expected(decision);
    if (profile || request->new_session) {
        prompts_pin(decision, primary);
        session = session_on_request(decision, profile, request->new_session);
        /* Otherwise the text would go to the old session, and its success would clear the failure.
         */
        if (!session && decision->task->n_sessions >= MAX_SESSIONS) {
            return problem_with_hint(problem_new(decision->arena, 409, "too_many_sessions",
                                                 "a task can have at most %d sessions",
                                                 MAX_SESSIONS),
                                     "Carry on in a session that it has, or in a new task.");
        }
    }
    return text_blank(request->text) ? start_without_text(decision, session)
                                     : send_text(decision, NULL, request->text);
}

Problem *task_withdraw(decision_t *decision, const MessageRequest *request)
{
    const Prompt *prompt = task_prompt(decision->task, request->message_id);
    if (!prompt || prompt_is_granted(decision->task, prompt)) {
        Problem *problem = problem_new(decision->arena, 409, "not_queued",
                                       "message \"%s\" is not waiting", request->message_id);
        problem->field = "message_id";
        return problem;
    }
    history_add(decision, EVENT__KIND__MESSAGE_WITHDRAWN)->message_id = prompt->id;
    prompt_withdraw(decision, prompt);
    return NULL;
}

Problem *task_cancel(decision_t *decision, const SessionRequest *request)
{
    SessionRecord *named = NULL;
    Problem *problem = find_session(decision, request->session_id, &named);
    bool cancelled = prompts_waiting(decision, named, false) ||
                     decision->record->check == TASK_RECORD__CHECK__AUTO_START;
    gate_bypass(decision);
    prompts_set_held(decision, named, true);
    for (size_t i = 0; i < decision->task->n_sessions; i++) {
        SessionRecord *session = decision->task->sessions[i];
        if (!named || session == named) {
            cancelled = turn_cancel(decision, session) || cancelled;
        }
    }
    if (cancelled) {
        history_add(decision, EVENT__KIND__CANCELLED);
    }
    return problem;
}

Problem *task_continue(decision_t *decision, const SessionRequest *request)
{
    SessionRecord *session = NULL;
    Problem *problem = find_session(decision, request->session_id, &session);
    if (problem) {
        return problem;
    }
    session = session ? session : primary_session(decision);
    bool interrupted = session && session->interrupted && !is_busy(decision, session);
    if (!interrupted && !prompts_waiting(decision, session, true)) {
        return problem_with_hint(problem_new(decision->arena, 409, "nothing_to_continue",
                                             "no turn was cut short, and no message is held"),
                                 "Send a message instead.");
    }
    history_add(decision, EVENT__KIND__CONTINUED);
    if (interrupted) {
        prompt_add_continuation(decision, session);
    }
    resume(decision, session);
    return NULL;
}
