#include "services/launcher/terminal/keyboard.h"
#include "services/launcher/terminal/paste.h"
#include "services/launcher/terminal/plain_text.h"
#include "tests/unit/unit.h"

#include <string.h>

/* A byte at a time, so that every sequence is split. */
static const char *plain(arena_t *arena, size_t max_bytes, const char *output)
{
    plain_text_t text = {.max_bytes = max_bytes};
    for (; *output; output++) {
        plain_text_feed(&text, output, 1);
    }
    const char *result = plain_text_read(&text, arena);
    plain_text_free(&text);
    return result;
}

static void escape_sequences_are_dropped(void **state)
{
    assert_string_equal(plain(*state, 99, "\033[1;31ma\033(B\033]0;title\007b\033P1\033\\c\r\n"),
                        "abc\n");
}

static void the_cursor_is_followed_within_a_line(void **state)
{
    assert_string_equal(plain(*state, 99, "a\n10%\r100%"), "a\n100%");
    assert_string_equal(plain(*state, 99, "aé\bb\033[2Cc"), "ab  c");
    assert_string_equal(plain(*state, 99, "old\033[1G\033[K> \033[3G"), "> ");
    assert_string_equal(plain(*state, 99, "top\033[5;1Hbottom"), "top\nbottom");
}

static void only_the_end_is_kept_in_whole_characters(void **state)
{
    assert_string_equal(plain(*state, 5, "éééééééé"), "[12 earlier bytes are left out]\néé");
}

static void a_paste_has_no_control_characters(void **state)
{
    assert_string_equal(paste_clean(*state, "a\r\n\tb\r\033[201~\302\233\177\n\n"),
                        "a\n\tb\n\uFFFD[201~\uFFFD\uFFFD");
}

static void a_repainted_draft_is_an_echo(void **state)
{
    assert_true(paste_is_echo(*state, "\n> fix it\ntwo\n", "fix it\ntwo", "> fix it\ntwo"));
    assert_false(paste_is_echo(*state, "\n> ", "fix it", "> fix it"));
    assert_false(paste_is_echo(*state, "> fix it\nthinking", "fix it", "> fix it"));
}

static void keys_stop_at_each_enter_that_submits(void **state)
{
    keyboard_t keyboard;
    keyboard_init(&keyboard);
    const char *const pieces[] = {"a\033\r\033[20", "0~b\r\033[201~", "\r\nc"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        keyboard_add(&keyboard, i == 2 ? "submitter" : "typist", pieces[i], strlen(pieces[i]));
    }
    buffer_t taken = {0};
    assert_string_equal(keyboard_take_until_enter(&keyboard, &taken), "submitter");
    assert_string_equal(buffer_finish(&taken, *state), "a\033\r" PASTE_START "b\r" PASTE_END);
    keyboard_take_enter(&keyboard, &taken);
    assert_null(keyboard_take_until_enter(&keyboard, &taken));
    assert_string_equal(buffer_finish(&taken, *state), "\rc");
    assert_int_equal(keyboard.waiting_bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(escape_sequences_are_dropped),
        ARENA_TEST(the_cursor_is_followed_within_a_line),
        ARENA_TEST(only_the_end_is_kept_in_whole_characters),
        ARENA_TEST(a_paste_has_no_control_characters),
        ARENA_TEST(a_repainted_draft_is_an_echo),
        ARENA_TEST(keys_stop_at_each_enter_that_submits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
