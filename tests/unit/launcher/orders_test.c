/* What the launcher does when Orders, Leases and Acknowledgements are late, repeated or lost. */
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/unit/launcher/stand_in_engine.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FLOOD_LINES = 8000,
    FLOOD_LINE_BYTES = 1000
};

/* Its conversation is its process id. It says how many prompts it has had, and the mode that it
 * was given; or it hangs; or it floods, and then makes the file that $0 names. */
static const char AGENT[] =
    "say() { echo '{\"method\":\"session/update\",\"params\":{\"update\":{\"sessionUpdate\":"
    "\"agent_message_chunk\",\"content\":{\"type\":\"text\",\"text\":\"'$1'\"}}}}'; }\n"
    "while read -r line; do\n"
    "  case $line in\n"
    "    *initialize*) result='{\"protocolVersion\":1}' ;;\n"
    "    *session/new*) result='{\"sessionId\":\"'$$'\",\"modes\":{\"currentModeId\":\"work\",'\n"
    "      result=$result'\"availableModes\":[{\"id\":\"work\"},{\"id\":\"plan\"}]}}' ;;\n"
    "    *set_mode*plan*) mode=plan result={} ;;\n"
    "    *set_mode*work*) mode=work result={} ;;\n"
    "    *hang*) say hanging; exec sleep 600 ;;\n"
    "    *flood*) yes \"$(say $(printf %01000d 0))\" | head -n 8000; : > \"$0\"\n"
    "      result='{\"stopReason\":\"end_turn\"}' ;;\n"
    "    *) say $((prompts += 1))$mode; result='{\"stopReason\":\"end_turn\"}' ;;\n"
    "  esac\n"
    "  echo '{\"id\":'$((id += 1))',\"result\":'$result'}'\n"
    "done";

static int start_engine(UNUSED void **state)
{
    engine_start("60", true);
    return 0;
}

static int start_engine_that_grants_no_lease(UNUSED void **state)
{
    engine_start("60", false);
    return 0;
}

static int start_engine_with_short_lease(UNUSED void **state)
{
    engine_start("2", true);
    return 0;
}

static int stop_engine(UNUSED void **state)
{
    engine_stop();
    return 0;
}

static const char *flooded_file(void)
{
    return arena_printf(engine.arena, "%s/flooded", engine.folder);
}

static Order *start_order(const char *session, int32_t idle_timeout_s)
{
    Order__Start *start = PROTO_NEW(engine.arena, order__start);
    start->profile = PROTO_NEW(engine.arena, agent_profile);
    start->profile->idle_timeout_s = idle_timeout_s;
    const char *command[] = {"sh", "-c", AGENT, flooded_file()};
    start->profile->command = arena_copy(engine.arena, command, sizeof command);
    start->profile->n_command = COUNT_OF(command);
    return engine_order(session, 0, start);
}

static const Report *start_session(int32_t idle_timeout_s)
{
    const char *session = id_new(engine.arena);
    engine_send(start_order(session, idle_timeout_s));
    return engine_await(session, REPORT__KIND_READY, 0);
}

static pid_t agent_of(const Report *ready)
{
    return (pid_t)strtol(ready->ready->conversation, NULL, 10);
}

static void grant(const Report *ready, int64_t generation, const char *text)
{
    Order__Grant *kind = PROTO_NEW(engine.arena, order__grant);
    kind->nonce = ready->ready->nonce;
    kind->text = text;
    engine_send(engine_order(ready->task_id, generation, kind));
}

static const Report *offer(const Report *latest, int64_t generation)
{
    engine_send(engine_order(latest->task_id, generation, PROTO_NEW(engine.arena, order__offer)));
    return engine_await(latest->task_id, REPORT__KIND_READY, latest->number);
}

static const Report *stop(const char *session)
{
    engine_send(engine_order(session, 0, PROTO_NEW(engine.arena, order__stop)));
    return engine_await(session, REPORT__KIND_ENDED, 0);
}

static const char *answer_after(const Report *ready)
{
    const Report *report = engine_await(ready->task_id, REPORT__KIND_OUTPUT, ready->number);
    assert_true(report->output->from_turn);
    return report->output->entries[0]->text;
}

static const Report *turn_end_after(const Report *report)
{
    return engine_await(report->task_id, REPORT__KIND_TURN_ENDED, report->number);
}

