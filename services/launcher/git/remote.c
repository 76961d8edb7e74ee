#include "services/launcher/git/remote.h"

#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/failure/failure.h"
#include "services/launcher/git/names.h"
#include "services/launcher/git/signed_in.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LISTING_TIMEOUT_S = 120
};

visit_t remote_arrive(job_t *job, clone_t *clone, const CheckoutPlan *plan,
                      bool wants_pull_requests)
{
    clone->visitors++;
    clone->tickets++;
    if (wants_pull_requests) {
        clone->pull_request_ticket = clone->tickets;
    }
    return (visit_t){job, clone, plan, clone->tickets};
}

void remote_leave(const visit_t *visit)
{
    clone_t *clone = visit->clone;
    /* Whoever arrives next has a newer ticket, and cannot use these. */
    if (--clone->visitors == 0) {
        arena_reset(clone->listing.arena);
        arena_reset(clone->failed_fetch.arena);
        clone->known_commit[0] = '\0';
    }
}

static void share(shared_outcome_t *shared, int64_t last_ticket, const char *ref, outcome_t outcome)
{
    arena_reset(shared->arena);
    shared->last_ticket = last_ticket;
    shared->ref = arena_text(shared->arena, ref);
    shared->outcome = outcome;
    shared->outcome.output = arena_text(shared->arena, outcome.output);
    shared->outcome.messages = arena_text(shared->arena, outcome.messages);
    shared->outcome.credential_name =
        outcome.credential_name ? arena_text(shared->arena, outcome.credential_name) : NULL;
}

static void ask(const visit_t *visit)
{
    job_t *job = visit->job;
    clone_t *clone = visit->clone;
    int64_t last_ticket = clone->tickets;
    int64_t timeout_s = job->yard->service->settings.git_timeout_s;
    place_t place = clone->place;
    place.timeout_s = timeout_s < LISTING_TIMEOUT_S ? timeout_s : LISTING_TIMEOUT_S;
    /* Repeating a pattern adds nothing to the answer. */
    bool pull_requests = clone->pull_request_ticket > clone->listing.last_ticket;
    outcome_t outcome =
        signed_in_run(job, clone, visit->plan, &place,
                      WORDS("ls-remote", "--symref", "--", clone->url, "HEAD", "refs/heads/*",
                            pull_requests ? "refs/pull/*/head" : "HEAD",
                            clone->is_local ? "refs/remotes/origin/*" : "HEAD"));
    if (job_ok(job)) {
        share(&clone->listing, last_ticket, "", outcome);
    }
}

const char *remote_list(const visit_t *visit)
{
    job_t *job = visit->job;
    clone_t *clone = visit->clone;
    job->stage = FAILURE_FACTS__STAGE__RESOLVE;
    /* To git, a folder that it may not read looks like one that is missing. */
    if (clone->url[0] == '/' && access(clone->url, R_OK | X_OK) != 0 && errno == EACCES) {
        job_fail(job, FAILURE_FACTS__CAUSE__PERMISSION_DENIED, NULL, strerror(EACCES));
    }
    gate_enter(&clone->asking, 1, job->fiber);
    if (clone->listing.last_ticket < visit->ticket) {
        ask(visit);
    }
    gate_leave(&clone->asking);
    if (job_ok(job) && !clone->listing.outcome.succeeded) {
        command_fail(job, &clone->listing.outcome);
    }
    return job_ok(job) ? clone->listing.outcome.output : NULL;
}

/* An interrupted fetch can leave a commit without its files, so its whole history is checked. */
static bool has_history(job_t *job, clone_t *clone, const char *commit)
{
    if (text_equal(clone->known_commit, commit)) {
        return true;
    }
    if (!clone_exists(clone) || !GIT_ASK(job, &clone->place, "rev-list", "--quiet", "--objects",
                                         commit, "--not", "--glob=refs/slipway/fetched/*", "--")) {
        return false;
    }
    snprintf(clone->known_commit, sizeof clone->known_commit, "%s", commit);
    return true;
}

void remote_track(job_t *job, const clone_t *clone, const char *ref, const char *commit)
{
    static const char HEADS[] = "refs/heads/";
    if (text_starts_with(ref, HEADS)) {
        ref = arena_printf(job->arena, "refs/remotes/origin/%s", ref + strlen(HEADS));
    }
    if (text_starts_with(ref, "refs/remotes/")) {
        GIT_ASK(job, &clone->place, "update-ref", ref, commit);
    }
}

#define FETCH                                                                                      \
    "fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow"

