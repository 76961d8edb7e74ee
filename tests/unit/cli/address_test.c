#include "services/cli/up/address.h"

#include "tests/unit/unit.h"

static void assert_addresses(arena_t *arena, const char *given, const char *second_listen,
                             const char *second_url)
{
    address_t address;
    assert_null(address_parse(arena, given, 2, &address));
    assert_string_equal(address_listen(arena, &address, 1), second_listen);
    assert_string_equal(address_url(arena, &address, 1), second_url);
}

static void replicas_take_consecutive_ports(void **state)
{
    assert_addresses(*state, "localhost:80", "localhost:81", "http://localhost:81");
    assert_addresses(*state, "[::1]:65534", "[::1]:65535", "http://[::1]:65535");
}

static void a_wildcard_is_reached_over_loopback(void **state)
{
    assert_addresses(*state, "0.0.0.0:80", "0.0.0.0:81", "http://127.0.0.1:81");
    assert_addresses(*state, "[::]:80", "[::]:81", "http://[::1]:81");
}

static void an_address_needs_a_host_and_a_port_for_each_replica(void **state)
{
    static const char *const REFUSED[] = {
        "", "7400", ":7400", "host:", "host:0", "host:x", "host:65535"};
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++) {
        address_t address;
        assert_non_null(address_parse(*state, REFUSED[i], 2, &address));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(replicas_take_consecutive_ports),
        ARENA_TEST(a_wildcard_is_reached_over_loopback),
        ARENA_TEST(an_address_needs_a_host_and_a_port_for_each_replica),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
