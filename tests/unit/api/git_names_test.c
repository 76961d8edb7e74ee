#include "tests/unit/unit.h"

#include "common/api/git_names.h"

#include <stdbool.h>
#include <string.h>

typedef const char *fault_fn(const char *text);

static void assert_each(fault_fn *fault_of, bool fine, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *fault = fault_of(texts[i]);
        if ((fault == NULL) != fine) {
            fail_msg("\"%s\" %s", texts[i], fault ? fault : "was accepted");
        }
    }
}

static void ordinary_branches_are_fine(UNUSED void **state)
{
    static const char *const NAMES[] = {"main",          "release/1.2", "a-b_c+d",  "me@home",
                                        "修正/ログイン", "x/HEAD",      "a.locked", "#12"};
    assert_each(git_branch_fault, true, NAMES, COUNT_OF(NAMES));
}

static void a_pasted_branch_loses_one_prefix_and_never_all_of_itself(UNUSED void **state)
{
    assert_string_equal(git_plain_branch("refs/remotes/origin/fix"), "fix");
    assert_string_equal(git_plain_branch("refs/heads/origin/fix"), "origin/fix");
    assert_string_equal(git_plain_branch("upstream/fix"), "upstream/fix");
    assert_string_equal(git_plain_branch("origin/"), "origin/");
}

static void branches_that_git_refuses_or_misreads_are_refused(void **state)
{
    static const char *const NAMES[] = {"",      "-x",     "--upload-pack=x",
                                        "+x",    "HEAD",   "@",
                                        "a b",   "a:b",    "a*",
                                        "a?",    "a[",     "a\\b",
                                        "a~1",   "a^",     "a..b",
                                        "a@{1}", "/a",     "a/",
                                        "a//b",  ".a",     "a/.b",
                                        "a.",    "a.lock", "a.lock/b",
                                        "a\nb",  "a\x7F",  "a\xC2\x9B",
                                        "a\xFF"};
    assert_each(git_branch_fault, false, NAMES, COUNT_OF(NAMES));
    assert_string_equal(git_branch_fault(arena_printf(*state, "%0256d", 0)), "is too long");
}

static void urls_and_absolute_paths_are_fine(UNUSED void **state)
{
    static const char *const URLS[] = {"https://example.com/a/b.git",
                                       "http://127.0.0.1:8080/a",
                                       "https://me@example.com/a/_git/b",
                                       "ssh://git@example.com:2222/~me/a",
                                       "ssh://git@[::1]:22/a",
                                       "git://example.com/a",
                                       "git@example.com:a/b.git",
                                       "alias:a",
                                       "git@[::1]:a",
                                       "file:///srv/a",
                                       "/srv/my app/a::b"};
    assert_each(git_url_fault, true, URLS, COUNT_OF(URLS));
}

static void dangerous_or_incomplete_addresses_are_refused(UNUSED void **state)
{
    static const char *const URLS[] = {"",
                                       "--upload-pack=x",
                                       "ext::sh -c x",
                                       "fd::3",
                                       "https::https://h/a",
                                       "ftp://h/a",
                                       "://h/a",
                                       "ssh://-oProxyCommand=x/a",
                                       "ssh://-x@h/a",
                                       "ssh://%2Dx@h/a",
                                       "ssh://%2Dx/a",
                                       "ssh://[-x]/a",
                                       "git@-x:a",
                                       "h:-a",
                                       "https://h$(x)/a",
                                       "https:///a",
                                       "https://h",
                                       "h:",
                                       ":a",
                                       "https://h:port/a",
                                       "https://h/a\n",
                                       "app",
                                       "./app",
                                       "../a:b",
                                       "~/app",
                                       "file://app"};
    assert_each(git_url_fault, false, URLS, COUNT_OF(URLS));
}

static void addresses_with_credentials_are_refused(UNUSED void **state)
{
    static const char *const URLS[] = {
        "https://me:pw@h/a",  "ssh://me:pw@h/a",   "me:pw@h:a",
        "https://me:p/w@h/a", "https://ghp_x@h/a", "https://0123456789abcdef0123456789abcdef@h/a"};
    for (size_t i = 0; i < COUNT_OF(URLS); i++) {
        assert_non_null(strstr(git_url_fault(URLS[i]), "credential helper"));
    }
    assert_non_null(git_url_fault("https://h/a?token=x"));
}

static void a_github_address_gives_its_repository(void **state)
{
    static const char *const URLS[] = {
        "https://github.com/o/n.js", "https://GitHub.com/o/n.js.git/", "git@github.com:o/n.js.git",
        "ssh://git@ssh.github.com:443/o/n.js", "https://me:pw@github.com/o/n.js"};
    for (size_t i = 0; i < COUNT_OF(URLS); i++) {
        assert_string_equal(git_github_repository(*state, URLS[i]), "o/n.js");
    }
}

static void other_addresses_give_none(void **state)
{
    static const char *const URLS[] = {"",
                                       "/github.com/o/n",
                                       "https://github.com.example.com/o/n",
                                       "https://github.com@example.com/o/n",
                                       "https://example.com/github.com/o/n",
                                       "https://github.com/o",
                                       "https://github.com/o/n/pull/1",
                                       "https://github.com/../n"};
    for (size_t i = 0; i < COUNT_OF(URLS); i++) {
        assert_string_equal(git_github_repository(*state, URLS[i]), "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(ordinary_branches_are_fine),
        ARENA_TEST(a_pasted_branch_loses_one_prefix_and_never_all_of_itself),
        ARENA_TEST(branches_that_git_refuses_or_misreads_are_refused),
        ARENA_TEST(urls_and_absolute_paths_are_fine),
        ARENA_TEST(dangerous_or_incomplete_addresses_are_refused),
        ARENA_TEST(addresses_with_credentials_are_refused),
        ARENA_TEST(a_github_address_gives_its_repository),
        ARENA_TEST(other_addresses_give_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
