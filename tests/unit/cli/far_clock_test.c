#include "services/cli/storm/far_clock.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define AHEAD_US INT64_C(86400000000)

static void assert_within_error(const far_clock_t *clock, int64_t its_us, int64_t ours_us)
{
    assert_true(llabs(far_clock_to_ours(clock, its_us) - ours_us) <=
                far_clock_error_us(clock, its_us));
}

static void slow_readings_do_not_spoil_a_quick_one(UNUSED void **state)
{
    far_clock_t clock = {0};
    far_clock_take(&clock, 1000, AHEAD_US + 1100, 1200);
    far_clock_take(&clock, 2000, AHEAD_US + 90000, 91000);

    assert_within_error(&clock, AHEAD_US + 90000, 90000);
    assert_true(far_clock_error_us(&clock, AHEAD_US + 90000) < 150);
}

static void the_error_covers_a_clock_that_drifts(UNUSED void **state)
{
    far_clock_t clock = {0};
    for (int64_t now_us = 1000; now_us < 3600000000; now_us += 50000) {
        int64_t its_us = AHEAD_US + now_us + now_us / 10000;
        int64_t delay_us = now_us < 100000 ? 50 : 30000;
        far_clock_take(&clock, now_us - 50, its_us, now_us + delay_us);
        assert_within_error(&clock, its_us, now_us);
    }
}

static void a_clock_that_jumps_is_learnt_afresh(UNUSED void **state)
{
    far_clock_t clock = {0};
    far_clock_take(&clock, 1000, AHEAD_US + 1100, 1200);
    far_clock_take(&clock, 5000000, 700, 5000200);

    assert_within_error(&clock, 700, 5000100);
    assert_true(far_clock_error_us(&clock, 700) < 150);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_readings_do_not_spoil_a_quick_one),
        cmocka_unit_test(the_error_covers_a_clock_that_drifts),
        cmocka_unit_test(a_clock_that_jumps_is_learnt_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
