#include "tests/unit/unit.h"

#include "services/launcher/git/change_list.h"

/* A rename whose names look like git's own entries, a binary file and a submodule. */
static const char *const OUTPUT[] = {
    ":100644 100644 1111 2222 R090",
    ":old",
    "7\t7\tnew",
    ":000000 100644 0000 3333 A",
    "image",
    ":160000 160000 4444 5555 M",
    "library",
    "2\t1\t",
    ":old",
    "7\t7\tnew",
    "-\t-\timage",
    "1\t1\tlibrary",
};

static void counts_stay_with_their_files_after_a_rename(void **state)
{
    change_list_t changes = change_list_read(*state, OUTPUT, COUNT_OF(OUTPUT));

    assert_int_equal(changes.count, 3);
    const FileChange *renamed = changes.items[0].file;
    assert_string_equal(renamed->old_path, ":old");
    assert_string_equal(renamed->path, "\"7\\0117\\011new\"");
    assert_int_equal(renamed->added_lines, 2);
    assert_int_equal(renamed->removed_lines, 1);
    assert_true(changes.items[1].file->binary);
    assert_true(changes.items[2].file->submodule);
    assert_int_equal(changes.items[2].file->added_lines, 0);
}

static void a_rename_is_uncommitted_if_either_name_is(void **state)
{
    change_list_t changes = change_list_read(*state, OUTPUT, COUNT_OF(OUTPUT));

    change_list_mark_uncommitted(&changes, (const char *[]){"library", ":old"}, 2);

    assert_true(changes.items[0].file->uncommitted);
    assert_false(changes.items[1].file->uncommitted);
    assert_true(changes.items[2].file->uncommitted);
}

static void an_entry_without_all_its_names_is_left_out(void **state)
{
    assert_int_equal(change_list_read(*state, OUTPUT, 2).count, 0);
    assert_int_equal(change_list_read(*state, OUTPUT, 4).count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(counts_stay_with_their_files_after_a_rename),
        ARENA_TEST(a_rename_is_uncommitted_if_either_name_is),
        ARENA_TEST(an_entry_without_all_its_names_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
