#include "tests/unit/unit.h"

#include "common/api/git_names.h"
#include "services/launcher/git/listing.h"
#include "services/launcher/git/names.h"

#define ROW "0190a1b2-0000-7000-8000-0000003f2a9c"
#define FIRST "1111111111111111111111111111111111111111"
#define SECOND "2222222222222222222222222222222222222222"

static void a_branch_is_named_after_the_title(void **state)
{
    assert_string_equal(name_branch(*state, "Fix  Login!", ROW, 1), "slipway/fix-login-3f2a9c");
    assert_string_equal(name_branch(*state, "Fix login", ROW, 2), "slipway/fix-login-3f2a9c-2");
    assert_string_equal(name_branch(*state, "修正", ROW, 1), "slipway/task-3f2a9c");
}

static void a_long_title_is_cut_between_words(void **state)
{
    const char *title = "Make the parser report the line of every mistake that it meets";
    assert_string_equal(name_branch(*state, title, ROW, 1),
                        "slipway/make-the-parser-report-the-line-of-every-3f2a9c");
}

static void no_title_gives_a_dangerous_name(void **state)
{
    static const char *const TITLES[] = {
        "",
        "--upload-pack=x",
        "../../x",
        "a.lock",
        "@{u}",
        "a\nb\x01",
        "`x`[y]",
        "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa b",
    };
    for (size_t i = 0; i < COUNT_OF(TITLES); i++) {
        assert_null(git_branch_fault(name_branch(*state, TITLES[i], ROW, 1)));
    }
    assert_string_equal(name_folder(*state, "../..", 1), "repository");
    assert_string_equal(name_folder(*state, ".git", 2), "git-2");
}

static void only_whole_object_names_are_accepted(UNUSED void **state)
{
    assert_true(name_is_object(FIRST));
    assert_false(name_is_object("1111111"));
    assert_false(name_is_object(FIRST "\n--all"));
}

static void a_listing_is_matched_by_whole_names(void **state)
{
    const char *listing = FIRST "\trefs/heads/x/refs/heads/ghost\n" SECOND "\trefs/heads/main-2\n";
    assert_null(listing_commit(*state, listing, "refs/heads/ghost"));
    assert_null(listing_commit(*state, listing, "refs/heads/main"));
    assert_string_equal(listing_commit(*state, listing, "refs/heads/main-2"), SECOND);
}

static void the_default_is_the_branch_that_head_names(void **state)
{
    const char *named = "ref: refs/heads/a/b\tHEAD\n" FIRST "\tHEAD\n" FIRST "\trefs/heads/a/b\n";
    const char *detached = FIRST "\tHEAD\n";
    const char *dangling = FIRST "\trefs/heads/main\n";
    assert_string_equal(listing_default_branch(*state, named), "a/b");
    assert_string_equal(listing_commit(*state, named, "HEAD"), FIRST);
    assert_null(listing_default_branch(*state, detached));
    assert_null(listing_default_branch(*state, dangling));
    assert_false(listing_empty(detached));
    assert_false(listing_empty(dangling));
    assert_true(listing_empty(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_branch_is_named_after_the_title),
        ARENA_TEST(a_long_title_is_cut_between_words),
        ARENA_TEST(no_title_gives_a_dangerous_name),
        cmocka_unit_test(only_whole_object_names_are_accepted),
        ARENA_TEST(a_listing_is_matched_by_whole_names),
        ARENA_TEST(the_default_is_the_branch_that_head_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
