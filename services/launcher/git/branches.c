#include "services/launcher/git/branches.h"

#include "common/base/problem.h"
#include "services/launcher/git/branch_page.h"
#include "services/launcher/git/remote.h"
#include "services/launcher/git/synthetic.h"

enum {
    MAX_WAITING_LISTS = 256
};

Problem *branches_answer(job_t *job, const ListBranchesRequest *request, BranchList *list)
{
    Problem *problem = branch_page_check(job->arena, request);
    if (problem) {
        return problem;
    }
    if (job->workbench->n_checkouts != 1 || !job->workbench->checkouts[0]->repository) {
        return problem_invalid(job->arena, "id", "the request names no repository");
    }
    if (job->yard->waiting_lists == MAX_WAITING_LISTS) {
        return problem_new(job->arena, 503, "launcher_busy",
                           "too many lists of branches are waiting for their remotes");
    }
    job->yard->waiting_lists++;
    const Repository *repository = job->workbench->checkouts[0]->repository;
    clone_t *clone =
        clone_open(job, clone_name(job, repository), synthetic_resolve(job, repository));
    visit_t visit = remote_arrive(job, clone, job->workbench->checkouts[0], false);
    const char *listing = remote_list(&visit);
    if (listing) {
        *list = *branch_page(job->arena, listing, clone->is_local, request);
    }
    remote_leave(&visit);
    job->yard->waiting_lists--;
    return remote_problem(job, repository->name);
}
