#include "tests/unit/unit.h"

#include "services/launcher/git/diagnosis.h"

#include <errno.h>

#define assert_diagnosis(messages, cause)                                                          \
    assert_int_equal(diagnose_git(messages), FAILURE_FACTS__CAUSE__##cause)

static void tells_apart_the_ways_of_failing_to_ask(UNUSED void **state)
{
    assert_diagnosis("fatal: could not read Username for 'https://h': terminal prompts disabled\n",
                     AUTHENTICATION_REQUIRED);
    assert_diagnosis("git@h: Permission denied (publickey).\r\n"
                     "fatal: Could not read from remote repository.\n",
                     AUTHENTICATION_REQUIRED);
    assert_diagnosis(
        "fatal: unable to access 'https://h/r/': The requested URL returned error: 403",
        PERMISSION_DENIED);
    assert_diagnosis(
        "fatal: unable to access 'https://h/r/': The requested URL returned error: 429",
        RATE_LIMITED);
    assert_diagnosis(
        "fatal: unable to access 'https://h/r/': The requested URL returned error: 502",
        TRANSPORT_UNAVAILABLE);
    assert_diagnosis("fatal: unable to access 'https://h/r/': Operation too slow.", TIMEOUT);
    assert_diagnosis("ssh: connect to host h port 22: Connection refused", TRANSPORT_UNAVAILABLE);
    assert_diagnosis("fatal: repository 'https://h/r/' not found\n", REPOSITORY_NOT_FOUND);
    assert_diagnosis("fatal: '/r' does not appear to be a git repository", REPOSITORY_NOT_FOUND);
    assert_diagnosis("fatal: unable to get password from user", AUTHENTICATION_REQUIRED);
    assert_diagnosis("Received disconnect from h port 22:2: Too many authentication failures",
                     AUTHENTICATION_REQUIRED);
    assert_diagnosis("Connection timed out during banner exchange", TRANSPORT_UNAVAILABLE);
    assert_diagnosis("fatal: something new", GIT_FAILED);
    assert_diagnosis("", GIT_FAILED);
}

static void a_full_disk_outranks_the_broken_transfer_that_it_causes(UNUSED void **state)
{
    assert_diagnosis("fatal: early EOF\nfatal: write error: No space left on device\n", DISK_FULL);
    assert_int_equal(diagnose_errno(ENOSPC), FAILURE_FACTS__CAUSE__DISK_FULL);
    assert_int_equal(diagnose_errno(EMFILE), FAILURE_FACTS__CAUSE__RESOURCES_EXHAUSTED);
}

static void the_server_cannot_choose_the_cause(UNUSED void **state)
{
    assert_diagnosis("remote: No space left on device\nfatal: Authentication failed for 'x'\n",
                     AUTHENTICATION_REQUIRED);
}

static void a_submodule_is_named_without_a_local_path(void **state)
{
    const char *clone = "fatal: clone of 'u' into submodule path '/data/task/vendor/lib' failed\n";
    assert_string_equal(diagnose_submodule(*state, clone, "/data/task"), "vendor/lib");
    assert_string_equal(diagnose_submodule(*state, clone, "/data/ta"), "");
    assert_string_equal(
        diagnose_submodule(*state, "fatal: Fetched in submodule path 'lib', but it did not", "/d"),
        "lib");
    assert_string_equal(diagnose_submodule(*state, "fatal: other", "/d"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_apart_the_ways_of_failing_to_ask),
        cmocka_unit_test(a_full_disk_outranks_the_broken_transfer_that_it_causes),
        cmocka_unit_test(the_server_cannot_choose_the_cause),
        ARENA_TEST(a_submodule_is_named_without_a_local_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
