#include "tests/unit/unit.h"

#include "services/error-projector/webhooks/backoff.h"

static const backoff_t BACKOFF = {{5, 300}, 2};

static verdict_t judge(void **state, long status, const char *retry_after, int64_t setbacks)
{
    http_reply_t reply = {.status = status, .retry_after = retry_after, .error = "refused"};
    return backoff_judge(*state, &BACKOFF, &reply, setbacks, 0);
}

static void pauses_are_a_list_of_seconds(UNUSED void **state)
{
    static const char *const WRONG[] = {"", "5,", ",5", "0", "-1", "5s", "86401", "5;6"};
    backoff_t backoff;
    assert_true(backoff_parse("5, 86400", &backoff));
    assert_int_equal(backoff.count, 2);
    assert_int_equal(backoff.delays_s[1], 86400);
    for (size_t i = 0; i < COUNT_OF(WRONG); i++) {
        assert_false(backoff_parse(WRONG[i], &backoff));
    }
}

static void each_setback_takes_the_next_pause_until_none_is_left(void **state)
{
    assert_int_equal(judge(state, 500, "", 0).retry_ms, 5000);
    assert_int_equal(judge(state, 0, "", 1).retry_ms, 300000);
    assert_int_equal(judge(state, 500, "", 2).retry_ms, 0);
    assert_string_equal(judge(state, 0, "", 0).error, "refused");
    assert_string_equal(judge(state, 299, "", 0).error, "");
}

static void jitter_adds_up_to_a_tenth(void **state)
{
    http_reply_t reply = {.status = 500};
    assert_int_equal(backoff_judge(*state, &BACKOFF, &reply, 0, 500).retry_ms, 5500);
    assert_int_equal(backoff_judge(*state, &BACKOFF, &reply, 0, 501).retry_ms, 5000);
}

static void a_receiver_may_ask_for_patience_within_limits(void **state)
{
    assert_int_equal(judge(state, 503, "120", 0).retry_ms, 120000);
    assert_int_equal(judge(state, 503, "-7", 0).retry_ms, 5000);
    assert_int_equal(judge(state, 503, "soon", 0).retry_ms, 5000);
    assert_int_equal(judge(state, 503, "9223372036854775807", 0).retry_ms, 86400000);
    assert_int_equal(judge(state, 429, "120", 0).rest_ms, 60000);
    assert_int_equal(judge(state, 502, "", 0).rest_ms, 1000);
    assert_int_equal(judge(state, 500, "", 0).rest_ms, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(pauses_are_a_list_of_seconds),
        ARENA_TEST(each_setback_takes_the_next_pause_until_none_is_left),
        ARENA_TEST(jitter_adds_up_to_a_tenth),
        ARENA_TEST(a_receiver_may_ask_for_patience_within_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
