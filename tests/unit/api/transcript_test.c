#include "tests/unit/unit.h"

#include "common/api/transcript.h"
#include "common/base/proto.h"

static Message *entry(arena_t *arena, const char *id, int64_t seq, const char *text, bool continues)
{
    Message *message = PROTO_NEW(arena, message);
    message->id = id;
    message->seq = seq;
    message->text = text;
    message->continues = continues;
    return message;
}

static void interleaved_entries_join_their_own_messages(void **state)
{
    enum {
        MESSAGES = 100
    };
    transcript_t *transcript = transcript_new(*state);
    const char *const pieces[] = {"one", "", " two", " three"};
    int64_t seq = 0;
    for (size_t piece = 0; piece < COUNT_OF(pieces); piece++) {
        for (int i = 0; i < MESSAGES; i++) {
            arena_t *brief = arena_new();
            transcript_add(transcript, entry(brief, arena_printf(brief, "%d", i), ++seq,
                                             arena_text(brief, pieces[piece]), piece > 0));
            arena_destroy(&brief);
        }
    }

    size_t count = 0;
    Message **messages = transcript_messages(transcript, &count);
    assert_int_equal(count, MESSAGES);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(messages[i]->seq, i + 1);
        assert_string_equal(messages[i]->text, "one two three");
        assert_false(messages[i]->continues);
    }
}

static void a_continuation_replaces_only_the_fields_that_it_sets(void **state)
{
    transcript_t *transcript = transcript_new(*state);
    Message *first = entry(*state, "call", 1, "", false);
    first->status = MESSAGE__STATUS__PENDING;
    first->session_id = "session";
    first->tool_call = PROTO_NEW(*state, tool_call);
    first->tool_call->title = "ls";
    first->tool_call->status = "pending";
    Message *second = entry(*state, "call", 2, "", true);
    second->status = MESSAGE__STATUS__ANSWERED;
    second->tool_call = PROTO_NEW(*state, tool_call);
    second->tool_call->status = "completed";

    transcript_add(transcript, first);
    const Message *message = transcript_add(transcript, second);

    assert_int_equal(message->status, MESSAGE__STATUS__ANSWERED);
    assert_string_equal(message->session_id, "session");
    assert_string_equal(message->tool_call->title, "ls");
    assert_string_equal(message->tool_call->status, "completed");
    assert_string_equal(first->tool_call->status, "pending");
}

static void a_continuation_of_an_unseen_message_starts_it(void **state)
{
    const Message *message =
        transcript_add(transcript_new(*state), entry(*state, "late", 9, "the rest", true));

    assert_string_equal(message->text, "the rest");
    assert_false(message->continues);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(interleaved_entries_join_their_own_messages),
        ARENA_TEST(a_continuation_replaces_only_the_fields_that_it_sets),
        ARENA_TEST(a_continuation_of_an_unseen_message_starts_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
