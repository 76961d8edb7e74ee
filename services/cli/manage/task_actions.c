#include "services/cli/manage/task_actions.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/command/request.h"
#include "services/cli/run/checkouts.h"
#include "services/cli/run/follow.h"
#include "services/cli/run/permission.h"

#include <assert.h>

Problem *task_act_and_follow(invocation_t *invocation)
{
    if (!invocation_value(invocation, "--follow")) {
        return request_run(invocation);
    }
    call_t call = {0};
    Task *before = NULL;
    Problem *problem = request_build(invocation, &call);
    if (!problem) {
        problem = invocation_get_task(invocation, invocation_value(invocation, "TASK"), &before);
    }
    problem = problem ? problem : client_send(invocation->client, invocation->arena, &call);
    return problem ? problem : follow_changed_task(invocation, before);
}

Problem *task_follow(invocation_t *invocation)
{
    Task *task = NULL;
    Problem *problem = invocation_get_task(invocation, invocation_value(invocation, "TASK"), &task);
    return problem ? problem
                   : follow_task(invocation, (follow_options_t){.task = task, .onlooker = true});
}

Problem *task_prepare_creation(invocation_t *invocation, call_t *call)
{
    CreateTaskRequest *request = call->request;
    if (text_blank(request->description) && text_blank(request->title)) {
        return usage_problem(invocation->arena, "a task needs a PROMPT or a --title");
    }
    return checkouts_add(invocation, NULL, request);
}

/* Sets `found` to the task's messages that have the status. */
static Problem *find_messages(invocation_t *invocation, Message__Status status, MessageList *found)
{
    ListMessagesRequest *request = PROTO_NEW(invocation->arena, list_messages_request);
    request->task_id = invocation_value(invocation, "TASK");
    call_t call = {.operation = "get_task_conversation", .request = request};
    Problem *problem = client_list(invocation->client, invocation->arena, &call);
    const MessageList *all = call.result;
    message_list__init(found);
    for (size_t i = 0; !problem && i < all->n_messages; i++) {
        if (all->messages[i]->status == status) {
            PROTO_PUSH(invocation->arena, found, messages, all->messages[i]);
        }
    }
    return problem;
}

static Problem *find_question(invocation_t *invocation, const char *id, const Message **question)
{
    arena_t *arena = invocation->arena;
    MessageList pending;
    Problem *problem = find_messages(invocation, MESSAGE__STATUS__PENDING, &pending);
    if (problem) {
        return problem;
    }
    if (text_empty(id) && pending.n_messages > 1) {
        return problem_with_hint(
            usage_problem(arena, "%zu requests wait for an answer", pending.n_messages),
            "Name one with --message; `slipway task messages` shows their ids.");
    }
    for (size_t i = 0; i < pending.n_messages; i++) {
        if (text_empty(id) || text_equal(pending.messages[i]->id, id)) {
            *question = pending.messages[i];
            return NULL;
        }
    }
    return problem_new(arena, 409, "nothing_to_answer", "%s",
                       text_empty(id) ? "the task is not waiting for a permission"
                                      : "that request is not waiting for an answer");
}

Problem *task_prepare_answer(invocation_t *invocation, call_t *call)
{
    arena_t *arena = invocation->arena;
    AnswerPermissionRequest *request = call->request;
    const Message *question = NULL;
    Problem *problem = find_question(invocation, request->message_id, &question);
    if (problem) {
        return problem;
    }
    assert(question);
    const char *answer = invocation_value(invocation, "ANSWER");
    const PermissionOption *option = permission_choose(arena, question, text_or(answer, ""));
    if (!option) {
        permission_describe(arena, question);
        return problem_with_hint(
            answer ? usage_problem(arena, "\"%s\" is none of the options", answer)
                   : usage_problem(arena, "ANSWER is missing"),
            arena_printf(arena, "Answer with: %s", permission_command(arena, question)));
    }
    request->message_id = question->id;
    request->option_id = option->option_id;
    return NULL;
}

Problem *task_prepare_withdrawal(invocation_t *invocation, call_t *call)
{
    MessageRequest *request = call->request;
    if (!text_empty(request->message_id)) {
        return NULL;
    }
    MessageList queued;
    Problem *problem = find_messages(invocation, MESSAGE__STATUS__QUEUED, &queued);
    if (problem) {
        return problem;
    }
    if (queued.n_messages == 0) {
        return problem_new(invocation->arena, 409, "nothing_to_withdraw",
                           "the task has no queued message");
    }
    request->message_id = queued.messages[queued.n_messages - 1]->id;
    return NULL;
}
