#include "services/cli/manage/commands.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/command/request.h"
#include "services/cli/terminal/grid.h"

static const char *state_in_words(arena_t *arena, const PullRequest *pull_request)
{
    if (pull_request->draft && pull_request->state == PULL_REQUEST__STATE__OPEN) {
        return "draft";
    }
    return text_or(proto_enum_name(arena, &pull_request__state__descriptor, pull_request->state),
                   "unknown");
}

static void print_list(arena_t *arena, const PullRequestList *list, const char *task_id)
{
    if (list->n_pull_requests == 0) {
        output_note(arena, STYLE_DIM,
                    "The task has no pull request. Open one with: slipway task pr %s --open",
                    task_short_id(task_id));
        return;
    }
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "NUMBER", "STATE", "URL", "TITLE");
    for (size_t i = 0; i < list->n_pull_requests; i++) {
        const PullRequest *one = list->pull_requests[i];
        GRID_ROW(&grid, arena_printf(arena, "#%d", one->pr_number), state_in_words(arena, one),
                 one->url, one->title);
    }
    grid_print(&grid);
}

static Problem *list_pull_requests(invocation_t *invocation)
{
    static const char *const FOR_OPENING[] = {"--title", "--body", "--draft", "--repo"};
    for (size_t i = 0; i < COUNT_OF(FOR_OPENING); i++) {
        if (invocation_value(invocation, FOR_OPENING[i])) {
            return usage_problem(invocation->arena, "%s needs --open", FOR_OPENING[i]);
        }
    }
    TaskRequest *request = PROTO_NEW(invocation->arena, task_request);
    request->task_id = invocation_value(invocation, "TASK");
    call_t call = {.operation = "list_pull_requests", .request = request};
    Problem *problem = client_send(invocation->client, invocation->arena, &call);
    if (!problem && invocation->json) {
        output_json(call.json);
    } else if (!problem) {
        print_list(invocation->arena, call.result, request->task_id);
    }
    return problem;
}

static Problem *prepare_opening(invocation_t *invocation, call_t *call)
{
    OpenPullRequestRequest *request = call->request;
    return task_choose_row(invocation, &request->task_repository_id);
}

static void print_opened(invocation_t *invocation, const void *result)
{
    const OpenedPullRequest *opened = result;
    const PullRequest *one = opened->pull_request;
    if (!one) {
        return;
    }
    output_note(invocation->arena, STYLE_GOOD, "Pull request #%d from %s to %s %s.", one->pr_number,
                one->head_branch, one->base_branch,
                opened->existed ? "was open already" : "is open");
    output_line(invocation->arena, "%s", one->url);
}

static Problem *list_or_open(invocation_t *invocation)
{
    return invocation_value(invocation, "--open") ? request_run(invocation)
                                                  : list_pull_requests(invocation);
}

const command_t PULL_REQUEST_COMMANDS[] = {
    {
        .name = "task pr",
        .summary = "List a task's pull requests, or open one",
        .details = "--open opens one from the task's pushed branch to its base. If that branch "
                   "has an open one already, it is shown and left unchanged.",
        .parameters = PARAMETERS(
            TASK_PARAMETER, {"--open", .help = "Open a pull request"},
            {"--title", "TEXT", .field = "title", .help = "Its title; by default the task's"},
            {"--body", "TEXT", .field = "body", .from_stdin = true, .help = "Its description"},
            {"--draft", .field = "draft", .help = "Open it as a draft"},
            {"--repo", "NAME",
             .help = "The repository, or the id of the task's row, if it has several"}),
        .run = list_or_open,
        .operation = "open_pull_request",
        .prepare = prepare_opening,
        .print = print_opened,
    },
    {0},
};
