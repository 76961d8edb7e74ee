/* Freeing a task from the launcher that has its checkouts. */
#include "services/workflow-engine/rules/commands.h"
#include "services/workflow-engine/rules/executions.h"
#include "services/workflow-engine/rules/stranding.h"

static bool is_at_work(const TaskAggregate *task)
{
    for (size_t i = 0; i < task->n_sessions; i++) {
        if (session_in_turn(task->sessions[i]) || session_being_readied(task->sessions[i])) {
            return true;
        }
    }
    return false;
}

static Problem *check_nothing_is_lost(const decision_t *decision,
                                      const RelocateTaskRequest *request)
{
    arena_t *arena = decision->arena;
    if (task_live_executions(decision->task)) {
        const char *hint = is_at_work(decision->task)
                               ? "Wait for its turn to end, or cancel it."
                               : "It is idle. Drain its launcher, or wait for its idle timeout.";
        return problem_with_hint(
            problem_new(arena, 409, "agent_is_live", "the task has a live agent"), hint);
    }
    if (request->revision && request->revision != decision->record->revision) {
        Problem *problem =
            problem_new(arena, 409, "stale_revision",
                        "the task has changed, and may have work that is not pushed");
        problem->field = "revision";
        return problem_with_hint(problem, "Push and relocate it again.");
    }
    if (request->from_pushed && !decision->task->n_repositories) {
        Problem *problem = problem_new(arena, 409, "nothing_to_push",
                                       "the task has no repository, so its files cannot follow it");
        problem->field = "from_pushed";
        return problem_with_hint(problem, "Relocate it with --discard to leave them behind.");
    }
    for (size_t i = 0; i < request->n_unchanged_row_ids; i++) {
        if (!task_row(decision->task, request->unchanged_row_ids[i])) {
            return problem_not_found(arena, "unchanged_row_ids", "repository row",
                                     request->unchanged_row_ids[i]);
        }
    }
    return NULL;
}

Problem *task_relocate(decision_t *decision, const RelocateTaskRequest *request)
{
    if (text_empty(decision->record->launcher_id)) {
        return NULL;
    }
    Problem *problem = check_nothing_is_lost(decision, request);
    if (problem) {
        return problem;
    }
    history_add(decision, EVENT__KIND__RELOCATED);
    for (size_t i = 0; request->from_pushed && i < decision->task->n_repositories; i++) {
        TaskRepository *row = decision->task->repositories[i];
        /* A row with a pull request or a `checkout_branch` pushes to where it started. */
        if (!row->pr_number &&
            !text_in_list(row->id, request->unchanged_row_ids, request->n_unchanged_row_ids)) {
            row->checkout_branch = text_or(row->checkout_branch, row->branch);
        }
    }
    stranding_start_afresh(decision);
    return NULL;
}
