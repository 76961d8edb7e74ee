#include "services/launcher/capacity.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MEBIBYTE (INT64_C(1) << 20)

typedef struct {
    const char *path;
    const char *text;
} file_t;

static void make_file(char *path, const char *text)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

/* Also removes the folders that this leaves empty, up to the root itself. */
static void remove_file(char *path, size_t root_size)
{
    while (strlen(path) >= root_size && remove(path) == 0) {
        *strrchr(path, '/') = '\0';
    }
}

static int64_t memory_with(arena_t *arena, const file_t *files, size_t count)
{
    char root[] = "/tmp/slipway-capacity-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (size_t i = 0; i < count; i++) {
        make_file(arena_printf(arena, "%s/%s", root, files[i].path), files[i].text);
    }
    int64_t bytes = capacity_memory_bytes(root);
    for (size_t i = 0; i < count; i++) {
        remove_file(arena_printf(arena, "%s/%s", root, files[i].path), strlen(root));
    }
    return bytes;
}

static void the_lowest_limit_of_a_group_and_its_parents_counts(void **state)
{
    const file_t files[] = {{"proc/self/cgroup", "0::/pod/launcher\n"},
                            {"sys/fs/cgroup/pod/launcher/memory.max", "max\n"},
                            {"sys/fs/cgroup/pod/memory.max", "104857600\n"},
                            {"sys/fs/cgroup/memory.max", "209715200\n"}};

    assert_int_equal(memory_with(*state, files, COUNT_OF(files)), 100 * MEBIBYTE);
}

static void a_limit_of_the_first_version_counts(void **state)
{
    const file_t files[] = {{"proc/self/cgroup", "5:cpu:/\n4:memory:/docker/1\n"},
                            {"sys/fs/cgroup/memory/memory.limit_in_bytes", "104857600\n"}};

    assert_int_equal(memory_with(*state, files, COUNT_OF(files)), 100 * MEBIBYTE);
}

static void slots_follow_memory_within_bounds(UNUSED void **state)
{
    assert_int_equal(capacity_default_slots(256 * MEBIBYTE), 1);
    assert_int_equal(capacity_default_slots(8192 * MEBIBYTE), 15);
    assert_int_equal(capacity_default_slots(INT64_MAX), 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_lowest_limit_of_a_group_and_its_parents_counts),
        ARENA_TEST(a_limit_of_the_first_version_counts),
        cmocka_unit_test(slots_follow_memory_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