static size_t count_reports(const char *session, Report__KindCase kind)
{
    size_t count = 0;
    for (size_t i = 0; i < engine.report_count; i++) {
        const Report *report = engine.reports[i];
        count += text_equal(report->task_id, session) && report->kind_case == kind;
    }
    return count;
}

/* Whatever an earlier Start would have led to has happened by the end of a later launch. */
static void let_a_launch_pass(void)
{
    stop(start_session(0)->task_id);
}

static void repeated_orders_give_one_process_and_one_write(UNUSED void **state)
{
    const Report *ready = start_session(600);
    engine_send(start_order(ready->task_id, 600));
    grant(ready, 1, "first");
    grant(ready, 1, "first");
    const Report *turn_end = turn_end_after(ready);
    grant(ready, 1, "first");

    const Report *again = offer(turn_end, 1);
    offer(turn_end, 1);
    grant(ready, 1, "first");
    grant(again, 2, "second");
    assert_int_equal(agent_of(again), agent_of(ready));
    assert_string_equal(answer_after(again), "2");
    assert_int_equal(turn_end_after(again)->stamp->prompt_generation, 2);
    assert_int_equal(stop(ready->task_id)->number, 7);
}

static void plan_mode_lasts_until_an_offer_leaves_it_out(UNUSED void **state)
{
    Order *order = start_order(id_new(engine.arena), 600);
    order->start->settings = PROTO_NEW(engine.arena, agent_settings);
    order->start->settings->plan_mode = true;
    engine_send(order);
    const Report *ready = engine_await(order->task_id, REPORT__KIND_READY, 0);
    grant(ready, 1, "first");
    assert_string_equal(answer_after(ready), "1plan");

    const Report *again = offer(turn_end_after(ready), 1);
    grant(again, 2, "second");
    assert_string_equal(answer_after(again), "2work");
}

static Workbench *workbench_of_new_repository(void)
{
    arena_t *arena = engine.arena;
    CheckoutPlan *plan = PROTO_NEW(arena, checkout_plan);
    plan->repository = PROTO_NEW(arena, repository);
    plan->repository->id = id_new(arena);
    plan->repository->name = "origin";
    plan->repository->url = arena_printf(arena, "%s/origin", engine.folder);
    plan->row = PROTO_NEW(arena, task_repository);
    plan->row->id = id_new(arena);
    plan->row->repository_id = plan->repository->id;
    const char *command = arena_printf(
        arena,
        "cd %s && git init -q origin && git -C origin -c user.name=test -c commit.gpgSign=false "
        "-c user.email=test@example.invalid commit -q --allow-empty -m first",
        engine.folder);
    assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c): a fixed command */
    Workbench *workbench = PROTO_NEW(arena, workbench);
    PROTO_PUSH(arena, workbench, checkouts, plan);
    return workbench;
}

static void an_agent_starts_only_once_its_branch_is_stored(UNUSED void **state)
{
    Order *order = start_order(id_new(engine.arena), 600);
    order->start->workbench = workbench_of_new_repository();
    engine.acknowledges = false;
    engine_send(order);
    while (count_reports(order->task_id, REPORT__KIND_PREPARED) < 2) {
        engine_turn();
    }
    assert_int_equal(count_reports(order->task_id, REPORT__KIND_READY), 0);

    engine.acknowledges = true;
    engine_await(order->task_id, REPORT__KIND_READY, 0);
}

static void a_stop_that_overtakes_its_start_leaves_no_agent(UNUSED void **state)
{
    const char *session = id_new(engine.arena);
    const Report *ended = stop(session);
    assert_int_equal(ended->number, 1);
    assert_null(ended->ended->failure);
    let_a_launch_pass();

    engine_send(start_order(session, 600));
    let_a_launch_pass();
    assert_int_equal(count_reports(session, REPORT__KIND_READY), 0);
}

static void a_cancel_that_overtakes_its_grant_refuses_it(UNUSED void **state)
{
    const Report *ready = start_session(600);
    engine_send(engine_order(ready->task_id, 1, PROTO_NEW(engine.arena, order__cancel)));
    grant(ready, 1, "first");
    const Report *turn_end = turn_end_after(ready);
    assert_string_equal(turn_end->turn_ended->stop_reason, "cancelled");
    assert_int_equal(turn_end->stamp->prompt_generation, 1);
    assert_int_equal(stop(ready->task_id)->stamp->prompt_generation, 0);
    assert_int_equal(count_reports(ready->task_id, REPORT__KIND_OUTPUT), 0);
}

