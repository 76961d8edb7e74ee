/* SLIPWAY_SIMULATION_SEED=N runs one seed, and SLIPWAY_SIMULATION_SEEDS=N the first N. */
#include "common/base/text.h"
#include "tests/simulation/simulation.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum {
    QUICK_SEEDS = 400
};

static int64_t number_from(const char *variable, int64_t fallback)
{
    int64_t value = 0;
    return text_to_integer(text_or(getenv(variable), ""), &value) ? value : fallback;
}

static void the_guarantees_hold_for_random_workflows_and_faults(void **state)
{
    int64_t only = number_from("SLIPWAY_SIMULATION_SEED", 0);
    int64_t last = only ? only : number_from("SLIPWAY_SIMULATION_SEEDS", QUICK_SEEDS);
    for (int64_t seed = only ? only : 1; seed <= last; seed++) {
        simulate(*state, (uint64_t)seed);
        arena_reset(*state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_guarantees_hold_for_random_workflows_and_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
