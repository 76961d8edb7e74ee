/* From the lines that an agent prints to transcript entries and causes. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/acp/errors.h"
#include "services/launcher/acp/updates.h"
#include "services/launcher/acp/wire.h"
#include "tests/unit/unit.h"

typedef struct {
    arena_t *arena;
    transcript_t transcript;
    updates_t updates;
    Report__Output **outputs;
    size_t output_count;
} recorder_t;

static void record(void *context, arena_t **arena, Report__Output *output)
{
    recorder_t *recorder = context;
    ARENA_PUSH(recorder->arena, recorder->outputs, recorder->output_count,
               proto_copy(recorder->arena, output));
    arena_destroy(arena);
}

static recorder_t *new_recorder(arena_t *arena)
{
    recorder_t *recorder = ARENA_NEW(arena, recorder_t);
    recorder->arena = arena;
    recorder->transcript = (transcript_t){.sink = record, .context = recorder};
    recorder->updates.transcript = &recorder->transcript;
    return recorder;
}

/* With ' for ", which reads better in C. */
static json_t *parse(arena_t *arena, const char *text)
{
    char *line = arena_text(arena, text);
    for (char *quote = line; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    return wire_parse(line, strlen(line));
}

static void update(recorder_t *recorder, const char *kind, const char *members)
{
    arena_t *arena = recorder->arena;
    json_t *value = parse(arena, arena_printf(arena, "{'sessionUpdate':'%s',%s}", kind, members));
    assert_non_null(value);
    updates_take(&recorder->updates, value);
    json_decref(value);
}

static const Report__Output *finish(recorder_t *recorder)
{
    transcript_flush(&recorder->transcript);
    updates_free(&recorder->updates);
    return recorder->outputs[recorder->output_count - 1];
}

static void text_that_json_forbids_is_mended(void **state)
{
    json_t *message = parse(*state, " {'a':'\xFF|\\u0000|\\ud83d|\\ud83d\\ude00|\\\\ud83d|\\udc00',"
                                    "'id':7,'big':99999999999999999999}\r");
    assert_string_equal(wire_text(message, "a"), "\uFFFD|\uFFFD|\uFFFD|\U0001F600|\\ud83d|\uFFFD");
    assert_int_equal(wire_integer(message, "id"), 7);
    json_decref(message);
    assert_null(parse(*state, "42"));
    assert_null(parse(*state, "{'cut':'\\u12"));
}

static void a_line_of_countless_values_is_refused_but_a_long_text_is_not(void **state)
{
    size_t size = 2 << 20;
    char *line = memset(arena_alloc(*state, size), ',', size);
    assert_true(wire_is_too_intricate(line, size));
    line[0] = '"';
    assert_false(wire_is_too_intricate(line, size));
}

static void chunks_join_and_a_later_output_continues_the_message(void **state)
{
    recorder_t *recorder = new_recorder(*state);
    update(recorder, "agent_thought_chunk", "'content':{'text':'hm'}");
    update(recorder, "agent_message_chunk", "'content':{'text':'one '}");
    update(recorder, "agent_message_chunk", "'content':{'text':'two '}");
    transcript_flush(&recorder->transcript);
    update(recorder, "agent_message_chunk", "'content':{'text':'three'}");
    update(recorder, "agent_message_chunk", "'messageId':'next','content':{'text':'four'}");

    const Report__Output *second = finish(recorder);
    const Report__Output *first = recorder->outputs[0];
    assert_int_equal(first->n_entries, 2);
    assert_string_equal(first->entries[1]->text, "one two ");
    assert_false(first->entries[1]->continues);
    assert_true(second->entries[0]->continues);
    assert_string_equal(second->entries[0]->id, first->entries[1]->id);
    assert_false(second->entries[1]->continues);
}

static void long_text_is_split_between_characters(void **state)
{
    buffer_t text = {0};
    while (text.size < (size_t)4 * TRANSCRIPT_OUTPUT_BYTES) {
        buffer_append_text(&text, "\u20AC");
    }
    recorder_t *recorder = new_recorder(*state);
    transcript_stream(&recorder->transcript, MESSAGE__KIND__AGENT, text.bytes);
    finish(recorder);
    size_t total = 0;
    for (size_t i = 0; i < recorder->output_count; i++) {
        const char *piece = recorder->outputs[i]->entries[0]->text;
        assert_in_range(strlen(piece), 1, 2 * TRANSCRIPT_OUTPUT_BYTES);
        total += text_valid_prefix(piece, strlen(piece));
    }
    assert_int_equal(total, text.size);
    buffer_free(&text);
}

static void a_notice_is_no_answer_but_a_silent_reply_is(void **state)
{
    recorder_t *recorder = new_recorder(*state);
    update(recorder, "notice", "'title':'retrying'");
    update(recorder, "available_commands_update", "'availableCommands':[]");
    transcript_flush(&recorder->transcript);
    transcript_end_turn(&recorder->transcript);
    assert_true(finish(recorder)->from_turn);
    assert_false(recorder->outputs[0]->from_turn);
}

static void a_tool_call_is_one_message_whose_output_is_abridged(void **state)
{
    recorder_t *recorder = new_recorder(*state);
    update(recorder, "tool_call", "'toolCallId':'t','title':'List','rawInput':{'command':'ls'}");
    update(recorder, "tool_call_update", "'toolCallId':'t','title':'List'");
    json_t *request = parse(*state, "{'toolCallId':'t'}");
    const ToolCall *asked = tool_calls_describe(&recorder->updates.tool_calls, *state, request);
    assert_string_equal(asked->input, "{\"command\":\"ls\"}");
    json_decref(request);
    update(recorder, "tool_call_update",
           arena_printf(*state, "'toolCallId':'t','status':'completed','rawOutput':'%070000d'", 0));

    const Report__Output *output = finish(recorder);
    assert_int_equal(output->n_entries, 2);
    assert_string_equal(output->entries[1]->id, output->entries[0]->id);
    assert_true(output->entries[1]->continues);
    const ToolCall *call = output->entries[1]->tool_call;
    assert_string_equal(call->status, "completed");
    assert_true(text_ends_with(call->output, "0\n[4464 more bytes are left out]"));
}

static void print_piece(recorder_t *recorder, const char *id, const char *piece, const char *status)
{
    update(recorder, "tool_call_update",
           arena_printf(
               recorder->arena,
               "'toolCallId':'%s','status':'%s','_meta':{'terminal_output_delta':{'data':'%s'}}",
               id, status, piece));
}

static void output_that_comes_in_pieces_is_joined_and_abridged(void **state)
{
    recorder_t *recorder = new_recorder(*state);
    const char *large = arena_printf(*state, "%040000d", 0);
    print_piece(recorder, "short", "one ", "pending");
    print_piece(recorder, "long", large, "in_progress");
    print_piece(recorder, "unfinished", "lost", "in_progress");
    print_piece(recorder, "short", "two ", "in_progress");
    print_piece(recorder, "long", large, "in_progress");
    print_piece(recorder, "short", "three", "completed");
    print_piece(recorder, "long", "end", "failed");

    const Report__Output *output = finish(recorder);
    assert_int_equal(output->n_entries, 6);
    assert_string_equal(output->entries[4]->tool_call->output, "one two three");
    assert_string_equal(output->entries[5]->tool_call->output + 65536,
                        "\n[14467 more bytes are left out]");
}

static void a_plan_is_written_once_for_each_version(void **state)
{
    const char *plan = "'entries':[{'content':'Read','status':'completed'},{'content':'Fix'}]";
    recorder_t *recorder = new_recorder(*state);
    update(recorder, "plan", plan);
    update(recorder, "plan", plan);
    const Report__Output *output = finish(recorder);
    assert_int_equal(output->n_entries, 1);
    assert_string_equal(output->entries[0]->text, "- [x] Read\n- [ ] Fix\n");
}

static void a_turn_costs_what_it_added_to_the_total(void **state)
{
    recorder_t *recorder = new_recorder(*state);
    update(recorder, "usage_update", "'used':1,'cost':{'amount':0.5,'currency':'USD'}");
    updates_end_turn(&recorder->updates, NULL);
    updates_begin_turn(&recorder->updates);
    update(recorder, "usage_update", "'used':2,'cost':{'amount':0.75,'currency':'USD'}");
    update(recorder, "usage_update", "'used':3");
    updates_end_turn(&recorder->updates, NULL);
    const Report__Output *output = finish(recorder);
    assert_int_equal(output->n_entries, 2);
    assert_int_equal(output->entries[1]->usage->context_used, 3);
    assert_true(output->entries[1]->usage->cost == 0.25);
}

static void errors_get_their_cause_from_code_and_words(void **state)
{
    static const struct {
        const char *error;
        FailureFacts__Cause cause;
    } CASES[] = {
        {"{'code':-32000}", FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
        {"{'code':401}", FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
        {"{'code':429,'message':'Quota exceeded'}", FAILURE_FACTS__CAUSE__QUOTA_EXHAUSTED},
        {"{'code':-32603,'data':{'type':'rate_limit_error'}}", FAILURE_FACTS__CAUSE__RATE_LIMITED},
        {"{'code':400,'message':'API key not valid.'}",
         FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
        {"{'code':-32603,'message':'Incorrect API key provided'}",
         FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED},
        {"{'code':-32603,'message':'Cannot connect to API'}",
         FAILURE_FACTS__CAUSE__TRANSPORT_UNAVAILABLE},
        {"{'code':-32603,'message':'NotFoundError'}", FAILURE_FACTS__CAUSE__AGENT_ERROR},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        json_t *error = parse(*state, CASES[i].error);
        assert_int_equal(error_cause(error), CASES[i].cause);
        json_decref(error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(text_that_json_forbids_is_mended),
        ARENA_TEST(a_line_of_countless_values_is_refused_but_a_long_text_is_not),
        ARENA_TEST(chunks_join_and_a_later_output_continues_the_message),
        ARENA_TEST(long_text_is_split_between_characters),
        ARENA_TEST(a_notice_is_no_answer_but_a_silent_reply_is),
        ARENA_TEST(a_tool_call_is_one_message_whose_output_is_abridged),
        ARENA_TEST(output_that_comes_in_pieces_is_joined_and_abridged),
        ARENA_TEST(a_plan_is_written_once_for_each_version),
        ARENA_TEST(a_turn_costs_what_it_added_to_the_total),
        ARENA_TEST(errors_get_their_cause_from_code_and_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
