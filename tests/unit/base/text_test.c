#include "tests/unit/unit.h"

#include "common/base/buffer.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

#define REPLACEMENT "\xEF\xBF\xBD"

enum {
    SEED_COUNT = 2000,
    MAX_PIECES = 24
};

typedef struct {
    const char *bytes;
    size_t size;
} sample_t;

/* Whole characters of each size, and single bytes of any value. The seed decides all of it. */
static sample_t random_bytes(arena_t *arena, unsigned seed)
{
    static const char *const CHARACTERS[] = {"a", " ", "\n", "é", "€", "𝄞", "\xC2\x9B"};
    buffer_t bytes = {0};
    for (int left = rand_r(&seed) % MAX_PIECES; left > 0; left--) {
        if (rand_r(&seed) % 3) {
            buffer_append_text(&bytes, CHARACTERS[(size_t)rand_r(&seed) % COUNT_OF(CHARACTERS)]);
        } else {
            *buffer_extend(&bytes, 1) = (char)rand_r(&seed);
        }
    }
    size_t size = bytes.size;
    return (sample_t){.bytes = buffer_finish(&bytes, arena), .size = size};
}

static bool is_valid(const char *text)
{
    return text_valid_prefix(text, strlen(text)) == strlen(text);
}

static void predicates_treat_null_as_empty(UNUSED void **state)
{
    assert_true(text_empty(NULL) && text_blank(NULL) && text_equal(NULL, ""));
    assert_false(text_starts_with(NULL, "a") || text_ends_with(NULL, "a") ||
                 text_has_control(NULL));
    assert_string_equal(text_or(NULL, "b"), "b");
    assert_string_equal(text_or("a", "b"), "a");
}

static void trimming_takes_white_space_from_both_ends(void **state)
{
    assert_string_equal(text_trim(*state, " \t a b\r\n"), "a b");
    assert_string_equal(text_trim(*state, " \n"), "");
    assert_true(text_blank(" \n"));
}

static void only_whole_numbers_in_range_are_integers(UNUSED void **state)
{
    static const char *const OTHERS[] = {"", "1x", "1.5", "0x10", "9223372036854775808"};
    int64_t value = 0;
    assert_true(text_to_integer("-42", &value));
    assert_int_equal(value, -42);
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++) {
        assert_false(text_to_integer(OTHERS[i], &value));
    }
}

static void overlong_surrogate_and_cut_characters_are_invalid(UNUSED void **state)
{
    static const char *const INVALID[] = {
        "\xC0\x80", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82", "\x80", "\xFF"};
    for (size_t i = 0; i < COUNT_OF(INVALID); i++) {
        assert_int_equal(text_valid_prefix(INVALID[i], strlen(INVALID[i])), 0);
    }
    assert_true(is_valid("\xC2\x80\xED\x9F\xBF\xF4\x8F\xBF\xBF"));
    assert_int_equal(text_valid_prefix("a\0b", 3), 1);
}

static void control_characters_are_replaced_for_printing(void **state)
{
    const char *text = "a\x1B[2J\tb\n\xC2\x9B";
    assert_string_equal(text_printable(*state, text, false), "a" REPLACEMENT "[2J b " REPLACEMENT);
    assert_string_equal(text_printable(*state, text, true), "a" REPLACEMENT "[2J\tb\n" REPLACEMENT);
}

static void any_bytes_are_repaired_into_valid_text_that_needs_no_more_repair(void **state)
{
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        sample_t sample = random_bytes(*state, seed);
        const char *text = text_repair(*state, sample.bytes, sample.size);
        assert_true(is_valid(text) && strlen(text) >= sample.size);
        assert_int_equal(strncmp(text, sample.bytes, text_valid_prefix(sample.bytes, sample.size)),
                         0);
        assert_string_equal(text_repair(*state, text, strlen(text)), text);
    }
}

static void any_cut_is_the_longest_valid_prefix_within_its_limit(void **state)
{
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        sample_t sample = random_bytes(*state, seed);
        const char *text = text_repair(*state, sample.bytes, sample.size);
        for (size_t limit = 0; limit <= strlen(text); limit++) {
            const char *cut = text_cut(*state, text, limit);
            assert_true(text_starts_with(text, cut));
            assert_int_equal(strlen(cut), text_valid_prefix(text, limit));
        }
        arena_reset(*state);
    }
}

static void any_text_made_printable_is_valid_and_has_no_controls(void **state)
{
    for (unsigned seed = 0; seed < SEED_COUNT; seed++) {
        const char *text = text_printable(*state, random_bytes(*state, seed).bytes, false);
        assert_true(is_valid(text));
        assert_false(text_has_control(text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(predicates_treat_null_as_empty),
        ARENA_TEST(trimming_takes_white_space_from_both_ends),
        ARENA_TEST(only_whole_numbers_in_range_are_integers),
        ARENA_TEST(overlong_surrogate_and_cut_characters_are_invalid),
        ARENA_TEST(control_characters_are_replaced_for_printing),
        ARENA_TEST(any_bytes_are_repaired_into_valid_text_that_needs_no_more_repair),
        ARENA_TEST(any_cut_is_the_longest_valid_prefix_within_its_limit),
        ARENA_TEST(any_text_made_printable_is_valid_and_has_no_controls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
