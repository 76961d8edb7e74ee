#include "tests/unit/unit.h"

#include "common/base/proto.h"
#include "services/cli/client/event_parser.h"
#include "services/cli/run/outcome.h"
#include "services/cli/run/permission.h"
#include "services/cli/terminal/width.h"

static void events_survive_any_split_of_their_bytes(void **state)
{
    const char *stream =
        ": ping\n\nevent: task\r\ndata: a\r\ndata:b\r\n\r\nid: 4\ndata: c\n\ndata: cut";
    buffer_t bytes = {0};
    buffer_t seen = {0};
    size_t offset = 0;
    for (; *stream; stream++) {
        buffer_append(&bytes, stream, 1);
        server_event_t event = {0};
        while (event_parse(*state, &bytes, &offset, &event)) {
            buffer_printf(&seen, "%s=%s;", event.name, event.data);
        }
    }
    buffer_free(&bytes);
    assert_string_equal(buffer_finish(&seen, *state), "task=a\nb;message=c;");
}

static void add_option(arena_t *arena, Message *request, const char *id, const char *kind)
{
    PermissionOption *option = PROTO_NEW(arena, permission_option);
    option->option_id = id;
    option->kind = kind;
    PROTO_PUSH(arena, request, options, option);
}

static void yes_allows_once_and_silence_allows_nothing(void **state)
{
    Message *request = PROTO_NEW(*state, message);
    add_option(*state, request, "forever", "allow_always");
    add_option(*state, request, "once", "allow_once");
    add_option(*state, request, "", "reject_once");

    assert_ptr_equal(permission_choose(*state, request, " Y\r"), request->options[1]);
    assert_ptr_equal(permission_choose(*state, request, "no"), request->options[2]);
    assert_ptr_equal(permission_choose(*state, request, "1"), request->options[0]);
    assert_ptr_equal(permission_choose(*state, request, "forever"), request->options[0]);
    assert_null(permission_choose(*state, request, ""));
    assert_null(permission_choose(*state, request, "0"));
    assert_null(permission_choose(*state, request, "4"));
}

static void a_task_rests_only_when_no_message_is_about_to_be_delivered(void **state)
{
    Task *task = PROTO_NEW(*state, task);
    Session *session = PROTO_NEW(*state, session);
    PROTO_PUSH(*state, task, sessions, session);
    task->state = TASK__STATE__WAITING;
    task->waiting_for = TASK__WAITING_FOR__INPUT;

    session->state = SESSION__STATE__QUEUED;
    assert_false(outcome_is_final(task));
    session->state = SESSION__STATE__WAITING;
    assert_true(outcome_is_final(task));
    task->waiting_for = TASK__WAITING_FOR__PERMISSION;
    assert_false(outcome_is_final(task));
}

static void text_is_measured_and_cut_in_columns(void **state)
{
    assert_int_equal(width_of("日本語"), 6);
    assert_int_equal(width_of("e\xCC\x81"), 1);
    assert_string_equal(width_fit(*state, "日本語", 6), "日本語");
    assert_string_equal(width_fit(*state, "日本語", 4), "日…");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(events_survive_any_split_of_their_bytes),
        ARENA_TEST(yes_allows_once_and_silence_allows_nothing),
        ARENA_TEST(a_task_rests_only_when_no_message_is_about_to_be_delivered),
        ARENA_TEST(text_is_measured_and_cut_in_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
