/* Asks a repository what it has, and fetches it. Jobs that do so at the same time share the
 * requests, but no job is given the outcome of one that began before it arrived. */
#pragma once

#include "services/launcher/git/clone.h"

/* One job's dealings with a remote. */
typedef struct {
    job_t *job;
    clone_t *clone;
    const CheckoutPlan *plan;
    int64_t ticket;
} visit_t;

visit_t remote_arrive(job_t *job, clone_t *clone, const CheckoutPlan *plan,
                      bool wants_pull_requests);
void remote_leave(const visit_t *visit);

/* For listing.h, or NULL. It is shared, and valid only until the job next waits. */
const char *remote_list(const visit_t *visit);
/* Makes sure that the clone has the history of `ref`, which was listed at `commit`. Gives that
 * commit, a newer one if the ref has been rewritten since, or NULL. */
const char *remote_fetch(const visit_t *visit, const char *ref, const char *commit);
/* Fetches `ref` from a local clone's own origin, and gives its commit or NULL. */
const char *remote_fetch_upstream(const visit_t *visit, const char *ref);
/* Notes that the remote's `ref` is at `commit`, for the agent and for diffs, which compare with
 * origin/main. A name that clashes is no fault. */
void remote_track(job_t *job, const clone_t *clone, const char *ref, const char *commit);

/* The job's failure in the words that a failed launch would have, or NULL if it has none. */
Problem *remote_problem(job_t *job, const char *repository_name);
