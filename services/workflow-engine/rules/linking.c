/* Tying a row to the pull request that was opened from it, so that the gate asks by number. */
#include "services/workflow-engine/rules/commands.h"

Problem *task_link_pull_request(decision_t *decision, const OpenedPullRequest *opened)
{
    const PullRequest *pull_request = opened ? opened->pull_request : NULL;
    if (!pull_request) {
        return problem_invalid(decision->arena, "opened", "the command names no pull request");
    }
    TaskRepository *row = task_row(decision->task, pull_request->task_repository_id);
    if (!row) {
        return problem_not_found(decision->arena, "task_repository_id", "repository row",
                                 pull_request->task_repository_id);
    }
    if (row->pr_number && row->pr_number != pull_request->pr_number) {
        return problem_new(decision->arena, 409, "pull_request_exists",
                           "pull request #%d is open, but the checkout has since got #%d",
                           pull_request->pr_number, row->pr_number);
    }
    if (!row->pr_number) {
        row->pr_number = pull_request->pr_number;
        history_add(decision, EVENT__KIND__PULL_REQUEST_OPENED)->detail =
            arena_printf(decision->arena, "#%d", row->pr_number);
    }
    decision->outcome->existed = opened->existed;
    return NULL;
}
