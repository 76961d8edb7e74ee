#include "services/workflow-engine/batch/inbox.h"
#include "tests/unit/unit.h"

#include <string.h>

#define TASK_ID "00000000-0000-7000-8000-000000000001"

static bool post(inbox_t *inbox, input_kind_t kind, const char *share)
{
    return inbox_post(inbox, letter_new(kind, TASK_ID, share, NULL), share);
}

static size_t fill(inbox_t *inbox, const char *share)
{
    size_t count = 0;
    while (post(inbox, INPUT_COMMAND, share)) {
        count++;
    }
    return count;
}

/* How many letters are taken up to the first from this sender. */
static size_t place_of(inbox_t *inbox, const char *sender)
{
    for (size_t place = 1;; place++) {
        letter_t *letter = inbox_take(inbox);
        assert_non_null(letter);
        bool found = strcmp(letter->peer, sender) == 0;
        letter_destroy(&letter);
        if (found) {
            return place;
        }
    }
}

static void a_flood_of_commands_neither_shuts_out_nor_delays_others(UNUSED void **state)
{
    inbox_t *inbox = inbox_new();
    assert_in_range(fill(inbox, "loud"), 6000, 7000);

    assert_true(post(inbox, INPUT_COMMAND, "quiet"));
    assert_in_range(place_of(inbox, "quiet"), 1, 2);
    assert_true(post(inbox, INPUT_REPORT, "launcher"));
    assert_in_range(place_of(inbox, "launcher"), 1, 2);
    assert_true(post(inbox, INPUT_WAKE, "sweep"));
    assert_in_range(place_of(inbox, "sweep"), 1, 2);
    inbox_destroy(&inbox);
}

static void room_comes_back_as_commands_are_taken(UNUSED void **state)
{
    inbox_t *inbox = inbox_new();
    size_t room = fill(inbox, "loud");

    inbox_clear(inbox);

    assert_int_equal(fill(inbox, "loud"), room);
    inbox_destroy(&inbox);
}

static void a_chore_waits_only_once(UNUSED void **state)
{
    inbox_t *inbox = inbox_new();
    for (int round = 0; round < 2; round++) {
        post(inbox, INPUT_WAKE, "first");
        post(inbox, INPUT_WAKE, "merged");
        post(inbox, INPUT_ADMISSION, "another kind");
        post(inbox, INPUT_ADMISSION, "merged");

        assert_int_equal(place_of(inbox, "another kind"), 2);
        assert_true(inbox_is_empty(inbox));
    }
    inbox_destroy(&inbox);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_of_commands_neither_shuts_out_nor_delays_others),
        cmocka_unit_test(room_comes_back_as_commands_are_taken),
        cmocka_unit_test(a_chore_waits_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
