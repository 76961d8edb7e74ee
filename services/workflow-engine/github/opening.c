#include "services/workflow-engine/github/opening.h"

#include "common/base/clock.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/github/replies.h"

#include <stdlib.h>

enum {
    /* GitHub itself gives up on a request after this long. */
    POST_TIMEOUT_S = 10
};

typedef struct {
    arena_t *arena;
    github_t *github;
    PullRequestKey *key;
    const char *base_branch;
    const OpenPullRequestRequest *request;
    bool posted;
    github_opening_fn *done;
    void *context;
} opening_t;

static void finish(opening_t *opening, opening_result_t result)
{
    arena_t *arena = opening->arena;
    opening->done(opening->context, &result);
    arena_destroy(&arena);
}

static void succeed(opening_t *opening, PullRequest *pull_request, bool existed)
{
    OpenedPullRequest *opened = PROTO_NEW(opening->arena, opened_pull_request);
    opened->pull_request = pull_request;
    opened->existed = existed;
    finish(opening, (opening_result_t){.opened = opened});
}

static void fail(opening_t *opening, FailureFacts__Cause cause)
{
    finish(opening, (opening_result_t){.fault = github_fault(opening->arena, cause)});
}

static Problem *refusal_for(const opening_t *opening, declined_t reason)
{
    static const char PUSH[] = "Commit and push the work with `slipway task push`, then try again.";
    arena_t *arena = opening->arena;
    const char *repository = opening->key->github;
    const char *head = opening->key->branch;
    switch (reason) {
    case DECLINED_HEAD_MISSING:
        return problem_with_hint(problem_new(arena, 409, "branch_not_pushed",
                                             "branch \"%s\" has not been pushed to %s", head,
                                             repository),
                                 PUSH);
    case DECLINED_NO_COMMITS:
        return problem_with_hint(problem_new(arena, 409, "no_commits",
                                             "branch \"%s\" of %s has no commit that \"%s\" lacks",
                                             head, repository, opening->base_branch),
                                 PUSH);
    case DECLINED_BASE_MISSING:
        return problem_with_hint(problem_new(arena, 409, "base_branch_missing",
                                             "base branch \"%s\" does not exist in %s",
                                             opening->base_branch, repository),
                                 "Push the base branch, then try again.");
    case DECLINED_NO_DRAFTS:
        return problem_invalid(arena, "draft", "%s cannot have draft pull requests", repository);
    case DECLINED_EXISTS:
        return problem_with_hint(problem_new(arena, 409, "pull_request_exists",
                                             "branch \"%s\" of %s already has a pull request", head,
                                             repository),
                                 "GitHub does not list it yet. Try again in a moment.");
    default:
        return problem_with_hint(
            problem_new(arena, 409, "github_declined",
                        "GitHub declined to open a pull request from branch \"%s\" of %s", head,
                        repository),
            "Open it on GitHub, which will say why.");
    }
}

static void look_for_open_one(opening_t *opening);

static void on_posted(void *context, const github_reply_t *reply)
{
    opening_t *opening = context;
    PullRequest *made =
        pull_request_read(opening->arena, reply->json, opening->key->task_repository_id);
    declined_t reason = pull_request_declined(reply->json);
    if (reply->status == 422 && reason == DECLINED_EXISTS) {
        look_for_open_one(opening); /* another request has won the race */
    } else if (reply->status == 422) {
        finish(opening, (opening_result_t){.refusal = refusal_for(opening, reason)});
    } else if (reply->failed || !made) {
        fail(opening, reply->failed ? reply->cause : FAILURE_FACTS__CAUSE__PROTOCOL_ERROR);
    } else {
        succeed(opening, made, false);
    }
}

static void post(opening_t *opening)
{
    const OpenPullRequestRequest *request = opening->request;
    json_t *fields =
        json_pack("{ss ss ss ss sb}", "title", request->title, "body", request->body, "head",
                  opening->key->branch, "base", opening->base_branch, "draft", request->draft);
    char *body = json_dumps(fields, JSON_COMPACT);
    json_decref(fields);
    if (!body) {
        finish(opening, (opening_result_t){.refusal = refusal_for(opening, DECLINED_OTHERWISE)});
        return;
    }
    opening->posted = true;
    github_ask(github_for(opening->github, opening->key->credential, opening->key->credential_host),
               github_url(opening->github, opening->arena, "/repos/%s/pulls", opening->key->github),
               body, clock_monotonic_ms() + POST_TIMEOUT_S * INT64_C(1000), on_posted, opening);
    free(body);
}

/* One branch may have open pull requests to several bases. Only the one to ours is the task's. */
static PullRequest *open_one(const opening_t *opening, const PullRequestLookup *lookup)
{
    for (size_t i = 0; i < lookup->n_pull_requests; i++) {
        PullRequest *found = lookup->pull_requests[i];
        if (found->state == PULL_REQUEST__STATE__OPEN &&
            (opening->key->pr_number || text_equal(found->base_branch, opening->base_branch))) {
            return found;
        }
    }
    return NULL;
}

static void on_looked_up(void *context, const PullRequestLookup *lookup)
{
    opening_t *opening = context;
    PullRequest *found = open_one(opening, lookup);
    if (found) {
        succeed(opening, found, true);
    } else if (lookup->fault) {
        finish(opening, (opening_result_t){.fault = lookup->fault});
    } else if (opening->key->pr_number) {
        Problem *refusal =
            problem_new(opening->arena, 409, "pull_request_exists",
                        "the checkout already has pull request #%d, which is no longer open",
                        opening->key->pr_number);
        refusal->hint = "Reopen it on GitHub, or do further work in a new task.";
        finish(opening, (opening_result_t){.refusal = refusal});
    } else if (opening->posted) {
        finish(opening, (opening_result_t){.refusal = refusal_for(opening, DECLINED_EXISTS)});
    } else {
        post(opening);
    }
}

static void look_for_open_one(opening_t *opening)
{
    PullRequestLookup question = PULL_REQUEST_LOOKUP__INIT;
    question.keys = &opening->key;
    question.n_keys = 1;
    github_look_up(opening->github, &question, on_looked_up, opening);
}

void github_open(github_t *github, const PullRequestKey *key, const char *base_branch,
                 const OpenPullRequestRequest *request, github_opening_fn *done, void *context)
{
    arena_t *arena = arena_new();
    opening_t *opening = ARENA_NEW(arena, opening_t);
    *opening = (opening_t){
        .arena = arena,
        .github = github,
        .key = proto_copy(arena, key),
        .base_branch = base_branch,
        .request = request,
        .done = done,
        .context = context,
    };
    look_for_open_one(opening);
}
