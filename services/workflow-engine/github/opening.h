/* Opens a pull request, unless its branch has an open one. It is therefore safe to repeat. */
#pragma once

#include "proto/api.pb-c.h"
#include "services/workflow-engine/github/lookup.h"

/* Exactly one of the three is set. It lasts for the callback. */
typedef struct {
    const OpenedPullRequest *opened;
    const Problem *refusal;
    const FailureFacts *fault;
} opening_result_t;

typedef void github_opening_fn(void *context, const opening_result_t *result);

/* The key gives the head. The arguments must last until `done`, which is called exactly once. */
void github_open(github_t *github, const PullRequestKey *key, const char *base_branch,
                 const OpenPullRequestRequest *request, github_opening_fn *done, void *context);
