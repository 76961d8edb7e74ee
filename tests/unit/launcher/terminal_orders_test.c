/* What a terminal does when queries, orders and acknowledgements are late, repeated or cross. */
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/unit/launcher/stand_in_engine.h"
#include "tests/unit/unit.h"

#include <string.h>
#include <unistd.h>

/* Each line makes a file of that name. The answer counts the lines. */
static const char PROGRAM[] = "stty -echo; printf '> '\n"
                              "while read -r line; do\n"
                              "  : > \"$0/$line\"; printf '%s %s > ' $((count += 1)) \"$line\"\n"
                              "done";

static const char *session;

static int start_program(UNUSED void **state)
{
    engine_start("60", true);
    session = id_new(engine.arena);
    Order__Start *start = PROTO_NEW(engine.arena, order__start);
    start->profile = PROTO_NEW(engine.arena, agent_profile);
    const char *command[] = {"sh", "-c", PROGRAM, engine.folder};
    start->profile->command = command;
    start->profile->n_command = COUNT_OF(command);
    start->profile->kind = AGENT_PROFILE__KIND__PASSTHROUGH;
    start->profile->ready_pattern = "> $";
    start->profile->quiet_ms = 1;
    start->profile->idle_timeout_s = 600;
    engine_send(engine_order(session, 0, start));
    engine_await(session, REPORT__KIND_READY, 0);
    /* A cancel that overtakes its grant leaves the program idle. */
    engine_send(engine_order(session, 1, PROTO_NEW(engine.arena, order__cancel)));
    engine_await(session, REPORT__KIND_TURN_ENDED, 0);
    return 0;
}

static int stop_engine(UNUSED void **state)
{
    engine_stop();
    return 0;
}

static Query *keys(const char *text)
{
    TerminalInputRequest *input = PROTO_NEW(engine.arena, terminal_input_request);
    input->data = (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
    Query *query = PROTO_NEW(engine.arena, query);
    query->id = id_new(engine.arena);
    query->session_id = session;
    query->author = "typist";
    proto_oneof_set(query, input);
    return query;
}

static bool has_received(const char *line)
{
    return access(arena_printf(engine.arena, "%s/%s", engine.folder, line), F_OK) == 0;
}

static void keys_that_are_sent_twice_count_once(UNUSED void **state)
{
    const Query *repeated = keys("a");
    engine_send(repeated);
    engine_send(keys("b"));
    engine_send(repeated);
    engine_send(keys("\r"));

    const Report *typed = engine_await(session, REPORT__KIND_LINE_TYPED, 0);
    const Report *answer = engine_await(session, REPORT__KIND_OUTPUT, typed->number);
    assert_string_equal(typed->line_typed->author, "typist");
    assert_string_equal(answer->output->entries[0]->text, "> 1 ab >");
}

static size_t count_reports(Report__KindCase kind)
{
    size_t count = 0;
    for (size_t i = 0; i < engine.report_count; i++) {
        count += engine.reports[i]->kind_case == kind;
    }
    return count;
}

static void enter_waits_for_the_engine_and_an_offer_for_the_turn(UNUSED void **state)
{
    const Order *offer = engine_order(session, 1, PROTO_NEW(engine.arena, order__offer));
    engine.acknowledges = false;
    engine_send(keys("line\r"));
    const Report *typed = engine_await(session, REPORT__KIND_LINE_TYPED, 0);
    engine_send(offer);
    while (count_reports(REPORT__KIND_LINE_TYPED) < 2) {
        engine_turn();
    }
    assert_false(has_received("line"));

    engine.acknowledges = true;
    const Report *ended = engine_await(session, REPORT__KIND_TURN_ENDED, typed->number);
    assert_true(has_received("line"));
    engine_send(offer);
    assert_int_equal(engine_await(session, REPORT__KIND_READY, typed->number)->number,
                     ended->number + 1);
}

int main(int argc, char **argv)
{
    engine_become_launcher_if_asked(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(keys_that_are_sent_twice_count_once, start_program,
                                        stop_engine),
        cmocka_unit_test_setup_teardown(enter_waits_for_the_engine_and_an_offer_for_the_turn,
                                        start_program, stop_engine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
