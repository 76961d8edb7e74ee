/* Where a checkout's commits go. */
#pragma once

#include "services/launcher/git/checkout.h"

typedef struct {
    const char *url;
    const char *branch;
} push_target_t;

/* `pull_request` is the row's as GitHub has it now, or NULL. Fills in the target, or refuses. */
Problem *push_target_find(const checkout_t *checkout, const PullRequest *pull_request,
                          push_target_t *target);
