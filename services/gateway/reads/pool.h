/* A few connections for reads, opened as the load needs them. */
#pragma once

#include "common/db/db.h"
#include "proto/domain.pb-c.h"

typedef struct pool pool_t;

/* `url` must outlive it. */
pool_t *pool_new(struct event_base *loop, const char *url);
void pool_destroy(pool_t **pool);

/* The least busy connection. */
db_t *pool_pick(pool_t *pool);

/* What to tell a caller whose read did not succeed. */
Problem *pool_problem(arena_t *arena, db_outcome_t outcome);
