#include "services/launcher/git/work.h"

#include "common/base/problem.h"
#include "common/base/text.h"
#include "services/launcher/git/disk.h"
#include "services/launcher/git/snapshot.h"

#include <strings.h>

static const struct {
    const char *sign; /* in the worktree's own folder of the clone */
    const char *name;
} OPERATIONS_UNDER_WAY[] = {
    {"rebase-merge", "rebase"},          {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
    {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},  {"BISECT_LOG", "bisection"},
};

static Problem *check_choice(job_t *job, const char *row_id)
{
    if (job->workbench->n_checkouts == 0) {
        return problem_new(job->arena, 409, "no_checkout", "the task has no repository");
    }
    if (job->workbench->n_checkouts > 1 && text_empty(row_id)) {
        return problem_invalid(job->arena, "task_repository_id",
                               "the task has several repositories, so one must be named");
    }
    return NULL;
}

checkout_t *work_choose_checkout(job_t *job, const char *row_id, Problem **problem)
{
    *problem = check_choice(job, row_id);
    checkout_t *checkouts = *problem ? NULL : checkout_open_all(job);
    if (!checkouts) {
        return NULL;
    }
    for (size_t i = 0; i < job->workbench->n_checkouts; i++) {
        const CheckoutPlan *plan = checkouts[i].plan;
        if (!text_empty(row_id) && strcasecmp(row_id, plan->row->id) != 0) {
            continue;
        }
        if (!checkout_was_finished(&checkouts[i])) {
            *problem = problem_new(job->arena, 409, "no_checkout",
                                   "repository \"%s\" is not checked out", plan->repository->name);
            return NULL;
        }
        job->row_id = plan->row->id;
        return &checkouts[i];
    }
    *problem = problem_not_found(job->arena, "task_repository_id", "task repository", row_id);
    return NULL;
}

work_t work_find(const checkout_t *checkout, bool skip_unreadable)
{
    job_t *job = checkout->job;
    const CheckoutRecord *record = checkout->record;
    const place_t *clone = &checkout->clone->place;
    if (checkout_is_live(checkout)) {
        snapshot_t snapshot;
        snapshot_take(checkout, skip_unreadable, &snapshot);
        disk_remove_file(job, snapshot.place.index);
        return (work_t){snapshot.head, snapshot.commit, snapshot.has_uncommitted};
    }
    if (record->phase == CHECKOUT_RECORD__PHASE__SHELVED && *record->work_commit) {
        work_t work = {record->work_commit, record->work_commit, record->has_uncommitted};
        if (work.has_uncommitted) {
            work.head = GIT(job, clone, "rev-parse", "--verify",
                            arena_printf(job->arena, "%s^", work.commit));
        }
        return work;
    }
    const char *head = GIT(job, clone, "rev-parse", "--verify", checkout_branch_ref(checkout));
    return (work_t){head, head, false};
}

Problem *work_check_settled(const checkout_t *checkout, const char *verb)
{
    job_t *job = checkout->job;
    for (size_t i = 0; i < COUNT_OF(OPERATIONS_UNDER_WAY); i++) {
        if (disk_has(disk_join(job, checkout->place.git_dir, OPERATIONS_UNDER_WAY[i].sign))) {
            return problem_with_hint(problem_new(job->arena, 409, "operation_in_progress",
                                                 "could not %s in the middle of a %s", verb,
                                                 OPERATIONS_UNDER_WAY[i].name),
                                     "Ask the agent to finish or abort it, then try again.");
        }
    }
    return NULL;
}
