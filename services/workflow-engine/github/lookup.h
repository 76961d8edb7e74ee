/* Questions for GitHub that change nothing. Each is answered exactly once, within five seconds,
 * and never from within the call that asks it. What a callback is given lasts for that call. */
#pragma once

#include "proto/records.pb-c.h"
#include "services/workflow-engine/github/client.h"

enum {
    GITHUB_LOOKUP_TIMEOUT_S = 5
};

typedef void github_lookup_fn(void *context, const PullRequestLookup *answered);
/* Fills in a copy of the question, which has at least one key. */
void github_look_up(github_t *github, const PullRequestLookup *question, github_lookup_fn *done,
                    void *context);

/* `fault` is NULL if all is well. failure_describe puts it in words. */
typedef void github_check_fn(void *context, const FailureFacts *fault);
/* Whether GitHub answers and takes our token and, unless `repository` ("owner/name") is empty,
 * whether we may read that repository's pull requests. */
void github_check(github_t *github, const char *repository, github_check_fn *done, void *context);

FailureFacts *github_fault(arena_t *arena, FailureFacts__Cause cause);
