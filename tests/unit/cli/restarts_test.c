#include "services/cli/up/restarts.h"

#include "tests/unit/unit.h"

enum {
    MINUTE_MS = 60000,
    MANY_DEATHS = 100
};

static void a_first_death_is_answered_at_once(UNUSED void **state)
{
    restarts_t restarts = {0};
    assert_int_equal(restarts_after_death(&restarts, 1, false), 0);
}

static void a_child_that_keeps_dying_waits_longer_up_to_a_limit(UNUSED void **state)
{
    restarts_t restarts = {0};
    int64_t previous_ms = restarts_after_death(&restarts, MINUTE_MS, false);
    for (int i = 0; i < MANY_DEATHS; i++) {
        int64_t delay_ms = restarts_after_death(&restarts, 1, false);
        assert_true(delay_ms >= previous_ms);
        previous_ms = delay_ms;
    }
    assert_int_equal(previous_ms, 5000);
    assert_int_equal(restarts_after_death(&restarts, MINUTE_MS, false), 0);
    assert_int_equal(restarts_after_death(&restarts, 1, false), 0);
}

static void a_child_that_never_worked_is_given_up(UNUSED void **state)
{
    restarts_t restarts = {0};
    int deaths = 1;
    while (deaths < MANY_DEATHS && restarts_after_death(&restarts, 1, false) != RESTART_NEVER) {
        deaths++;
    }
    assert_int_equal(deaths, 9);
}

static void being_killed_is_never_held_against_a_child(UNUSED void **state)
{
    restarts_t restarts = {0};
    for (int i = 0; i < MANY_DEATHS; i++) {
        assert_true(restarts_after_death(&restarts, 1, true) != RESTART_NEVER);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_first_death_is_answered_at_once),
        cmocka_unit_test(a_child_that_keeps_dying_waits_longer_up_to_a_limit),
        cmocka_unit_test(a_child_that_never_worked_is_given_up),
        cmocka_unit_test(being_killed_is_never_held_against_a_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
