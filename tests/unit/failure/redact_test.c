#include "tests/unit/unit.h"

#include "common/base/buffer.h"
#include "common/failure/redact.h"

#include <string.h>

static void assert_redacts(arena_t *arena, const char *text, const char *expected)
{
    assert_string_equal(redact(arena, text, NULL, 0), expected);
}

/* Samples are put together here so that the source holds nothing that scanners take for a key. */
static const char *repeated(arena_t *arena, const char *prefix, const char *piece, size_t count)
{
    buffer_t text = {0};
    buffer_append_text(&text, prefix);
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(&text, piece);
    }
    return buffer_finish(&text, arena);
}

static void ordinary_output_is_left_alone(void **state)
{
    static const char *const LINES[] = {
        "",
        "fatal: repository 'https://example.com:8443/team/app.git/' not found",
        "git@example.com:team/app.git",
        "GET https://example.com:8443/@scope/name",
        "error: the task-runner-for-everything-else used 200 tokens\n",
        "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
        "not UTF-8: \xFF\xFE",
    };
    for (size_t i = 0; i < COUNT_OF(LINES); i++) {
        assert_redacts(*state, LINES[i], LINES[i]);
    }
}

static void the_user_info_of_urls_goes(void **state)
{
    assert_redacts(*state, "at 'https://me:hunter2@host/a'", "at 'https://[redacted]@host/a'");
    assert_redacts(*state, "https://only-a-secret@host/a", "https://[redacted]@host/a");
    assert_redacts(*state, "https://me:p@ss@host/a", "https://[redacted]@host/a");
    assert_redacts(*state, "https://me:pa/ss@host/a", "https://[redacted]@host/a");
    assert_redacts(*state, "me:hunter2@host:a.git", "me:[redacted]@host:a.git");
}

static void headers_lose_their_values(void **state)
{
    assert_redacts(*state, "authorization: Basic bWU6eA==\r\nHost: h",
                   "authorization: [redacted]\r\nHost: h");
    assert_redacts(*state, "Set-Cookie: a=b; Path=/", "Set-Cookie: [redacted]");
    assert_redacts(*state, "sent Bearer abc.def-123 twice", "sent Bearer [redacted] twice");
}

static void keys_named_like_secrets_lose_their_values(void **state)
{
    assert_redacts(*state, "MY_API_KEY=abc next", "MY_API_KEY=[redacted] next");
    assert_redacts(*state, "{\"password\": \"a \\\" b\", \"n\": 1}",
                   "{\"password\": \"[redacted]\", \"n\": 1}");
    assert_redacts(*state, "secret: 'a b' c", "secret: '[redacted]' c");
    assert_redacts(*state, "/a?access_token=abc&page=2", "/a?access_token=[redacted]&page=2");
    assert_redacts(*state, "/a?key=abc&page=2", "/a?key=[redacted]&page=2");
    assert_redacts(*state, "run --auth-token abc now", "run --auth-token [redacted] now");
}

static void tokens_are_known_by_their_shape(void **state)
{
    static const char *const PREFIXES[] = {"ghp_",  "github_pat_", "glpat-", "sk-ant-api03-",
                                           "xoxb-", "AIza",        "npm_",   "slipway_"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        const char *token = repeated(*state, PREFIXES[i], "a1B2", 10);
        assert_redacts(*state, arena_printf(*state, "got (%s) back", token),
                       "got ([redacted]) back");
    }
    assert_redacts(*state, repeated(*state, "AKIA", "A1", 8), "[redacted]");
    assert_redacts(*state, repeated(*state, "eyJhbGciOiJub25lIn0", ".abcdefghij", 2), "[redacted]");
}

static void private_keys_go_whole_cut_short_or_line_by_line(void **state)
{
    const char *body = repeated(*state, "", "Ab+/", 16);
    const char *label = "OPENSSH PRIVATE KEY";
    const char *start = arena_printf(*state, "a\n-----BEGIN %s-----\n%s\nAb==\n", label, body);
    assert_redacts(*state, arena_printf(*state, "%s-----END %s-----\nb", start, label),
                   "a\n[redacted]\nb");
    assert_redacts(*state, start, "a\n[redacted]");
    assert_redacts(*state, body, "[redacted]");
}

static void given_values_go_even_where_they_overlap(void **state)
{
    const char *secrets[] = {"abcdef", "defghi", "", NULL, "1", "first line\nsecond line"};
    assert_string_equal(
        redact(*state, "1 abcdefghi, abcdef, second line", secrets, COUNT_OF(secrets)),
        "1 [redacted], [redacted], [redacted]");
}

static void a_secret_goes_even_if_its_name_passed_for_another_secret(void **state)
{
    assert_redacts(*state, "invalid token: password: hunter2",
                   "invalid token: [redacted] [redacted]");
    assert_redacts(*state, "--token --password hunter2", "--token [redacted] [redacted]");
    assert_redacts(*state, "-----BEGIN PRIVATE KEY-----a-----END -----BEGIN PRIVATE KEY-----b",
                   "[redacted]");
    assert_string_equal(redact(*state, "abababab!", (const char *[]){"ababab"}, 1), "[redacted]!");
}

static void a_secret_after_a_megabyte_of_near_misses_still_goes(void **state)
{
    static const char *const PIECES[] = {"a", "a:", "://", "token", "eyJ", "--a", "sk-", "a:b@"};
    for (size_t i = 0; i < COUNT_OF(PIECES); i++) {
        const char *noise = repeated(*state, "", PIECES[i], (1 << 20) / strlen(PIECES[i]));
        const char *text = arena_printf(*state, "%s\nhttps://me:hunter2@host/", noise);
        assert_null(strstr(redact(*state, text, NULL, 0), "hunter2"));
    }
}

static void text_beyond_the_limits_is_withheld_whole(void **state)
{
    const char *text = repeated(*state, "before password=\"", "\\n", 2 << 20);
    assert_redacts(*state, text, "[redacted]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(ordinary_output_is_left_alone),
        ARENA_TEST(the_user_info_of_urls_goes),
        ARENA_TEST(headers_lose_their_values),
        ARENA_TEST(keys_named_like_secrets_lose_their_values),
        ARENA_TEST(tokens_are_known_by_their_shape),
        ARENA_TEST(private_keys_go_whole_cut_short_or_line_by_line),
        ARENA_TEST(given_values_go_even_where_they_overlap),
        ARENA_TEST(a_secret_goes_even_if_its_name_passed_for_another_secret),
        ARENA_TEST(a_secret_after_a_megabyte_of_near_misses_still_goes),
        ARENA_TEST(text_beyond_the_limits_is_withheld_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
