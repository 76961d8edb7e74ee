/* SLIPWAY_SIMULATION_SEEDS=N runs N seeds, from SLIPWAY_SIMULATION_FIRST_SEED or 1.
 * SLIPWAY_SIMULATION_SEED=N runs one, and prints
 * its trace. */
#include "common/base/text.h"
#include "tests/simulation/simulation.h"
#include "tests/unit/unit.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    QUICK_SEEDS = 60,
    REPLAYED_SEEDS = 3
};

static int64_t number_from(const char *variable, int64_t fallback)
{
    int64_t value = 0;
    return text_to_integer(text_or(getenv(variable), ""), &value) ? value : fallback;
}

static bool passes(int64_t seed, bool traces)
{
    const char *violation = simulate((uint64_t)seed, traces);
    if (violation) {
        printf("SLIPWAY_SIMULATION_SEED=%" PRId64 ": %s\n", seed, violation);
        fflush(stdout);
    }
    return !violation;
}

static void the_guarantees_hold_in_every_situation(UNUSED void **state)
{
    int64_t count = number_from("SLIPWAY_SIMULATION_SEEDS", QUICK_SEEDS);
    int64_t failed = 0;
    int64_t first = number_from("SLIPWAY_SIMULATION_FIRST_SEED", 1);
    for (int64_t seed = first; seed < first + count; seed++) {
        failed += !passes(seed, false);
    }
    printf("%" PRId64 " of %" PRId64 " seeds passed, and reached:\n", count - failed, count);
    bool every_situation_was_reached = coverage_report();
    assert_int_equal(failed, 0);
    assert_true(every_situation_was_reached);
}

static void a_seed_replays_exactly(UNUSED void **state)
{
    uint64_t digests[REPLAYED_SEEDS];
    for (uint64_t i = 0; i < REPLAYED_SEEDS; i++) {
        simulate(i, false);
        digests[i] = simulation.digest;
    }
    for (uint64_t i = REPLAYED_SEEDS; i-- > 0;) {
        simulate(i, false);
        assert_int_equal(simulation.digest, digests[i]);
    }
    assert_int_not_equal(digests[0], digests[1]);
}

/* A failed assertion in the product ends the program, and must not take the seed with it. */
static void on_abort(UNUSED int signal_number)
{
    printf("SLIPWAY_SIMULATION_SEED=%" PRIu64 ": aborted\n", simulation.seed);
    fflush(stdout);
}

int main(void)
{
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort}, NULL);
    int64_t only = number_from("SLIPWAY_SIMULATION_SEED", -1);
    if (only >= 0) {
        return passes(only, true) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_guarantees_hold_in_every_situation),
        cmocka_unit_test(a_seed_replays_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
