/* What GitHub's JSON says about pull requests. Any part of it may be missing or of another type. */
#pragma once

#include "common/base/arena.h"
#include "proto/records.pb-c.h"

#include <jansson.h>
#include <stdbool.h>

/* NULL if it is no pull request. */
PullRequest *pull_request_read(arena_t *arena, const json_t *json, const char *task_repository_id);
/* Its head is the key's branch, in the key's repository and not in a fork. After a redirect, that
 * repository goes by the name that GitHub now gives it. */
bool pull_request_is_of_branch(const json_t *json, const PullRequestKey *key, bool redirected);

typedef enum {
    DECLINED_OTHERWISE,
    DECLINED_HEAD_MISSING,
    DECLINED_BASE_MISSING,
    DECLINED_NO_COMMITS,
    DECLINED_NO_DRAFTS,
    DECLINED_EXISTS,
} declined_t;

/* Why GitHub answered 422 to opening one. */
declined_t pull_request_declined(const json_t *json);
