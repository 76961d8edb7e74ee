/* Recovery: one of the actions that a failure offers, on exactly that failure. */
#include "services/workflow-engine/rules/commands.h"
#include "services/workflow-engine/rules/failures.h"
#include "services/workflow-engine/rules/gate.h"
#include "services/workflow-engine/rules/prompts.h"
#include "services/workflow-engine/rules/sessions.h"
#include "services/workflow-engine/rules/steps.h"
#include "services/workflow-engine/rules/stranding.h"

static Problem *refuse(decision_t *decision, const char *code, const char *field,
                       const char *detail)
{
    Problem *problem = problem_new(decision->arena, 409, code, "%s", detail);
    problem->field = field;
    return problem;
}

static const Failure *failure_stamped(const TaskAggregate *task, const char *stamp)
{
    for (size_t i = 0; i < task->n_failures; i++) {
        if (!text_empty(stamp) && text_equal(task->failures[i]->stamp, stamp)) {
            return task->failures[i];
        }
    }
    return NULL;
}

/* What the request names must be the task's, before anything is said about its failures. */
static Problem *check_ownership(decision_t *decision, const RecoverTaskRequest *request)
{
    if (!text_empty(request->session_id) && !task_session(decision->task, request->session_id)) {
        return problem_not_found(decision->arena, "session_id", "session", request->session_id);
    }
    if (!text_empty(request->task_repository_id) &&
        !task_row(decision->task, request->task_repository_id)) {
        return problem_not_found(decision->arena, "task_repository_id", "repository row",
                                 request->task_repository_id);
    }
    return NULL;
}

static bool names_another(const char *named, const char *own)
{
    return !text_empty(named) && !text_empty(own) && !text_equal(named, own);
}

static Problem *check_target(decision_t *decision, const RecoverTaskRequest *request,
                             const Failure *failure)
{
    if (!failure || names_another(request->session_id, failure->session_id)) {
        return problem_with_hint(refuse(decision, "stale_error_stamp", "error_stamp",
                                        "that failure has changed or been resolved"),
                                 "Read the task again, and use its current failure.");
    }
    if (failure->recovering) {
        return refuse(decision, "recovery_in_progress", "error_stamp",
                      "a recovery from that failure is already running");
    }
    if (!text_in_list(request->action, failure->recovery_actions, failure->n_recovery_actions)) {
        return problem_with_hint(
            refuse(decision, "action_not_available", "action",
                   arena_printf(decision->arena, "the failure does not offer \"%s\"",
                                request->action)),
            "Use one of its recovery_actions.");
    }
    if (names_another(request->task_repository_id, failure->task_repository_id)) {
        return refuse(decision, "action_not_available", "task_repository_id",
                      "the failure is about another of the task's repositories");
    }
    return NULL;
}

static bool changes_base(const char *action)
{
    return text_equal(action, "retry_default") || text_equal(action, "pick_base_branch");
}

static Problem *check_base(arena_t *arena, const char *action, const char *base)
{
    if (text_equal(action, "pick_base_branch") == text_empty(base)) {
        return problem_invalid(arena, "base_branch", "%s",
                               text_empty(base) ? "pick_base_branch needs a branch"
                                                : "only pick_base_branch takes a branch");
    }
    return check_branch(arena, "base_branch", base);
}

/* Sets going whatever the failure stopped. False if nothing is left to send. */
static bool release_prompts(decision_t *decision, const Failure *failure)
{
    const SessionRecord *owner = task_session(decision->task, failure->session_id);
    const SessionRecord *session = owner ? owner : session_expected(decision);
    prompts_set_held(decision, owner, false);
    if (session && session->interrupted) {
        prompt_add_continuation(decision, session);
    }
    return prompts_waiting(decision, owner, false) ||
           (!decision->record->prompted_in_step && prompt_add_automatic(decision));
}

static void relaunch(decision_t *decision, const Failure *failure, const char *action,
                     const char *base)
{
    TaskRepository *row =
        changes_base(action) ? task_row(decision->task, failure->task_repository_id) : NULL;
    if (release_prompts(decision, failure)) {
        failure_begin_recovery(decision, failure);
    } else {
        /* No prompt is left to deliver, so it is the next launch that verifies the base. */
        failure_resolve(decision, failure);
    }
    if (row) {
        decision->record->proposed_row_id = row->id;
        decision->record->proposed_base = base;
    }
}

Problem *task_recover(decision_t *decision, const RecoverTaskRequest *request)
{
    const Failure *failure = failure_stamped(decision->task, request->error_stamp);
    const char *base = text_trim(decision->arena, request->base_branch);
    Problem *problem = check_ownership(decision, request);
    problem = problem ? problem : check_target(decision, request, failure);
    problem = problem ? problem : check_base(decision->arena, request->action, base);
    if (problem) {
        return problem;
    }
    history_add(decision, EVENT__KIND__RECOVERY_STARTED)->detail = request->action;
    if (text_equal(request->action, "start_afresh")) {
        if (task_live_executions(decision->task)) {
            return refuse(decision, "action_not_available", "action",
                          "the task's launcher is back, and runs one of its agents");
        }
        stranding_start_afresh(decision);
    }
    if (!text_equal(request->action, "mark_review_done")) {
        relaunch(decision, failure, request->action, base);
    } else if (workflow_terminal_step(decision->workflow) &&
               gate_ask(decision, TASK_RECORD__CHECK__REVIEW_DONE)) {
        failure_begin_recovery(decision, failure);
    } else {
        return refuse(decision, "action_not_available", "action",
                      "the workflow no longer has a terminal step, or the task a pull request");
    }
    return NULL;
}
