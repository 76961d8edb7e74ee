/* One page of the branches in a listing, under the names by which a base may name them. Pure. */
#pragma once

#include "common/base/arena.h"
#include "proto/api.pb-c.h"

#include <stdbool.h>

/* NULL if its `cursor` can be used. */
Problem *branch_page_check(arena_t *arena, const ListBranchesRequest *request);
/* For a checked request. With `is_local`, the branches of the clone's origin count too. The result
 * shares nothing with the listing. */
BranchList *branch_page(arena_t *arena, const char *listing, bool is_local,
                        const ListBranchesRequest *request);
