#include "services/cli/manage/publishing.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/command/request.h"
#include "services/cli/git_command.h"
#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/terminal/wording.h"

#include <stdlib.h>
#include <string.h>

/* As git would choose it for a commit made here, short of guessing from the machine's name. */
static const char *own_setting(arena_t *arena, const char *variable, const char *key)
{
    git_output_t configured = GIT(arena, ".", "config", "--get", key);
    return text_or(getenv(variable), configured.succeeded ? configured.output : "");
}

static void add_own_identity(arena_t *arena, CommitRequest *request)
{
    bool is_named = !text_empty(request->author_name) || !text_empty(request->author_email);
    const char *name =
        text_or(request->author_name, own_setting(arena, "GIT_AUTHOR_NAME", "user.name"));
    const char *email =
        text_or(request->author_email, own_setting(arena, "GIT_AUTHOR_EMAIL", "user.email"));
    if (is_named || (*name && *email)) {
        request->author_name = text_repair(arena, name, strlen(name));
        request->author_email = text_repair(arena, email, strlen(email));
    }
}

/* "slipway task VERB" for the checkout that this invocation names. */
static const char *command_for_checkout(invocation_t *invocation, const char *verb)
{
    arena_t *arena = invocation->arena;
    const char *words[] = {"slipway", "task",
                           verb,      invocation_value(invocation, "TASK"),
                           "--repo",  invocation_value(invocation, "--repo")};
    size_t count = invocation_value(invocation, "--repo") ? COUNT_OF(words) : COUNT_OF(words) - 2;
    return wording_shell(arena, words, count);
}

Problem *publishing_prepare_commit(invocation_t *invocation, call_t *call)
{
    CommitRequest *request = call->request;
    if (text_blank(request->message)) {
        return usage_problem(invocation->arena, "MESSAGE is empty");
    }
    add_own_identity(invocation->arena, request);
    return task_choose_row(invocation, &request->task_repository_id);
}

static void print_committed(arena_t *arena, const Committed *committed)
{
    output_line(arena, "Committed %.12s on %s, as %s <%s>.", committed->commit,
                text_or(committed->branch, "a detached HEAD"), committed->author_name,
                committed->author_email);
}

void publishing_print_commit(invocation_t *invocation, const void *result)
{
    print_committed(invocation->arena, result);
    output_labelled(invocation->arena, stderr, "Push:", command_for_checkout(invocation, "push"));
}

static Problem *commit_first(invocation_t *invocation, const PushRequest *push, const char *message)
{
    arena_t *arena = invocation->arena;
    if (text_blank(message)) {
        return usage_problem(arena, "the message of --commit is empty");
    }
    /* A printed command that was pasted as it stood. A push cannot be taken back. */
    if (text_equal(message, "…")) {
        return usage_problem(arena, "put a commit message in the place of \"…\"");
    }
    CommitRequest *request = PROTO_NEW(arena, commit_request);
    request->task_id = push->task_id;
    request->task_repository_id = push->task_repository_id;
    request->message = message;
    add_own_identity(arena, request);
    Committed *committed = NULL;
    Problem *problem = client_call(invocation->client, arena, "commit_task", request, &committed);
    if (!problem && !invocation->json) {
        print_committed(arena, committed);
    }
    /* So that the same command can be given again after a push that failed. */
    return problem && text_equal(problem->code, "nothing_to_commit") ? NULL : problem;
}

static const char *commit_and_push_command(invocation_t *invocation)
{
    return arena_printf(invocation->arena, "%s --commit \"…\"",
                        command_for_checkout(invocation, "push"));
}

/* The API's hints serve every client, and so name no command. */
static Problem *add_command_to_hint(invocation_t *invocation, Problem *problem)
{
    arena_t *arena = invocation->arena;
    const char *command = NULL;
    if (text_equal(problem->code, "nothing_to_push") && !text_empty(problem->hint)) {
        command = commit_and_push_command(invocation);
    } else if (text_equal(problem->code, "not_fast_forward")) {
        const char *words[] = {"slipway", "run", "--task", invocation_value(invocation, "TASK"),
                               arena_printf(arena,
                                            "A push failed: %s. Fetch that branch and merge it.",
                                            problem->detail)};
        command = wording_shell(arena, words, COUNT_OF(words));
    }
    if (command && !invocation->json) {
        problem->hint = arena_printf(arena, "%s\n  %s", problem->hint, command);
    }
    return problem;
}

static bool is_on_github(invocation_t *invocation, const Task *task, const TaskRepository *row)
{
    const RepositoryList *list = objects_list(invocation, "list_repositories", task->workspace_id);
    for (size_t i = 0; list && i < list->n_repositories; i++) {
        if (text_equal(list->repositories[i]->id, row->repository_id)) {
            return !text_empty(list->repositories[i]->github);
        }
    }
    return false;
}

static bool could_open_pull_request(invocation_t *invocation, const char *row_id)
{
    Task *task = NULL;
    if (invocation_get_task(invocation, invocation_value(invocation, "TASK"), &task)) {
        return false;
    }
    for (size_t i = 0; i < task->n_repositories; i++) {
        const TaskRepository *row = task->repositories[i];
        if (text_equal(row->id, row_id)) {
            return row->pr_number == 0 && is_on_github(invocation, task, row);
        }
    }
    return false;
}

static void print_pushed(invocation_t *invocation, const Pushed *pushed)
{
    arena_t *arena = invocation->arena;
    if (pushed->up_to_date) {
        output_line(arena, "Branch %s on the remote is at %.12s already.", pushed->branch,
                    pushed->commit);
    } else {
        output_line(arena, "Pushed %.12s to %s.", pushed->commit, pushed->branch);
    }
    if (pushed->has_uncommitted) {
        output_note(arena, STYLE_ALERT, "Uncommitted work was left out. Add it with: %s",
                    commit_and_push_command(invocation));
    } else if (could_open_pull_request(invocation, pushed->task_repository_id)) {
        output_note(arena, STYLE_DIM, "Open a pull request with: %s --open",
                    command_for_checkout(invocation, "pr"));
    }
}

Problem *publishing_push(invocation_t *invocation)
{
    PushRequest *request = PROTO_NEW(invocation->arena, push_request);
    request->task_id = invocation_value(invocation, "TASK");
    Problem *problem = task_choose_row(invocation, &request->task_repository_id);
    const char *message = invocation_value(invocation, "--commit");
    if (!problem && message) {
        problem = commit_first(invocation, request, message);
    }
    if (problem) {
        return problem;
    }
    call_t call = {.operation = "push_task", .request = request};
    problem = client_send(invocation->client, invocation->arena, &call);
    if (problem) {
        return add_command_to_hint(invocation, problem);
    }
    if (invocation->json) {
        output_json(call.json);
    } else {
        print_pushed(invocation, call.result);
    }
    return NULL;
}
