/* `slipway task recover`: acts on the one failure that the user has seen, and never on a later. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/manage/task_print.h"
#include "services/cli/recovery/choices.h"
#include "services/cli/recovery/commands.h"
#include "services/cli/run/failure_print.h"
#include "services/cli/run/follow.h"

#include <stdlib.h>

static const char PICK[] = "pick_base_branch";

static Problem *stale(arena_t *arena)
{
    return problem_new(arena, 409, "stale_error_stamp",
                       "that failure has changed or been resolved");
}

static Problem *find_failure(invocation_t *invocation, const Task *task, const Failure **found)
{
    const char *stamp = invocation_value(invocation, "--stamp");
    const char *session_id = invocation_value(invocation, "--session");
    const Failure *first = session_id ? NULL : failure_to_recover(task);
    bool session_known = !session_id;
    *found = first && (!stamp || text_equal(first->stamp, stamp)) ? first : NULL;
    for (size_t i = 0; i < task->n_sessions && !*found; i++) {
        const Session *session = task->sessions[i];
        bool named = !session_id || text_equal(session->id, session_id);
        session_known = session_known || named;
        if (named && session->error && (!stamp || text_equal(session->error->stamp, stamp))) {
            *found = session->error;
        }
    }
    if (*found) {
        return NULL;
    }
    if (!session_known) {
        return problem_not_found(invocation->arena, "session_id", "session", session_id);
    }
    return stamp ? stale(invocation->arena)
                 : problem_new(invocation->arena, 409, "nothing_to_recover",
                               "the %s has no active failure", session_id ? "session" : "task");
}

static Problem *left_unanswered(arena_t *arena)
{
    return problem_new(arena, 400, "not_recovered", "nothing was chosen, so nothing has changed");
}

static Problem *settle_action(invocation_t *invocation, const Task *task, const Failure *failure,
                              RecoverTaskRequest *request)
{
    arena_t *arena = invocation->arena;
    if (!text_empty(request->action)) {
        return NULL;
    }
    if (failure->recovering) {
        return problem_with_hint(
            problem_new(arena, 409, "recovery_in_progress",
                        "a recovery from that failure is already running"),
            arena_printf(arena, "Follow it with `slipway task follow %s`.", task->id));
    }
    if (failure->n_recovery_actions == 0) {
        return problem_new(arena, 409, "action_not_available", "the failure offers no action");
    }
    if (!choices_can_be_asked(invocation)) {
        failure_print_commands(arena, stderr, task, failure);
        return usage_problem(arena, "ACTION is missing, and there is no terminal to ask on");
    }
    request->action = choose_action(arena, failure);
    return request->action ? NULL : left_unanswered(arena);
}

static Problem *settle_branch(invocation_t *invocation, const Task *task, const Failure *failure,
                              RecoverTaskRequest *request)
{
    /* An action that is not on offer is the server's to refuse. */
    if (!text_equal(request->action, PICK) || !text_empty(request->base_branch) ||
        !text_in_list(PICK, failure->recovery_actions, failure->n_recovery_actions)) {
        return NULL;
    }
    if (!choices_can_be_asked(invocation)) {
        print_branches(invocation, task, failure);
        return usage_problem(invocation->arena, "%s needs --base BRANCH", PICK);
    }
    request->base_branch = choose_branch(invocation, task, failure);
    return request->base_branch ? NULL : left_unanswered(invocation->arena);
}

/* To one who has chosen already, the whole explanation would read like a second failure. */
static void introduce_failure(invocation_t *invocation, const Failure *failure)
{
    if (invocation_value(invocation, "ACTION") || invocation_value(invocation, "--base")) {
        output_note(invocation->arena, STYLE_DIM, "The failure was: %s", failure->message);
    } else {
        failure_print(invocation->arena, stderr, failure);
    }
}

static Problem *send_choice(invocation_t *invocation, const Task *task, call_t *call)
{
    arena_t *arena = invocation->arena;
    const Failure *failure = NULL;
    Problem *problem = find_failure(invocation, task, &failure);
    if (!failure) {
        return problem;
    }
    if (!invocation->json) {
        introduce_failure(invocation, failure);
    }
    RecoverTaskRequest *request = call->request = PROTO_NEW(arena, recover_task_request);
    request->task_id = task->id;
    request->error_stamp = failure->stamp;
    request->session_id = failure->session_id;
    request->task_repository_id = failure->task_repository_id;
    request->base_branch = text_or(invocation_value(invocation, "--base"), "");
    request->action = text_or(invocation_value(invocation, "ACTION"),
                              text_empty(request->base_branch) ? "" : PICK);
    problem = settle_action(invocation, task, failure, request);
    problem = problem ? problem : settle_branch(invocation, task, failure, request);
    problem = problem ? problem : client_send(invocation->client, arena, call);
    if (problem && text_equal(problem->code, "action_not_available") && !invocation->json) {
        failure_print_commands(arena, stderr, task, failure);
    }
    return problem;
}

/* The user chose for a failure that is gone, and must choose again for the one that is there. */
static Problem *explain_stale(invocation_t *invocation, const char *task_id)
{
    arena_t *arena = invocation->arena;
    Task *task = NULL;
    Problem *problem = invocation_get_task(invocation, task_id, &task);
    if (problem) {
        return problem;
    }
    const Failure *failure = failure_to_recover(task);
    problem = stale(arena);
    problem->hint = failure ? "Nothing was done. The task now has this failure:"
                            : "Nothing was done. The task has no failure now.";
    output_problem(arena, problem, false);
    if (failure) {
        failure_print(arena, stderr, failure);
        failure_print_commands(arena, stderr, task, failure);
    }
    invocation->exit_status = EXIT_FAILURE;
    return NULL;
}

static Problem *recover(invocation_t *invocation)
{
    Task *task = NULL;
    Problem *problem = invocation_get_task(invocation, invocation_value(invocation, "TASK"), &task);
    if (problem) {
        return problem;
    }
    call_t call = {.operation = "recover_task"};
    problem = send_choice(invocation, task, &call);
    if (problem) {
        bool is_stale = text_equal(problem->code, "stale_error_stamp");
        return is_stale && !invocation->json ? explain_stale(invocation, task->id) : problem;
    }
    if (!invocation_value(invocation, "--no-follow")) {
        output_note(invocation->arena, STYLE_DIM, "Recovering with %s.",
                    proto_text(call.request, "action"));
        return follow_changed_task(invocation, task);
    }
    if (invocation->json) {
        output_json(call.json);
    } else {
        print_task_line(invocation, call.result);
    }
    return NULL;
}

const command_t RECOVER_COMMANDS[] = {
    {
        "task recover",
        "Recover from a failure with one of the actions that it offers",
        .parameters = PARAMETERS(
            TASK_PARAMETER,
            {"ACTION", .optional = true,
             .help =
                 "retry_launch, retry_default, pick_base_branch, start_afresh or mark_review_done"},
            {"--base", "BRANCH", .help = "The branch for pick_base_branch, which it implies"},
            {"--stamp", "STAMP", .help = "Do nothing unless the failure still has this stamp"},
            {"--session", "ID", .help = "That session's failure, rather than the task's"},
            {"--no-follow", .help = "Return once the recovery has been accepted"}),
        .details = "On a terminal it asks for the action and the branch, if you name none.\n"
                   "It then streams the turn as `slipway run` does, and exits as that would.",
        .run = recover,
    },
    {0},
};
