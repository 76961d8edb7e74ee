#include "tests/unit/unit.h"

#include "common/base/proto.h"
#include "common/json/transcoder.h"
#include "common/json/values.h"
#include "proto/bus.pb-c.h"

#include <math.h>

static const char *written(arena_t *arena, const void *message)
{
    buffer_t json = {0};
    transcode_write(&json, message);
    return buffer_finish(&json, arena);
}

static Problem *read_into(arena_t *arena, const char *text, transcode_mode_t mode, void *message)
{
    json_t *json = json_loads(text, JSON_ALLOW_NUL, NULL);
    assert_non_null(json);
    Problem *problem = transcode_read(arena, json, mode, message);
    json_decref(json);
    return problem;
}

static void assert_round_trip(arena_t *arena, const ProtobufCMessageDescriptor *type,
                              const char *text)
{
    void *message = proto_new(arena, type);
    assert_null(read_into(arena, text, TRANSCODE_STRICT, message));
    assert_string_equal(written(arena, message), text);
}

static Problem *refusal(arena_t *arena, const ProtobufCMessageDescriptor *type, const char *text)
{
    Problem *problem = read_into(arena, text, TRANSCODE_STRICT, proto_new(arena, type));
    assert_non_null(problem);
    assert_int_equal(problem->status, 400);
    return problem;
}

static void absent_values_are_left_out_and_lists_stay(void **state)
{
    json_t *task = json_loads(written(*state, PROTO_NEW(*state, task)), 0, NULL);

    const char *const absent[] = {"title", "state", "created_at", "queue_position",
                                  "status_summary"};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        assert_null(json_object_get(task, absent[i]));
    }
    assert_true(json_is_integer(json_object_get(task, "priority")));
    assert_true(json_is_array(json_object_get(task, "sessions")));
    json_decref(task);
}

static void every_kind_of_value_survives_a_round_trip(void **state)
{
    assert_round_trip(
        *state, &agent_profile__descriptor,
        "{\"command\":[\"run\",\"\"],\"kind\":\"acp\",\"env\":{\"A\":\"é\",\"B\":\"\"},"
        "\"env_from\":[],\"idle_timeout_s\":-2147483648,\"quiet_ms\":0,"
        "\"created_at\":\"2027-01-02T03:04:05.000006Z\",\"labels\":[],\"env_names\":[]}");
    assert_round_trip(
        *state, &usage__descriptor,
        "{\"input_tokens\":9223372036854775807,\"output_tokens\":-9223372036854775808,"
        "\"context_used\":0,\"context_size\":0,\"cost\":0.30000000000000004}");
    assert_round_trip(*state, &bundle_piece__descriptor,
                      "{\"has_uncommitted\":true,\"size\":4,\"data\":\"AP8QAA==\"}");
    assert_round_trip(*state, &command__descriptor,
                      "{\"given\":[],\"repeated\":false,\"move_task\":{\"task_id\":\"a\"}}");
}

static void any_bytes_make_a_valid_string(void **state)
{
    buffer_t json = {0};
    transcode_write_text(&json, "\"\\\n\x1B é\xFF\xC3");
    assert_string_equal(buffer_finish(&json, *state),
                        "\"\\\"\\\\\\n\\u001b é\xEF\xBF\xBD\xEF\xBF\xBD\"");
}

static void values_that_json_lacks_keep_it_valid(void **state)
{
    Message *message = PROTO_NEW(*state, message);
    message->kind = (Message__Kind)999;
    message->usage = PROTO_NEW(*state, usage);
    message->usage->cost = INFINITY;

    json_t *json = json_loads(written(*state, message), 0, NULL);

    assert_non_null(json);
    assert_null(json_object_get(json, "kind"));
    json_decref(json);
}

static void a_wrong_value_is_named_by_its_path(void **state)
{
    static const char *const CASES[][2] = {
        {"{\"title\":7}", "title"},
        {"{\"title\":\"a\\u0000b\"}", "title"},
        {"{\"start_agent\":\"true\"}", "start_agent"},
        {"{\"priority\":1.5}", "priority"},
        {"{\"priority\":2147483648}", "priority"},
        {"{\"repositories\":{}}", "repositories"},
        {"{\"repositories\":[null]}", "repositories[0]"},
        {"{\"repositories\":[{},{\"pr_number\":\"1\"}]}", "repositories[1].pr_number"},
        {"{\"repositories\":[{\"base\":\"main\"}]}", "repositories[0].base"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_string_equal(refusal(*state, &create_task_request__descriptor, CASES[i][0])->field,
                            CASES[i][1]);
    }
    assert_string_equal(refusal(*state, &agent_profile__descriptor, "{\"env\":{\"A\":1}}")->field,
                        "env.A");
    assert_string_equal(refusal(*state, &task__descriptor, "{\"created_at\":\"soon\"}")->field,
                        "created_at");
    assert_string_equal(refusal(*state, &bundle_piece__descriptor, "{\"data\":\"!\"}")->field,
                        "data");
}

static void an_unknown_name_is_answered_with_the_known_ones(void **state)
{
    Problem *typo = refusal(*state, &create_task_request__descriptor, "{\"startAgent\":true}");
    assert_string_equal(typo->code, "unknown_field");
    assert_string_equal(typo->hint, "Did you mean \"start_agent\"?");
    assert_string_equal(refusal(*state, &move_task_request__descriptor, "{\"zebra\":1}")->hint,
                        "The fields are task_id, workflow_step_id.");
    assert_string_equal(
        refusal(*state, &agent_profile__descriptor, "{\"kind\":\"no_kind\"}")->detail,
        "\"kind\" takes one of acp, passthrough");
}

static void a_lenient_reading_skips_what_a_newer_version_wrote(void **state)
{
    Failure *failure = PROTO_NEW(*state, failure);

    assert_null(read_into(*state,
                          "{\"category\":\"new\",\"extra\":[1],\"hint\":null,\"scope\":\"task\"}",
                          TRANSCODE_LENIENT, failure));

    assert_int_equal(failure->category, FAILURE__CATEGORY__NO_CATEGORY);
    assert_int_equal(failure->scope, FAILURE__SCOPE__TASK);
    assert_string_equal(failure->hint, "");
}

static void a_nul_byte_after_a_value_is_refused_with_its_place(UNUSED void **state)
{
    static const char AFTER_NUMBER[] = "{\n\"a\":5\0}";
    static const char AFTER_WORD[] = "[true\0]";
    json_error_t error;

    assert_null(values_parse(AFTER_NUMBER, sizeof AFTER_NUMBER - 1, 0, &error));
    assert_null(values_parse(AFTER_WORD, sizeof AFTER_WORD - 1, 0, NULL));

    assert_int_equal(error.line, 2);
    assert_int_equal(error.column, 6);
    assert_int_equal(error.position, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(absent_values_are_left_out_and_lists_stay),
        ARENA_TEST(every_kind_of_value_survives_a_round_trip),
        ARENA_TEST(any_bytes_make_a_valid_string),
        ARENA_TEST(values_that_json_lacks_keep_it_valid),
        ARENA_TEST(a_wrong_value_is_named_by_its_path),
        ARENA_TEST(an_unknown_name_is_answered_with_the_known_ones),
        ARENA_TEST(a_lenient_reading_skips_what_a_newer_version_wrote),
        ARENA_TEST(a_nul_byte_after_a_value_is_refused_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
