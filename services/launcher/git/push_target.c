#include "services/launcher/git/push_target.h"

#include "common/api/git_names.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "services/launcher/git/disk.h"

#include <string.h>
#include <strings.h>

static const char *push_url(job_t *job, const place_t *clone, const char *remote)
{
    return text_empty(remote) ? NULL
                              : GIT_ASK(job, clone, "remote", "get-url", "--push", "--", remote);
}

/* That of the remote which the base tracks, or else of origin, or else of the only remote. */
static const char *upstream_url(const checkout_t *checkout)
{
    job_t *job = checkout->job;
    const place_t clone = {.folder = checkout->clone->url};
    const char *key =
        arena_printf(job->arena, "branch.%s.remote", checkout->record->row->base_branch);
    const char *url = push_url(job, &clone, GIT_ASK(job, &clone, "config", "--get", key));
    url = url ? url : push_url(job, &clone, "origin");
    url = url ? url : push_url(job, &clone, GIT_ASK(job, &clone, "remote"));
    bool is_relative = url && !strchr("/~", url[0]) && url[strcspn(url, ":/")] != ':';
    return is_relative ? disk_join(job, clone.folder, url) : url;
}

static const char *common_folder(job_t *job, const char *path)
{
    return GIT_ASK(job, &(place_t){.folder = "/"}, "-C", path, "rev-parse",
                   "--path-format=absolute", "--git-common-dir");
}

static bool leads_into_clone(const checkout_t *checkout, const char *url)
{
    job_t *job = checkout->job;
    const char *path = text_starts_with(url, "file://") ? url + strlen("file://") : url;
    const char *folder = path[0] == '/' ? common_folder(job, path) : NULL;
    return folder && text_equal(folder, common_folder(job, checkout->clone->url));
}

static Problem *find_url(const checkout_t *checkout, push_target_t *target)
{
    job_t *job = checkout->job;
    if (checkout->plan->credential) {
        /* Not the address on the disk, which an agent could have changed. */
        target->url = checkout->plan->repository->url;
        return NULL;
    }
    const char *own = checkout->clone->url;
    target->url = checkout->clone->is_local ? upstream_url(checkout) : own;
    if (!checkout->clone->is_local || (target->url && !leads_into_clone(checkout, target->url))) {
        return NULL;
    }
    return problem_with_hint(
        problem_new(job->arena, 409, "no_upstream", "the local clone has no remote to push to"),
        "Add one with `git remote add`, or bring the work into the clone with `slipway task "
        "pull`.");
}

static Problem *check_pull_request(const checkout_t *checkout, const PullRequest *pull_request,
                                   const char *url)
{
    arena_t *arena = checkout->job->arena;
    int number = checkout->plan->row->pr_number;
    if (!pull_request || git_branch_fault(pull_request->head_branch)) {
        return problem_with_hint(problem_new(arena, 409, "pull_request_unknown",
                                             "cannot tell the branch of pull request #%d", number),
                                 "Check the repository's GitHub name with `slipway repo show`.");
    }
    if (pull_request->state == PULL_REQUEST__STATE__MERGED ||
        pull_request->state == PULL_REQUEST__STATE__CLOSED) {
        return problem_with_hint(
            problem_new(arena, 409, "pr_already_closed", "pull request #%d is no longer open",
                        number),
            "Reopen it, or bring the work into your clone with `slipway task pull`.");
    }
    /* A branch of the same name anywhere else is somebody else's work. */
    const char *destination =
        text_or(git_github_repository(arena, url), checkout->plan->repository->github);
    if (text_empty(destination) || strcasecmp(pull_request->head_repository, destination) != 0) {
        return problem_with_hint(
            problem_new(arena, 409, "head_in_fork",
                        "the branch of pull request #%d is in another repository (%s)", number,
                        text_or(pull_request->head_repository, "since deleted")),
            "Bring the work into your clone with `slipway task pull`, and push it from there.");
    }
    return NULL;
}

Problem *push_target_find(const checkout_t *checkout, const PullRequest *pull_request,
                          push_target_t *target)
{
    Problem *problem = find_url(checkout, target);
    if (problem) {
        return problem;
    }
    if (!checkout->plan->row->pr_number) {
        target->branch = text_or(checkout->record->head_branch, checkout->record->row->branch);
        return NULL;
    }
    target->branch = pull_request ? pull_request->head_branch : NULL;
    return check_pull_request(checkout, pull_request, target->url);
}
