#include "tests/unit/unit.h"

#include <string.h>

static void allocations_are_zeroed_aligned_and_apart(void **state)
{
    enum {
        COUNT = 200,
        STEP = 37
    };
    char *pieces[COUNT];
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT; i++) {
            pieces[i] = arena_alloc(*state, i * STEP + 1);
            assert_int_equal((uintptr_t)pieces[i] % 8, 0);
            assert_int_equal(pieces[i][0] | pieces[i][i * STEP], 0);
            memset(pieces[i], (int)i, i * STEP + 1);
        }
        for (size_t i = 0; i < COUNT; i++) {
            assert_int_equal((unsigned char)pieces[i][0], i);
            assert_int_equal((unsigned char)pieces[i][i * STEP], i);
        }
        arena_reset(*state);
    }
}

static void copies_end_with_a_nul(void **state)
{
    assert_string_equal(arena_copy(*state, "abcdefghi", 8), "abcdefgh");
    assert_string_equal(arena_copy(*state, NULL, 0), "");
}

static void formatted_text_may_be_larger_than_any_block(void **state)
{
    assert_int_equal(strlen(arena_printf(*state, "%0200000d", 7)), 200000);
}

static void arrays_that_grow_side_by_side_keep_their_items(void **state)
{
    int *numbers = NULL;
    int64_t *squares = ARENA_ARRAY(*state, int64_t, 1);
    size_t number_count = 0;
    size_t square_count = 1;
    for (int i = 1; i < 5000; i++) {
        ARENA_PUSH(*state, numbers, number_count, i);
        ARENA_PUSH(*state, squares, square_count, (int64_t)i * i);
    }
    for (int i = 1; i < 5000; i++) {
        assert_int_equal(numbers[i - 1], i);
        assert_int_equal(squares[i], (int64_t)i * i);
    }
}

static void destroying_clears_the_pointer_and_may_be_repeated(UNUSED void **state)
{
    arena_t *arena = arena_new();
    arena_destroy(&arena);
    assert_null(arena);
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(allocations_are_zeroed_aligned_and_apart),
        ARENA_TEST(copies_end_with_a_nul),
        ARENA_TEST(formatted_text_may_be_larger_than_any_block),
        ARENA_TEST(arrays_that_grow_side_by_side_keep_their_items),
        ARENA_TEST(destroying_clears_the_pointer_and_may_be_repeated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
