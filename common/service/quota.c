#include "common/service/quota.h"

#include "common/service/table.h"

enum {
    HELD_PER_FREE = 4,
    BYTES_PER_UNIT = 16 << 10
};

struct quota {
    size_t free;
    zhashx_t *held; /* a size_t for each holder that has any */
};

quota_t *quota_new(size_t capacity)
{
    quota_t *quota = memory_new(sizeof *quota);
    quota->free = capacity;
    quota->held = table_new_owning();
    return quota;
}

void quota_destroy(quota_t **quota)
{
    if (*quota) {
        zhashx_destroy(&(*quota)->held);
        free(*quota);
        *quota = NULL;
    }
}

bool quota_take(quota_t *quota, const char *holder, size_t amount)
{
    size_t *held = zhashx_lookup(quota->held, holder);
    if (amount > quota->free || (held && *held >= HELD_PER_FREE * quota->free)) {
        return false;
    }
    if (!held) {
        held = memory_new(sizeof *held);
        zhashx_insert(quota->held, holder, held);
    }
    *held += amount;
    quota->free -= amount;
    return true;
}

void quota_give_back(quota_t *quota, const char *holder, size_t amount)
{
    size_t *held = zhashx_lookup(quota->held, holder);
    quota->free += amount;
    *held -= amount;
    if (*held == 0) {
        zhashx_delete(quota->held, holder);
    }
}

size_t quota_weight(size_t bytes)
{
    return 1 + bytes / BYTES_PER_UNIT;
}

Problem *quota_problem(arena_t *arena, const char *what)
{
    return problem_with_hint(problem_new(arena, 429, "too_many_requests",
                                         "the workspace has too many %s; nothing was changed",
                                         what),
                             "Try again in a second.");
}
