#include "services/gateway/mcp/origin.h"
#include "tests/unit/unit.h"

static bool admits(void **state, const char *listen, const char *host, const char *origin)
{
    settings_t settings = {.listen = listen, .allowed_hosts = "one.test, Board.test"};
    return origin_check(*state, &settings, host, origin) == NULL;
}

static void a_loopback_gateway_takes_only_loopback_and_allowed_names(void **state)
{
    const char *const known[] = {"localhost:7400", "127.0.0.2", "[::1]", "[::1]:80",
                                 "board.test:8"};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        assert_true(admits(state, "[::1]:7400", known[i], ""));
    }
    const char *const foreign[] = {"", "127.0.0.1.a.test", "localhost.a.test", "board",
                                   "localhost:x"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        assert_false(admits(state, "localhost:7400", foreign[i], ""));
    }
}

static void an_open_gateway_takes_any_host_but_no_page_of_an_unknown_one(void **state)
{
    assert_true(admits(state, "0.0.0.0:7400", "gateway:7400", ""));
    assert_true(admits(state, "0.0.0.0:7400", "one.test", "https://one.test"));
    assert_false(admits(state, "0.0.0.0:7400", "rebound.test:7400", "http://rebound.test:7400"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_loopback_gateway_takes_only_loopback_and_allowed_names),
        ARENA_TEST(an_open_gateway_takes_any_host_but_no_page_of_an_unknown_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