static outcome_t run_fetch(const visit_t *visit, const char *pruning, const char *url,
                           const char *refspec)
{
    const place_t *place = &visit->clone->place;
    outcome_t outcome = signed_in_run(visit->job, visit->clone, visit->plan, place,
                                      WORDS(FETCH, pruning, "--", url, refspec));
    /* A new tag a/b clashes with a tag a that the remote has deleted, or that an agent has made. */
    if (!outcome.succeeded && job_ok(visit->job) && strstr(outcome.messages, "refs/tags/")) {
        outcome = signed_in_run(visit->job, visit->clone, visit->plan, place,
                                WORDS(FETCH, pruning, "--no-tags", "--", url, refspec));
    }
    return outcome;
}

/* A user's partial clone cannot send the files of old commits, but its origin can. */
static bool fetch_what_was_filtered(const visit_t *visit)
{
    job_t *job = visit->job;
    const clone_t *clone = visit->clone;
    if (!clone->is_local) {
        return false;
    }
    const char *partial = GIT_ASK(job, &(place_t){.folder = clone->url}, "config", "--type=bool",
                                  "--get", "remote.origin.promisor");
    const char *upstream = text_equal(partial, "true") ? clone_upstream(job, clone) : NULL;
    const char *refspec = "+refs/heads/*:refs/slipway/fetched/upstream/*";
    return upstream && run_fetch(visit, "--prune", upstream, refspec).succeeded;
}

/* Gives the commit that arrived. Hold `writing`. */
static const char *fetch(const visit_t *visit, const char *url, const char *ref)
{
    job_t *job = visit->job;
    clone_t *clone = visit->clone;
    shared_outcome_t *failed = &clone->failed_fetch;
    int64_t last_ticket = clone->tickets;
    /* Under its own name, a new branch a/b would clash with a branch a that was deleted. */
    const char *target =
        arena_printf(job->arena, "refs/slipway/fetched/%s", name_digest(job->arena, ref));
    if (failed->last_ticket < visit->ticket || !text_equal(failed->ref, ref)) {
        const char *refspec = arena_printf(job->arena, "+%s:%s", ref, target);
        outcome_t outcome = run_fetch(visit, "--no-prune", url, refspec);
        if (!outcome.succeeded && text_equal(url, clone->url) && fetch_what_was_filtered(visit)) {
            outcome = run_fetch(visit, "--no-prune", url, refspec);
        }
        if (outcome.succeeded || !job_ok(job)) {
            return GIT(job, &clone->place, "rev-parse", "--verify",
                       arena_printf(job->arena, "%s^{commit}", target));
        }
        share(failed, last_ticket, ref, outcome);
    }
    command_fail(job, &failed->outcome);
    return NULL;
}

/* By the time that this job has its turn, another may have fetched the commit. */
static const char *fetch_in_turn(const visit_t *visit, const char *ref, const char *commit)
{
    job_t *job = visit->job;
    clone_t *clone = visit->clone;
    if (!clone_exists(clone)) {
        job_progress(job, "Cloning %s", visit->plan->repository->name);
    }
    gate_enter(&clone->writing, 1, job->fiber);
    if (!clone_exists(clone)) {
        clone_create(job, clone, commit);
    }
    if (!has_history(job, clone, commit)) {
        const char *fetched = fetch(visit, clone->url, ref);
        commit = has_history(job, clone, commit) ? commit : fetched;
    }
    gate_leave(&clone->writing);
    return commit;
}

const char *remote_fetch(const visit_t *visit, const char *ref, const char *commit)
{
    job_t *job = visit->job;
    job->stage = FAILURE_FACTS__STAGE__FETCH;
    if (!has_history(job, visit->clone, commit)) {
        commit = fetch_in_turn(visit, ref, commit);
    }
    remote_track(job, visit->clone, ref, commit);
    return job_ok(job) ? commit : NULL;
}

const char *remote_fetch_upstream(const visit_t *visit, const char *ref)
{
    job_t *job = visit->job;
    const char *url = clone_upstream(job, visit->clone);
    if (!url) {
        job_fail(job, FAILURE_FACTS__CAUSE__REF_NOT_FOUND, NULL, "");
        return NULL;
    }
    gate_enter(&visit->clone->writing, 1, job->fiber);
    const char *commit = fetch(visit, url, ref);
    gate_leave(&visit->clone->writing);
    return commit;
}

Problem *remote_problem(job_t *job, const char *repository_name)
{
    if (!job->failure) {
        return NULL;
    }
    const Failure *failure = failure_describe(
        job->arena, job->failure, &(failure_context_t){.repository_name = repository_name});
    return problem_with_hint(problem_new(job->arena, 502, failure->cause, "%s", failure->message),
                             arena_printf(job->arena, "%s The stamp in the launcher's log is %s.",
                                          failure->hint, job->failure->error_stamp));
}
