#include "services/launcher/git/remote_check.h"

#include "common/base/proto.h"
#include "common/failure/check.h"
#include "services/launcher/git/start_point.h"
#include "services/launcher/git/synthetic.h"

typedef struct {
    CheckoutPlan *plan;
    const char *base;
    checked_fn *done;
    void *context;
} remote_check_t;

static void check_steps(job_t *job)
{
    remote_check_t *check = job->request;
    const Repository *repository = check->plan->repository;
    clone_t *clone =
        clone_open(job, clone_name(job, repository), synthetic_resolve(job, repository));
    check->base = start_point_find_base(job, clone, check->plan);
}

static void on_finished(job_t *job)
{
    const remote_check_t *check = job->request;
    arena_t *arena = job->arena;
    const char *name = check->plan->repository->name;
    CheckReport *report = PROTO_NEW(arena, check_report);
    if (job->failure) {
        check_add_failure(arena, report, CHECK__SUBJECT__REPOSITORY, name, job->failure);
    } else if (job->abandoned) {
        check_add(arena, report, CHECK__SUBJECT__REPOSITORY, name, CHECK__STATUS__UNKNOWN,
                  "too many requests wait for it already");
    } else {
        check_add(arena, report, CHECK__SUBJECT__REPOSITORY, name, CHECK__STATUS__OK,
                  arena_printf(arena, "tasks start from \"%s\"", check->base));
    }
    check->done(check->context, report);
}

void remote_check_start(yard_t *yard, const Probe *probe, checked_fn *done, void *context)
{
    /* It belongs to no task, so the repository's id names its lane. */
    job_t *job = job_start_unless_busy(yard, probe->repository->id, NULL, check_steps, on_finished);
    remote_check_t *check = ARENA_NEW(job->arena, remote_check_t);
    *check = (remote_check_t){
        .plan = PROTO_NEW(job->arena, checkout_plan), .done = done, .context = context};
    check->plan->row = PROTO_NEW(job->arena, task_repository);
    check->plan->repository = proto_copy(job->arena, probe->repository);
    check->plan->credential = probe->credential ? proto_copy(job->arena, probe->credential) : NULL;
    job->request = check;
}
