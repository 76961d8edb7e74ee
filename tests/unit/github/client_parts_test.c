#include "tests/unit/unit.h"

#include "services/workflow-engine/github/addresses.h"
#include "services/workflow-engine/github/rate_limit.h"
#include "services/workflow-engine/github/replies.h"
#include "services/workflow-engine/github/reply_cache.h"

#include <string.h>

static const char API[] = "https://git.invalid/api/v3";

static http_reply_t reply_of(long status, const char *body)
{
    return (http_reply_t){.status = status,
                          .body = body,
                          .body_size = strlen(body),
                          .etag = "",
                          .link = "",
                          .retry_after = "",
                          .limit_remaining = "",
                          .limit_reset = ""};
}

static void the_api_address_is_a_plain_web_address(void **state)
{
    assert_string_equal(address_of_api(*state, " https://git.invalid/api/v3/ "), API);
    assert_string_equal(address_of_api(*state, "https://api.invalid"), "https://api.invalid");
    assert_null(address_of_api(*state, "git.invalid"));
    assert_null(address_of_api(*state, "ftp://git.invalid"));
    assert_null(address_of_api(*state, "https://git.invalid/?token=x"));
}

static void an_origin_is_the_scheme_host_and_port(void **state)
{
    assert_true(address_same_origin(*state, API, "https://GIT.invalid:443/other"));
    assert_false(address_same_origin(*state, API, "http://git.invalid:443/"));
    assert_false(address_same_origin(*state, API, "https://git.invalid:8443/"));
    assert_false(address_same_origin(*state, API, "https://git.invalid.other.invalid/"));
    assert_false(address_same_origin(*state, API, "https://git.invalid@other.invalid/"));
}

static void a_redirect_may_be_relative_but_never_leaves_https(void **state)
{
    assert_string_equal(address_resolve(*state, API, "/x?page=2"), "https://git.invalid/x?page=2");
    assert_null(address_resolve(*state, API, "http://git.invalid/x"));
    assert_null(address_resolve(*state, "http://git.invalid/", "file:///x"));
    assert_null(address_resolve(*state, API, ""));
}

static void only_the_next_link_is_followed(void **state)
{
    const char *links = "</1>; rel=\"prev\", </3?a=b,c>; rel=\"next\", </9>; rel=\"last\"";
    assert_string_equal(address_of_next_page(*state, links), "/3?a=b,c");
    assert_null(address_of_next_page(*state, "</1>; rel=\"prev\", <broken; rel=\"next\""));
}

static void a_limit_lasts_as_long_as_github_says_up_to_an_hour(UNUSED void **state)
{
    rate_limit_t limit = {0};
    http_reply_t reply = reply_of(403, "Resource not accessible");
    assert_false(rate_limit_observe(&limit, &reply, 0, 1000));
    assert_int_equal(limit.resume_ms, 0);

    reply.status = 200;
    reply.limit_remaining = "0";
    reply.limit_reset = "1030";
    assert_false(rate_limit_observe(&limit, &reply, 0, 1000));
    assert_int_equal(limit.resume_ms, 30000);

    reply.status = 403;
    reply.retry_after = "999999999999";
    assert_true(rate_limit_observe(&limit, &reply, 0, 1000));
    assert_int_equal(limit.resume_ms, 3600000);
}

static void a_limit_without_a_time_backs_off_until_a_success(UNUSED void **state)
{
    rate_limit_t limit = {0};
    const http_reply_t limited = reply_of(429, "");
    const http_reply_t served = reply_of(200, "");
    rate_limit_observe(&limit, &limited, 0, 0);
    rate_limit_observe(&limit, &limited, 0, 0);
    assert_int_equal(limit.resume_ms, 60000);
    rate_limit_observe(&limit, &limited, 60000, 0);
    assert_int_equal(limit.resume_ms, 180000);
    rate_limit_observe(&limit, &served, 180000, 0);
    rate_limit_observe(&limit, &limited, 200000, 0);
    assert_int_equal(limit.resume_ms, 260000);
}

static void the_cache_forgets_what_was_used_longest_ago(void **state)
{
    size_t size = REPLY_CACHE_MAX_BYTES / 8;
    http_reply_t reply = reply_of(200, memset(arena_alloc(*state, size + 1), 'x', size));
    reply.etag = "\"1\"";
    reply_cache_t *cache = reply_cache_new();
    reply_cache_put(cache, "used", &reply);
    for (int i = 0; i < 8; i++) {
        reply_cache_put(cache, arena_printf(*state, "%d", i), &reply);
        assert_non_null(reply_cache_get(cache, *state, "used"));
    }
    assert_null(reply_cache_get(cache, *state, "0"));
    assert_int_equal(reply_cache_get(cache, *state, "7")->body_size, size);
    reply_cache_destroy(&cache);
}

static void a_deleted_fork_and_an_unsafe_link_are_left_out(void **state)
{
    json_t *json = json_loads("{\"number\": 4, \"html_url\": \"javascript:x\", \"title\": 5,"
                              " \"head\": {\"ref\": \"work\", \"repo\": null}}",
                              0, NULL);
    PullRequestKey key = PULL_REQUEST_KEY__INIT;
    key.github = "acme/app";
    key.branch = "work";
    assert_false(pull_request_is_of_branch(json, &key, false));
    assert_false(pull_request_is_of_branch(json, &key, true));
    assert_string_equal(pull_request_read(*state, json, "")->url, "");
    json_decref(json);
}

static void a_credential_is_for_the_api_of_its_own_host_alone(UNUSED void **state)
{
    assert_true(address_is_api_of("https://api.github.com", "github.com"));
    assert_true(address_is_api_of("https://api.github.com", "ssh.github.com:443"));
    assert_true(address_is_api_of(API, "Git.invalid:2222"));
    assert_false(address_is_api_of("https://api.github.com", "git.invalid"));
    assert_false(address_is_api_of("https://api.github.com", "github.com.invalid"));
    assert_false(address_is_api_of("https://api.github.com", ""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_api_address_is_a_plain_web_address),
        ARENA_TEST(an_origin_is_the_scheme_host_and_port),
        ARENA_TEST(a_redirect_may_be_relative_but_never_leaves_https),
        ARENA_TEST(only_the_next_link_is_followed),
        cmocka_unit_test(a_limit_lasts_as_long_as_github_says_up_to_an_hour),
        cmocka_unit_test(a_limit_without_a_time_backs_off_until_a_success),
        ARENA_TEST(the_cache_forgets_what_was_used_longest_ago),
        ARENA_TEST(a_deleted_fork_and_an_unsafe_link_are_left_out),
        cmocka_unit_test(a_credential_is_for_the_api_of_its_own_host_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
