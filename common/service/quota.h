/* Shares a bounded queue among workspaces, so that overload falls on the one that causes it.
 *
 * A holder is refused once it has four times what is still free. Alone it can so take four fifths
 * of the capacity, and there is always room for one that holds little. */
#pragma once

#include "common/base/problem.h"

#include <stdbool.h>

typedef struct quota quota_t;

quota_t *quota_new(size_t capacity);
void quota_destroy(quota_t **quota);

MUST_CHECK bool quota_take(quota_t *quota, const char *holder, size_t amount);
void quota_give_back(quota_t *quota, const char *holder, size_t amount);

/* What an item of this size counts as: one, and one more for every 16 KiB. */
size_t quota_weight(size_t bytes);
/* 429 `too_many_requests`. `what` is such as "requests in flight". */
Problem *quota_problem(arena_t *arena, const char *what);
