#include "services/launcher/git/start_point.h"

#include "common/api/git_names.h"
#include "common/base/text.h"
#include "services/launcher/git/listing.h"
#include "services/launcher/git/remote.h"

#include <string.h>

enum {
    MAX_NAME_ATTEMPTS = 100
};

typedef struct {
    const char *name; /* as a person knows it */
    const char *ref;
    const char *commit; /* NULL if the remote does not list it */
    FailureFacts__Cause cause_if_missing;
} target_t;

static target_t find_ref(job_t *job, const char *listing, const char *ref)
{
    return (target_t){ref, ref, listing_commit(job->arena, listing, ref),
                      FAILURE_FACTS__CAUSE__REF_NOT_FOUND};
}

/* A user's clone knows its origin's branches without having a branch of its own for each. */
static target_t find_branch(const visit_t *visit, const char *listing, const char *branch)
{
    job_t *job = visit->job;
    target_t target = find_ref(job, listing, arena_printf(job->arena, "refs/heads/%s", branch));
    if (!target.commit && visit->clone->is_local) {
        const char *prefix = text_starts_with(branch, "origin/") ? "" : "origin/";
        target =
            find_ref(job, listing, arena_printf(job->arena, "refs/remotes/%s%s", prefix, branch));
    }
    target.name = branch;
    return target;
}

static target_t find_base(const visit_t *visit, const char *listing, const CheckoutPlan *plan)
{
    job_t *job = visit->job;
    if (listing_empty(listing)) {
        job_fail(job, FAILURE_FACTS__CAUSE__REPOSITORY_EMPTY, NULL, "");
        return (target_t){0};
    }
    const char *branch = text_or(plan->row->base_branch, plan->repository->default_branch);
    if (text_empty(branch)) {
        branch = listing_default_branch(job->arena, listing);
        if (!branch || git_branch_fault(branch)) {
            job_fail(job, FAILURE_FACTS__CAUSE__DEFAULT_BRANCH_UNRESOLVED, NULL, "");
            return (target_t){0};
        }
    }
    target_t base = find_branch(visit, listing, branch);
    base.cause_if_missing = FAILURE_FACTS__CAUSE__BRANCH_NOT_FOUND;
    return base;
}

static target_t find_head(const visit_t *visit, const char *listing, const TaskRepository *row,
                          target_t base)
{
    arena_t *arena = visit->job->arena;
    if (row->pr_number) {
        return find_ref(visit->job, listing,
                        arena_printf(arena, "refs/pull/%d/head", row->pr_number));
    }
    return text_blank(row->checkout_branch) ? base
                                            : find_branch(visit, listing, row->checkout_branch);
}

/* The names that the row's branch may take, in order, less those that the remote has. */
static entries_t find_names(const visit_t *visit, const char *listing, const TaskRepository *row)
{
    job_t *job = visit->job;
    entries_t names = {0};
    bool remote_has_some =
        strstr(listing, name_branch(job->arena, job->workbench->title, row->id, 1)) != NULL;
    for (int attempt = 1; attempt <= MAX_NAME_ATTEMPTS; attempt++) {
        const char *name = name_branch(job->arena, job->workbench->title, row->id, attempt);
        if (!remote_has_some || !find_branch(visit, listing, name).commit) {
            ARENA_PUSH(job->arena, names.items, names.count, name);
        }
    }
    return names;
}

static const char *first_unused(job_t *job, const clone_t *clone, entries_t names)
{
    for (size_t i = 0; i < names.count && job_ok(job); i++) {
        const char *ref = arena_printf(job->arena, "refs/heads/%s", names.items[i]);
        if (text_empty(GIT(job, &clone->place, "for-each-ref", "--count=1", ref))) {
            return names.items[i];
        }
    }
    job_fail(job, FAILURE_FACTS__CAUSE__GIT_FAILED, NULL, "every name for the branch is taken");
    return NULL;
}

static void require(job_t *job, const target_t *target)
{
    if (!target->commit) {
        job_fail(job, target->cause_if_missing, target->name, "");
    }
}

static const char *fetch(const visit_t *visit, const target_t *target)
{
    job_t *job = visit->job;
    if (!job_ok(job)) {
        return NULL;
    }
    const char *commit = target->commit ? remote_fetch(visit, target->ref, target->commit)
                                        : remote_fetch_upstream(visit, target->ref);
    if (job->failure && job->failure->cause == FAILURE_FACTS__CAUSE__REF_NOT_FOUND) {
        job->failure->cause = target->cause_if_missing;
        job->failure->ref = target->name;
    }
    return commit;
}

static void find_and_fetch(const visit_t *visit, const CheckoutPlan *plan, start_point_t *start)
{
    job_t *job = visit->job;
    const char *listing = remote_list(visit);
    if (!listing) {
        return;
    }
    target_t base = find_base(visit, listing, plan);
    target_t head = find_head(visit, listing, plan->row, base);
    target_t edited = find_ref(job, listing, "HEAD");
    entries_t names = find_names(visit, listing, plan->row);
    require(job, &base);
    start->base_branch = job_ok(job) ? base.name : NULL;
    /* A user's clone rarely has the heads of pull requests, which its origin is then asked for. */
    if (!plan->row->pr_number || !visit->clone->is_local) {
        require(job, &head);
    }

    start->base_commit = fetch(visit, &base);
    start->commit = start->base_commit;
    if (!plan->row->pr_number && !text_blank(plan->row->checkout_branch)) {
        start->head_branch = git_plain_branch(text_or(head.ref, ""));
    }
    if (!text_equal(head.ref, base.ref)) {
        start->commit = fetch(visit, &head);
    }
    if (plan->row->include_changes && visit->clone->is_local) {
        require(job, &edited);
        start->edited_commit = fetch(visit, &edited);
    }
    job->stage = FAILURE_FACTS__STAGE__CHECKOUT;
    start->branch = first_unused(job, visit->clone, names);
}

bool start_point_find(job_t *job, clone_t *clone, const CheckoutPlan *plan, start_point_t *start)
{
    *start = (start_point_t){0};
    visit_t visit = remote_arrive(job, clone, plan, plan->row->pr_number != 0);
    find_and_fetch(&visit, plan, start);
    remote_leave(&visit);
    return job_ok(job);
}

const char *start_point_find_base(job_t *job, clone_t *clone, const CheckoutPlan *plan)
{
    visit_t visit = remote_arrive(job, clone, plan, false);
    const char *listing = remote_list(&visit);
    target_t base = listing ? find_base(&visit, listing, plan) : (target_t){0};
    require(job, &base);
    remote_leave(&visit);
    return job_ok(job) ? base.name : NULL;
}
