#include "services/launcher/git/arranging.h"

#include "services/launcher/git/shelf.h"
#include "services/launcher/git/synthetic.h"

#include <unistd.h>

typedef struct {
    arranged_fn *done;
    void *context;
} arrangement_t;

static void shelve_steps(job_t *job)
{
    checkout_t *checkouts = checkout_open_all(job);
    for (size_t i = 0; checkouts && i < job->workbench->n_checkouts; i++) {
        /* A checkout that cannot be shelved stays where it is, which loses nothing. The log says
         * why, and asking again would not help. */
        shelf_put(&checkouts[i]);
        job->failure = NULL;
    }
    if (checkouts) {
        rmdir(checkout_task_folder(job)); /* fails, as it should, if anything is left in it */
    }
    job->failure = NULL;
}

static void restore_steps(job_t *job)
{
    checkout_t *checkouts = checkout_open_all(job);
    for (size_t i = 0; checkouts && i < job->workbench->n_checkouts; i++) {
        if (checkouts[i].record->phase == CHECKOUT_RECORD__PHASE__SHELVED) {
            /* If this fails, the next start tries again, and can show the failure. */
            checkout_make_task_folder(job);
            shelf_restore(&checkouts[i]);
            job->failure = NULL;
        }
    }
    job->failure = NULL;
}

static void on_arrange_finished(job_t *job)
{
    const arrangement_t *arrangement = job->request;
    arrangement->done(arrangement->context, job_ok(job));
}

void arranging_start(yard_t *yard, const char *task_id, const Order__Arrange *arrange,
                     arranged_fn *done, void *context)
{
    job_fn *steps = arrange->shelved ? shelve_steps : restore_steps;
    job_t *job = job_start_unless_busy(yard, task_id, arrange->workbench,
                                       arrange->discarded ? synthetic_discard_checkouts : steps,
                                       on_arrange_finished);
    job->request = arena_copy(job->arena, &(arrangement_t){done, context}, sizeof(arrangement_t));
}
