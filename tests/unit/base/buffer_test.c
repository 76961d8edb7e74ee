#include "tests/unit/unit.h"

#include "common/base/buffer.h"

static void a_zeroed_buffer_is_empty_text(void **state)
{
    buffer_t buffer = {0};
    buffer_append(&buffer, NULL, 0);
    buffer_truncate(&buffer, 0);
    buffer_consume(&buffer, 0);
    assert_string_equal(buffer_text(&buffer), "");
    assert_string_equal(buffer_finish(&buffer, *state), "");
}

static void either_end_can_be_dropped(void **state)
{
    buffer_t buffer = {0};
    buffer_append_text(&buffer, "one ");
    buffer_printf(&buffer, "%s %d", "two", 3);
    buffer_consume(&buffer, 4);
    assert_string_equal(buffer_text(&buffer), "two 3");
    buffer_truncate(&buffer, 3);
    assert_string_equal(buffer_finish(&buffer, *state), "two");
    assert_null(buffer.bytes);
}

static void growing_keeps_every_byte_and_the_closing_nul(UNUSED void **state)
{
    enum {
        SIZE = 100000
    };
    buffer_t buffer = {0};
    for (size_t i = 0; i < SIZE; i++) {
        *buffer_extend(&buffer, 1) = (char)i;
        assert_int_equal(buffer.bytes[buffer.size], 0);
    }
    assert_int_equal(buffer.size, SIZE);
    for (size_t i = 0; i < SIZE; i++) {
        assert_int_equal(buffer.bytes[i], (char)i);
    }
    buffer_free(&buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_zeroed_buffer_is_empty_text),
        ARENA_TEST(either_end_can_be_dropped),
        ARENA_TEST(growing_keeps_every_byte_and_the_closing_nul),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
