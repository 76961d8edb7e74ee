#include "services/launcher/git/upkeep.h"

#include "common/base/clock.h"
#include "common/base/id.h"

enum {
    PERIOD_MS = 60 * 60 * 1000
};

static void collect_garbage(job_t *job)
{
    const clone_t *clone = job->request;
    if (!clone_exists(clone)) {
        return;
    }
    /* Reflogs hold earlier shelves, and commits that an agent's reset or rebase left behind. The
     * rest is git's default: it does nothing until enough has piled up, and spares what is new. */
    GIT(job, &clone->place, "-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "-c",
        "gc.reflogExpire=never", "-c", "gc.reflogExpireUnreachable=never", "-c",
        "gc.pruneExpire=2.weeks.ago", "gc", "--auto", "--quiet");
}

/* A failure is in the log, and the next upkeep tries again. */
static void on_finished(UNUSED job_t *job)
{
}

void upkeep_request(yard_t *yard, clone_t *clone)
{
    if (clock_monotonic_ms() < clone->next_upkeep_ms) {
        return;
    }
    clone->next_upkeep_ms = clock_monotonic_ms() + PERIOD_MS;
    arena_t *arena = arena_new();
    job_start(yard, id_new(arena), NULL, collect_garbage, on_finished)->request = clone;
    arena_destroy(&arena);
}
