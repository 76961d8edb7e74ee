#include "tests/unit/unit.h"

#include "common/base/clock.h"

static const int64_t LEAP_DAY_US = INT64_C(1709210096) * MICROSECONDS_PER_SECOND;

static int64_t parsed(const char *text)
{
    int64_t time_us = 0;
    assert_true(clock_parse(text, &time_us));
    return time_us;
}

static void times_are_written_in_utc_with_microseconds(void **state)
{
    assert_string_equal(clock_format(*state, LEAP_DAY_US + 7), "2024-02-29T12:34:56.000007Z");
    assert_string_equal(clock_format(*state, -1), "1969-12-31T23:59:59.999999Z");
    assert_string_equal(clock_format(*state, parsed("0099-01-01T00:00:00Z")),
                        "0099-01-01T00:00:00.000000Z");
}

static void any_zone_and_precision_is_read(UNUSED void **state)
{
    assert_int_equal(parsed("2024-02-29T12:34:56Z"), LEAP_DAY_US);
    assert_int_equal(parsed("2024-02-29T18:04:56.5+05:30"), LEAP_DAY_US + 500000);
    assert_int_equal(parsed("2024-02-29T04:34:56.123456789-08:00"), LEAP_DAY_US + 123456);
}

static void what_is_written_reads_back(void **state)
{
    for (int64_t time_us = -36 * LEAP_DAY_US; time_us < 2 * LEAP_DAY_US;
         time_us += LEAP_DAY_US / 97) {
        assert_int_equal(parsed(clock_format(*state, time_us)), time_us);
    }
}

static void text_that_is_no_time_is_refused(UNUSED void **state)
{
    static const char *const TEXTS[] = {"",
                                        "2024-02-29",
                                        "2024-02-29T12:34:56",
                                        "2024-13-01T00:00:00Z",
                                        "2024-02-29T12:34:56Z!",
                                        "2023-02-29T00:00:00Z",
                                        "9999-12-31T23:59:59-01:00",
                                        "0000-01-01T00:00:00+01:00"};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        int64_t time_us = 0;
        assert_false(clock_parse(TEXTS[i], &time_us));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(times_are_written_in_utc_with_microseconds),
        ARENA_TEST(any_zone_and_precision_is_read),
        ARENA_TEST(what_is_written_reads_back),
        ARENA_TEST(text_that_is_no_time_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
