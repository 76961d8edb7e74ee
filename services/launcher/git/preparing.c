#include "services/launcher/git/preparing.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/environment.h"
#include "services/launcher/git/contents.h"
#include "services/launcher/git/disk.h"
#include "services/launcher/git/shelf.h"
#include "services/launcher/git/spare_checkouts.h"
#include "services/launcher/git/start_point.h"

#include <unistd.h>

static void build(checkout_t *checkout, const start_point_t *start)
{
    job_t *job = checkout->job;
    TaskRepository *row = proto_copy_shallow(job->arena, checkout->plan->row);
    row->base_branch = start->base_branch;
    row->branch = start->branch;
    row->start_commit = start->commit;
    checkout->record->row = row;
    checkout->record->base_commit = start->base_commit;
    checkout->record->head_branch = text_or(start->head_branch, "");
    /* Recorded first, so that whatever a crash leaves of the rest can be found and removed. */
    checkout_enter(checkout, CHECKOUT_RECORD__PHASE__MAKING);
    /* The empty old value makes git refuse a branch that exists. */
    GIT(job, &checkout->clone->place, "update-ref", checkout_branch_ref(checkout), start->commit,
        "");
    checkout_attach(checkout);
    contents_fetch_large_files(checkout, start->commit);
    if (!spare_checkouts_use(checkout, start->commit)) {
        contents_write(checkout, &checkout->place, "HEAD");
    }
    contents_add_submodules(checkout);
    if (start->edited_commit) {
        contents_add_local_edits(checkout, start->edited_commit);
    }
    /* Asked as the agent will ask: from the folder alone. */
    const char *head = GIT(job, &(place_t){.folder = checkout->place.folder}, "rev-parse", "HEAD");
    if (!text_equal(head, start->commit)) {
        job_fail(job, FAILURE_FACTS__CAUSE__GIT_FAILED, NULL, "the checkout is at another commit");
    }
    if (checkout_enter(checkout, CHECKOUT_RECORD__PHASE__NEEDS_SETUP)) {
        spare_checkouts_note_use(checkout);
    }
}

static bool make(checkout_t *checkout)
{
    job_t *job = checkout->job;
    start_point_t start = {0};
    bool found = checkout_discard(checkout) &&
                 start_point_find(job, checkout->clone, checkout->plan, &start);
    if (start.base_branch) {
        checkout->verified_row = PROTO_NEW(job->arena, task_repository);
        checkout->verified_row->id = checkout->plan->row->id;
        checkout->verified_row->base_branch = start.base_branch;
    }
    if (!found) {
        return false;
    }
    build(checkout, &start);
    FailureFacts *failure = job->failure;
    if (failure) {
        /* Leaves no stray branch. The failure is set aside, as it would stop these steps too. */
        job->failure = NULL;
        checkout_discard(checkout);
        job->failure = failure;
    }
    return job_ok(job);
}

/* An agent that empties its folder takes the link to the clone with it. */
static bool reuse(checkout_t *checkout)
{
    job_t *job = checkout->job;
    const place_t *place = &checkout->place;
    if (disk_has(place->git_dir) && disk_has(disk_join(job, place->folder, ".git"))) {
        return true;
    }
    if (rmdir(place->folder) == 0) {
        return shelf_restore(checkout);
    }
    if (!disk_has(place->git_dir)) {
        return job_fail(job, FAILURE_FACTS__CAUSE__CHECKOUT_MISSING, NULL,
                        arena_printf(job->arena, "%s is gone", place->git_dir));
    }
    return checkout_attach(checkout);
}

bool preparing_provide(checkout_t *checkout)
{
    checkout->job->stage = FAILURE_FACTS__STAGE__CHECKOUT;
    if (checkout_is_live(checkout)) {
        return reuse(checkout);
    }
    if (checkout_was_finished(checkout)) {
        return shelf_restore(checkout);
    }
    if (!text_empty(checkout->plan->row->branch)) {
        /* A fresh checkout would pass for the one that held the task's work. */
        return job_fail(checkout->job, FAILURE_FACTS__CAUSE__CHECKOUT_MISSING, NULL, "");
    }
    return make(checkout);
}

bool preparing_set_up(checkout_t *checkout)
{
    job_t *job = checkout->job;
    const Repository *repository = checkout->plan->repository;
    if (checkout->record->phase == CHECKOUT_RECORD__PHASE__READY) {
        return true;
    }
    job->stage = FAILURE_FACTS__STAGE__SETUP;
    if (!text_blank(repository->setup_command)) {
        job_progress(job, "Running the set-up command of %s", repository->name);
        child_spec_t spec = {
            .arguments = WORDS("sh", "-c", repository->setup_command),
            .environment = environment_base(job->arena).variables,
            .folder = checkout->place.folder,
            .input = -1,
            .output = -1,
            .only_chats = true,
            .timeout_s = job->yard->service->settings.setup_timeout_s,
        };
        outcome_t outcome = child_run(job, &spec);
        if (!outcome.succeeded) {
            return command_fail_as(job, &outcome, FAILURE_FACTS__CAUSE__SETUP_FAILED, NULL);
        }
    }
    return checkout_enter(checkout, CHECKOUT_RECORD__PHASE__READY);
}