static void orders_of_another_epoch_or_renewal_are_dropped(UNUSED void **state)
{
    Order *foreign = start_order(id_new(engine.arena), 600);
    foreign->stamp->launcher_epoch++;
    Order *undated = start_order(id_new(engine.arena), 600);
    undated->renewal += 1000;
    engine_send(foreign);
    engine_send(undated);
    let_a_launch_pass();
    assert_int_equal(count_reports(foreign->task_id, REPORT__KIND_READY), 0);
    assert_int_equal(count_reports(undated->task_id, REPORT__KIND_READY), 0);
}

static void an_order_more_than_a_lease_old_is_dropped(UNUSED void **state)
{
    Order *late = start_order(id_new(engine.arena), 600);
    while (engine.renewal->renewal < late->renewal + 8) {
        engine_turn();
    }
    engine_send(late);
    let_a_launch_pass();
    assert_int_equal(count_reports(late->task_id, REPORT__KIND_READY), 0);
}

static void an_order_may_overtake_the_first_lease(UNUSED void **state)
{
    const Report *ready = start_session(600);
    grant(ready, 1, "first");
    assert_string_equal(answer_after(ready), "1");
}

static void a_report_is_repeated_until_it_is_acknowledged(UNUSED void **state)
{
    engine.acknowledges = false;
    const Report *ready = start_session(600);
    engine.acknowledges = true;
    while (engine.report_count < 2) {
        engine_turn();
    }
    assert_true(proto_equal(engine.reports[1], ready));
}

static void an_agent_that_is_far_ahead_waits_and_loses_nothing(UNUSED void **state)
{
    const Report *ready = start_session(600);
    engine.acknowledges = false;
    grant(ready, 1, "flood");
    while (count_reports(ready->task_id, REPORT__KIND_OUTPUT) < 10) {
        engine_turn();
    }
    assert_int_not_equal(access(flooded_file(), F_OK), 0);

    engine.acknowledges = true;
    const Report *turn_end = turn_end_after(ready);
    size_t size = 0;
    for (int64_t after = ready->number; after + 1 < turn_end->number; after++) {
        const Report *report = engine_await(ready->task_id, REPORT__KIND_OUTPUT, after);
        size += strlen(report->output->entries[0]->text);
    }
    assert_int_equal(size, FLOOD_LINES * FLOOD_LINE_BYTES);
}

static void a_last_turn_and_its_end_share_a_frame(UNUSED void **state)
{
    /* A busy machine can keep any one agent past the 25 ms that its reports wait. */
    for (bool shared = false; !shared;) {
        const Report *ready = start_session(0);
        grant(ready, 1, "first");
        const Report *ended = engine_await(ready->task_id, REPORT__KIND_ENDED, 0);
        assert_null(ended->ended->failure);
        assert_int_equal(ended->stamp->prompt_generation, 1);
        size_t last = engine.report_count - 1;
        shared = engine.frames[last - 1] == engine.frames[last];
    }
}

static void reclaiming_ends_the_longest_idle_agent_and_no_more(UNUSED void **state)
{
    const Report *newer = start_session(600);
    const Report *older = start_session(600);
    grant(older, 1, "first");
    turn_end_after(older);
    engine_turn(); /* idleness is counted in milliseconds */
    grant(newer, 1, "first");
    const Report *turn_end = turn_end_after(newer);

    Reclaim reclaim = RECLAIM__INIT;
    reclaim.wanted = 1;
    engine_send(&reclaim);
    engine_send(&reclaim);
    engine_await(older->task_id, REPORT__KIND_ENDED, 0);
    assert_int_equal(agent_of(offer(turn_end, 1)), agent_of(newer));
}

