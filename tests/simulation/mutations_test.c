/* The simulation must notice when a safeguard is taken out of the product. */
#include "tests/simulation/mutation.h"
#include "tests/simulation/simulation.h"
#include "tests/unit/unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_SEEDS = 600
};

mutation_t mutation;

/* Some seed breaks that guarantee without the safeguard, and none with it. */
static void assert_caught(mutation_t removed, const char *expected)
{
    mutation = MUTATION_NONE;
    assert_null(simulate(1, false));
    for (uint64_t seed = 1; seed <= MAX_SEEDS; seed++) {
        mutation = removed;
        const char *violation = simulate(seed, false);
        if (violation && strstr(violation, expected)) {
            printf("seed %" PRIu64 ": %s\n", seed, violation);
            mutation = MUTATION_NONE;
            assert_null(simulate(seed, false));
            return;
        }
    }
    fail_msg("no seed caught it; does its patch in CMakeLists.txt still match the product?");
}

static void it_catches_a_removed_stamp_check(UNUSED void **state)
{
    assert_caught(MUTATION_STAMP, "agent ");
}

static void it_catches_a_removed_step_lock(UNUSED void **state)
{
    assert_caught(MUTATION_LOCK, "over its WIP limit");
}

static void it_catches_an_engine_that_forgets_a_grant(UNUSED void **state)
{
    assert_caught(MUTATION_GRANT, "reached an agent again");
}

static void it_catches_a_launcher_that_writes_without_its_grant(UNUSED void **state)
{
    assert_caught(MUTATION_NONCE, "reached an agent again");
}

static void it_catches_an_engine_that_does_not_wait_out_a_lease(UNUSED void **state)
{
    assert_caught(MUTATION_LEASE, "outlives its execution");
}

static void it_catches_a_launcher_that_forgets_ended_executions(UNUSED void **state)
{
    assert_caught(MUTATION_TOMBSTONE, "for no committed execution");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_catches_a_removed_stamp_check),
        cmocka_unit_test(it_catches_a_removed_step_lock),
        cmocka_unit_test(it_catches_an_engine_that_forgets_a_grant),
        cmocka_unit_test(it_catches_a_launcher_that_writes_without_its_grant),
        cmocka_unit_test(it_catches_an_engine_that_does_not_wait_out_a_lease),
        cmocka_unit_test(it_catches_a_launcher_that_forgets_ended_executions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
