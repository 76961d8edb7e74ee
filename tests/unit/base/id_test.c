#include "tests/unit/unit.h"

#include "common/base/id.h"

#include <string.h>

static const int64_t NOW_US = INT64_C(0x0190ABCDEF12) * 1000;

static void an_id_is_a_version_7_uuid_that_starts_with_its_time(void **state)
{
    uint64_t seed = 1;
    const char *id = id_from_seed(*state, NOW_US, &seed);
    assert_true(id_valid(id));
    assert_memory_equal(id, "0190abcd-ef12-7000-", 19);
    assert_non_null(strchr("89ab", id[19]));
}

static void a_seed_gives_the_same_run_of_different_ids(void **state)
{
    uint64_t seed = 7;
    uint64_t same_seed = 7;
    const char *first = id_from_seed(*state, NOW_US, &seed);
    assert_string_equal(id_from_seed(*state, NOW_US, &same_seed), first);
    assert_string_not_equal(id_from_seed(*state, NOW_US, &seed), first);
}

static void ids_sort_by_the_microsecond(void **state)
{
    uint64_t seed = 1;
    const char *earlier = "";
    for (int64_t time_us = NOW_US; time_us < NOW_US + 2500; time_us++) {
        const char *id = id_from_seed(*state, time_us, &seed);
        assert_true(strcmp(earlier, id) < 0);
        earlier = id;
    }
}

static void either_letter_case_is_read_and_lower_case_written(void **state)
{
    uint8_t bytes[ID_BYTES];
    assert_true(id_parse("0190ABCD-ef12-7000-8000-00000000000F", bytes));
    assert_string_equal(id_format(*state, bytes), "0190abcd-ef12-7000-8000-00000000000f");
}

static void near_misses_are_no_ids(UNUSED void **state)
{
    assert_false(id_valid(""));
    assert_false(id_valid("0190abcd-ef12-7000-8000-00000000000"));
    assert_false(id_valid("0190abcd-ef12-7000-8000-00000000000f0"));
    assert_false(id_valid("0190abcd-ef12-7000-8000-00000000000g"));
    assert_false(id_valid("0190abcd0ef12-7000-8000-00000000000f"));
}

static void random_numbers_are_above_zero_and_differ(UNUSED void **state)
{
    int64_t numbers[100];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = id_random_number();
        assert_true(numbers[i] > 0);
        for (size_t earlier = 0; earlier < i; earlier++) {
            assert_int_not_equal(numbers[earlier], numbers[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(an_id_is_a_version_7_uuid_that_starts_with_its_time),
        ARENA_TEST(a_seed_gives_the_same_run_of_different_ids),
        ARENA_TEST(ids_sort_by_the_microsecond),
        ARENA_TEST(either_letter_case_is_read_and_lower_case_written),
        ARENA_TEST(near_misses_are_no_ids),
        ARENA_TEST(random_numbers_are_above_zero_and_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
