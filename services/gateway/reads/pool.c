#include "services/gateway/reads/pool.h"

#include "common/base/problem.h"

#include <stdlib.h>

enum {
    MAX_CONNECTIONS = 4
};

struct pool {
    struct event_base *loop;
    const char *url;
    db_t *connections[MAX_CONNECTIONS];
    size_t count;
};

pool_t *pool_new(struct event_base *loop, const char *url)
{
    pool_t *pool = memory_new(sizeof *pool);
    *pool = (pool_t){.loop = loop, .url = url};
    return pool;
}

void pool_destroy(pool_t **pool)
{
    if (*pool) {
        for (size_t i = 0; i < (*pool)->count; i++) {
            db_destroy(&(*pool)->connections[i]);
        }
        free(*pool);
        *pool = NULL;
    }
}

db_t *pool_pick(pool_t *pool)
{
    db_t *best = NULL;
    for (size_t i = 0; i < pool->count; i++) {
        if (!best || db_backlog(pool->connections[i]) < db_backlog(best)) {
            best = pool->connections[i];
        }
    }
    if (!best || (db_backlog(best) > 0 && pool->count < MAX_CONNECTIONS)) {
        best = pool->connections[pool->count++] = db_new(pool->loop, pool->url);
    }
    return best;
}

Problem *pool_problem(arena_t *arena, db_outcome_t outcome)
{
    if (outcome == DB_REFUSED) {
        return problem_new(arena, 500, "internal_error",
                           "the database refused a read; the gateway's log says why");
    }
    return problem_with_hint(
        problem_new(arena, 503, "database_unavailable", "could not read from the database"),
        "Make sure that PostgreSQL is running, and that SLIPWAY_DATABASE_URL names it.");
}
