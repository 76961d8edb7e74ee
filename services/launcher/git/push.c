#include "services/launcher/git/push.h"

#include "common/base/problem.h"
#include "common/base/text.h"
#include "services/launcher/git/disk.h"
#include "services/launcher/git/push_target.h"
#include "services/launcher/git/remote.h"
#include "services/launcher/git/signed_in.h"
#include "services/launcher/git/work.h"

#include <string.h>

/* The agent may commit again before a query is repeated, and nobody asked to push that. */
static const char *commit_of_query(checkout_t *checkout, const char *query_id, const char *head)
{
    CheckoutRecord *record = checkout->record;
    if (!text_equal(record->push_query_id, query_id)) {
        record->push_query_id = query_id;
        record->push_query_commit = head;
        checkout_enter(checkout, record->phase);
    }
    return record->push_query_commit;
}

/* Git LFS uploads from a hook, and the launcher runs none. */
static void push_large_files(const checkout_t *checkout, const place_t *place, const char *url,
                             const char *commit)
{
    job_t *job = checkout->job;
    if (disk_has(disk_join(job, checkout->clone->place.git_dir, "lfs/objects"))) {
        outcome_t outcome = signed_in_run(job, checkout->clone, checkout->plan, place,
                                          WORDS("lfs", "push", "--", url, commit));
        if (!outcome.succeeded) {
            command_fail(job, &outcome);
        }
    }
}

/* The words of a failed launch suit a remote that cannot be reached, but not these. */
static Problem *refusal(const checkout_t *checkout, const outcome_t *outcome, const char *branch)
{
    job_t *job = checkout->job;
    const char *name = checkout->plan->repository->name;
    if (strstr(outcome->output, "\t[rejected]")) {
        return problem_with_hint(
            problem_new(job->arena, 409, "not_fast_forward",
                        "branch \"%s\" on the remote has commits that the checkout lacks", branch),
            "Ask the agent to fetch that branch and merge it, then push again.");
    }
    command_fail(job, outcome);
    if (!job->failure) {
        return NULL;
    }
    const char *stamp = job->failure->error_stamp;
    if (strstr(outcome->output, "\t[remote rejected]")) {
        return problem_with_hint(
            problem_new(job->arena, 409, "push_rejected", "the remote refused the push to \"%s\"",
                        branch),
            arena_printf(job->arena,
                         "The branch may be protected. The launcher's log has the remote's reason, "
                         "under %s.",
                         stamp));
    }
    Problem *problem = remote_problem(job, name);
    if (job->failure->cause == FAILURE_FACTS__CAUSE__GIT_FAILED) {
        problem->detail = "git failed while pushing";
    }
    const char *pusher =
        checkout->plan->credential ? "the repository's credential" : "the launcher's user";
    return problem_with_hint(
        problem, arena_printf(job->arena,
                              "Check that %s can push to the repository without a prompt, then "
                              "push again. The stamp in the launcher's log is %s.",
                              pusher, stamp));
}

static Problem *send_commit(checkout_t *checkout, const push_target_t *target, Pushed *pushed)
{
    job_t *job = checkout->job;
    place_t place = checkout->clone->place;
    job->stage = FAILURE_FACTS__STAGE__FETCH;
    push_large_files(checkout, &place, target->url, pushed->commit);
    const char *ref = arena_printf(job->arena, "refs/heads/%s", target->branch);
    outcome_t outcome = signed_in_run(
        job, checkout->clone, checkout->plan, &place,
        WORDS("push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no", "--",
              target->url, arena_printf(job->arena, "%s:%s", pushed->commit, ref)));
    if (!outcome.succeeded) {
        return refusal(checkout, &outcome, target->branch);
    }
    pushed->up_to_date = strstr(outcome.output, "\n=\t") != NULL;
    remote_track(job, checkout->clone, ref, pushed->commit);
    checkout->record->pushed_commit = pushed->commit;
    checkout_enter(checkout, checkout->record->phase);
    return NULL;
}

Problem *push_answer(job_t *job, const Query *query, Pushed *pushed)
{
    Problem *problem = NULL;
    checkout_t *checkout =
        work_choose_checkout(job, query->push_task->task_repository_id, &problem);
    if (!checkout) {
        return problem;
    }
    push_target_t target = {0};
    problem = push_target_find(checkout, query->pull_request, &target);
    problem = problem ? problem : work_check_settled(checkout, "push");
    work_t work = problem ? (work_t){0} : work_find(checkout, true);
    if (problem || !job_ok(job)) {
        return problem;
    }
    const TaskRepository *row = checkout->record->row;
    if (text_equal(work.head, row->start_commit) && text_equal(target.branch, row->branch)) {
        return problem_with_hint(
            problem_new(job->arena, 409, "nothing_to_push", "the task has made no commit"),
            work.has_uncommitted ? "Commit its work first." : "");
    }
    pushed->task_repository_id = row->id;
    pushed->branch = target.branch;
    pushed->commit = commit_of_query(checkout, query->id, work.head);
    pushed->has_uncommitted = work.has_uncommitted;
    return send_commit(checkout, &target, pushed);
}
