/* Stands in for libFuzzer in tests/run: each seed of the target, past findings included, once. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/unit.h"

#include <glob.h>
#include <stdio.h>

enum {
    MAX_SEED_BYTES = 1 << 16
};

static void every_seed_keeps_the_properties(void **state)
{
    glob_t seeds;
    assert_int_equal(glob("tests/fuzz/seeds/" FUZZ_TARGET "/*", 0, NULL, &seeds), 0);
    uint8_t *bytes = arena_alloc(*state, MAX_SEED_BYTES);
    for (size_t i = 0; i < seeds.gl_pathc; i++) {
        fprintf(stderr, "%s\n", seeds.gl_pathv[i]);
        FILE *file = fopen(seeds.gl_pathv[i], "re");
        assert_non_null(file);
        size_t size = fread(bytes, 1, MAX_SEED_BYTES, file);
        assert_true(feof(file));
        fclose(file);
        LLVMFuzzerTestOneInput(bytes, size);
    }
    globfree(&seeds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ARENA_TEST(every_seed_keeps_the_properties)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