static void a_task_is_not_shelved_under_its_agent(UNUSED void **state)
{
    const Report *ready = start_session(600);
    Order__Arrange *arrange = PROTO_NEW(engine.arena, order__arrange);
    arrange->workbench = PROTO_NEW(engine.arena, workbench);
    arrange->shelved = true;
    engine_send(engine_order(ready->task_id, 0, arrange));
    let_a_launch_pass();
    stop(ready->task_id);
    assert_int_equal(count_reports(ready->task_id, REPORT__KIND_ARRANGED), 0);

    engine_send(engine_order(ready->task_id, 0, arrange));
    assert_true(engine_await(ready->task_id, REPORT__KIND_ARRANGED, 0)->arranged->shelved);
}

static const Report *start_hanging(void)
{
    const Report *ready = start_session(600);
    grant(ready, 1, "hang");
    answer_after(ready);
    return ready;
}

static void assert_epoch_ends(const Report *ready, const Renewal *earlier)
{
    while (engine.renewal->epoch == earlier->epoch) {
        engine_turn();
    }
    assert_int_equal(kill(agent_of(ready), 0), -1);
    assert_string_equal(engine.renewal->launcher_id, earlier->launcher_id);
    assert_int_equal(engine.renewal->incarnation, earlier->incarnation + 1);
    assert_int_equal(count_reports(ready->task_id, REPORT__KIND_ENDED), 0);
}

static void an_ended_epoch_kills_the_agents_before_the_next_begins(UNUSED void **state)
{
    const Report *ready = start_hanging();
    Lease lease = LEASE__INIT;
    lease.epoch = engine.renewal->epoch;
    lease.ended = true;
    engine_send(&lease);
    assert_epoch_ends(ready, engine.renewal);
}

static void a_lease_that_is_not_renewed_runs_out(UNUSED void **state)
{
    const Report *ready = start_hanging();
    engine.grants_leases = false;
    assert_epoch_ends(ready, engine.renewal);
}

static void a_frozen_launcher_loses_its_agents_with_its_lease(UNUSED void **state)
{
    const Report *ready = start_hanging();
    kill(engine.launcher, SIGSTOP);
    while (kill(agent_of(ready), 0) == 0) {
        engine_turn();
    }
    kill(engine.launcher, SIGCONT);
    assert_epoch_ends(ready, engine.renewal);
}

static void a_shutdown_ends_turns_without_failure_and_then_leaves(UNUSED void **state)
{
    const Report *ready = start_hanging();
    kill(engine.launcher, SIGINT);
    while (!engine.renewal->leaving) {
        engine_turn();
    }
    const Report *last = engine.reports[engine.report_count - 1];
    assert_int_equal(last->kind_case, REPORT__KIND_ENDED);
    assert_null(last->ended->failure);
    assert_int_equal(engine.renewal->slots, 0);
    assert_int_equal(kill(agent_of(ready), 0), -1);
}

#define TEST_WITH(start, test) cmocka_unit_test_setup_teardown(test, start, stop_engine)
#define TEST(test) TEST_WITH(start_engine, test)

int main(int argc, char **argv)
{
    engine_become_launcher_if_asked(argc, argv);
    const struct CMUnitTest tests[] = {
        TEST(repeated_orders_give_one_process_and_one_write),
        TEST(plan_mode_lasts_until_an_offer_leaves_it_out),
        TEST(an_agent_starts_only_once_its_branch_is_stored),
        TEST(a_stop_that_overtakes_its_start_leaves_no_agent),
        TEST(a_cancel_that_overtakes_its_grant_refuses_it),
        TEST(orders_of_another_epoch_or_renewal_are_dropped),
        TEST(a_report_is_repeated_until_it_is_acknowledged),
        TEST(an_agent_that_is_far_ahead_waits_and_loses_nothing),
        TEST(a_last_turn_and_its_end_share_a_frame),
        TEST(reclaiming_ends_the_longest_idle_agent_and_no_more),
        TEST(a_task_is_not_shelved_under_its_agent),
        TEST(an_ended_epoch_kills_the_agents_before_the_next_begins),
        TEST(a_shutdown_ends_turns_without_failure_and_then_leaves),
        TEST_WITH(start_engine_that_grants_no_lease, an_order_may_overtake_the_first_lease),
        TEST_WITH(start_engine_with_short_lease, an_order_more_than_a_lease_old_is_dropped),
        TEST_WITH(start_engine_with_short_lease, a_lease_that_is_not_renewed_runs_out),
        TEST_WITH(start_engine_with_short_lease, a_frozen_launcher_loses_its_agents_with_its_lease),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
