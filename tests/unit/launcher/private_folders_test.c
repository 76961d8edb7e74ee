#include "services/launcher/git/private_folders.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static private_folders_t *folders;
static char root[64];

static int enter_new_folder(UNUSED void **state)
{
    snprintf(root, sizeof root, "/tmp/slipway-folders-XXXXXX");
    folders = private_folders_new();
    return mkdtemp(root) ? chdir(root) : -1;
}

static int leave_folder(UNUSED void **state)
{
    private_folders_destroy(&folders);
    static const char *const MADE[] = {"first/work", "first", "second",   "elsewhere", "3/first",
                                       "3/third",    "3",     "c/second", "c"};
    for (size_t i = 0; i < COUNT_OF(MADE); i++) {
        remove(MADE[i]);
    }
    return rmdir(root);
}

static private_folder_t *start(const char *path)
{
    private_folder_t *claim = private_folders_claim(folders, path);
    assert_string_equal(private_folders_provide(folders, claim), path);
    struct stat facts;
    assert_int_equal(lstat(path, &facts), 0);
    assert_int_equal(facts.st_mode, S_IFDIR | S_IRWXU);
    return claim;
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void an_empty_folder_goes_to_the_next_task_and_comes_back(UNUSED void **state)
{
    private_folders_release(folders, start("first"), false);
    start("second");
    assert_false(exists("first"));
    start("first");
    assert_true(exists("second"));
}

static void a_folder_stays_within_its_parent_even_a_new_one(UNUSED void **state)
{
    private_folders_release(folders, start("3/first"), false);
    start("c/second");
    assert_true(exists("3/first"));
    start("3/third");
    assert_false(exists("3/first"));
}

static void a_folder_with_work_in_it_stays(UNUSED void **state)
{
    private_folder_t *claim = start("first");
    assert_int_equal(mknod("first/work", S_IFREG | S_IRUSR, 0), 0);
    private_folders_release(folders, claim, false);
    start("second");
    assert_true(exists("first/work"));
    assert_false(exists("second/work"));
}

static void work_in_a_folder_that_was_passed_on_stays_too(UNUSED void **state)
{
    private_folders_release(folders, start("second"), false);
    a_folder_with_work_in_it_stays(state);
}

static void a_folder_in_which_a_tool_once_ran_stays(UNUSED void **state)
{
    private_folders_release(folders, start("first"), true);
    private_folders_release(folders, start("first"), false);
    start("second");
    assert_true(exists("first"));
}

static void a_folder_stays_while_any_session_uses_it(UNUSED void **state)
{
    private_folders_release(folders, start("first"), false);
    start("first");
    private_folders_release(folders, start("first"), false);
    start("second");
    assert_true(exists("first"));
}

static void a_folder_that_was_opened_to_others_is_not_passed_on(UNUSED void **state)
{
    private_folder_t *claim = start("first");
    assert_int_equal(chmod("first", S_IRWXU | S_IROTH), 0);
    private_folders_release(folders, claim, false);
    start("second");
}

static void a_link_in_its_place_is_not_passed_on(UNUSED void **state)
{
    private_folder_t *claim = start("first");
    assert_int_equal(rename("first", "elsewhere"), 0);
    assert_int_equal(symlink("elsewhere", "first"), 0);
    private_folders_release(folders, claim, false);
    start("second");
}

#define IN_NEW_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_FOLDER(an_empty_folder_goes_to_the_next_task_and_comes_back),
        IN_NEW_FOLDER(a_folder_stays_within_its_parent_even_a_new_one),
        IN_NEW_FOLDER(a_folder_with_work_in_it_stays),
        IN_NEW_FOLDER(work_in_a_folder_that_was_passed_on_stays_too),
        IN_NEW_FOLDER(a_folder_in_which_a_tool_once_ran_stays),
        IN_NEW_FOLDER(a_folder_stays_while_any_session_uses_it),
        IN_NEW_FOLDER(a_folder_that_was_opened_to_others_is_not_passed_on),
        IN_NEW_FOLDER(a_link_in_its_place_is_not_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
