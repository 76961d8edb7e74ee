#include "common/base/clock.h"
#include "common/base/proto.h"
#include "tests/unit/rules/world.h"
#include "tests/unit/unit.h"

static outcome_t *report(world_t *world, const char *kind, const char *json)
{
    return world_tell(world, 0, world_report(world, 0, 0, kind, json));
}

static world_t *started(void **state)
{
    world_t *world = world_new(*state);
    world_add_kanban(world);
    world_ask(world, 0, "create_task", "{\"description\":\"fix it\",\"start_agent\":true}");
    return world;
}

static world_t *granted(void **state)
{
    world_t *world = started(state);
    report(world, "ready", "{\"nonce\":7,\"conversation\":\"c\"}");
    return world;
}

static outcome_t *wake_later(world_t *world)
{
    world->now_us += 10 * MICROSECONDS_PER_SECOND;
    return world_decide(world, 0, &(input_t){.kind = INPUT_WAKE});
}

static void a_prompt_is_granted_to_the_process_that_asked(void **state)
{
    world_t *world = started(state);

    const outcome_t *outcome = report(world, "ready", "{\"nonce\":7}");

    assert_int_equal(outcome->n_orders, 1);
    assert_string_equal(outcome->orders[0]->grant->text, "fix it");
    assert_int_equal(outcome->orders[0]->grant->nonce, 7);
    assert_int_equal(outcome->orders[0]->stamp->prompt_generation, 1);
}

static void an_unconfirmed_grant_is_repeated_unchanged(void **state)
{
    world_t *world = started(state);
    const Order *first = report(world, "ready", "{\"nonce\":7}")->orders[0];

    const outcome_t *outcome = wake_later(world);

    assert_int_equal(outcome->n_orders, 1);
    assert_true(proto_equal(outcome->orders[0], first));
}

static void a_report_after_a_gap_waits_for_the_missing_one(void **state)
{
    world_t *world = granted(state);
    Report *early = world_report(world, 0, 0, "turn_ended", "{\"stop_reason\":\"end_turn\"}");
    early->number++;
    const TaskAggregate *before = world->tasks[0];

    const outcome_t *outcome = world_tell(world, 0, early);

    assert_true(proto_equal(before, outcome->task));
    assert_int_equal(outcome->acknowledgement->number, 1);
}

static void output_does_not_raise_the_revision(void **state)
{
    world_t *world = granted(state);
    int64_t revision = world->tasks[0]->record->revision;

    const outcome_t *outcome = report(
        world, "output",
        "{\"from_turn\":true,\"entries\":[{\"id\":\"" WORLD_LAUNCHER_ID "\",\"kind\":\"agent\"}]}");

    assert_int_equal(outcome->n_entries, 1);
    assert_int_equal(outcome->task->record->revision, revision);
}

static void a_launcher_lost_before_the_grant_is_retried_silently(void **state)
{
    world_t *world = started(state);
    world->launcher->epoch++;

    const outcome_t *outcome = wake_later(world);

    assert_int_equal(outcome->n_failure_states, 0);
    assert_int_equal(outcome->lost_epoch, 1);
    assert_int_equal(outcome->orders[0]->kind_case, ORDER__KIND_START);
    assert_int_equal(outcome->orders[0]->stamp->execution_number, 2);
}

static void a_launcher_lost_after_the_grant_leaves_the_choice_to_a_person(void **state)
{
    world_t *world = granted(state);
    world->launcher->epoch++;

    const outcome_t *outcome = wake_later(world);

    assert_int_equal(outcome->n_orders, 0);
    assert_string_equal(outcome->task->failures[0]->cause, "delivery_uncertain");
    assert_int_equal(outcome->task->record->state, TASK__STATE__FAILED);
    assert_true(outcome->task->prompts[0]->held);
}

static void a_grant_that_was_never_written_goes_to_a_new_process(void **state)
{
    world_t *world = granted(state);
    Report *ended = world_report(world, 0, 0, "ended", "{}");
    ended->stamp->prompt_generation = 0;

    const outcome_t *outcome = world_tell(world, 0, ended);

    assert_int_equal(outcome->n_failure_states, 0);
    assert_int_equal(outcome->orders[0]->kind_case, ORDER__KIND_START);
    assert_string_equal(report(world, "ready", "{}")->orders[0]->grant->text, "fix it");
}

static void a_completion_after_a_cancel_moves_nothing(void **state)
{
    world_t *world = granted(state);
    world_ask(world, 0, "stop_task", "{}");

    const outcome_t *outcome = report(world, "turn_ended", "{\"stop_reason\":\"end_turn\"}");

    assert_string_equal(outcome->task->record->workflow_step_name, "In Progress");
    assert_string_equal(outcome->task->sessions[0]->stop_reason, "cancelled");
}

static void an_offer_answered_after_a_typed_turn_leaves_no_program_waiting(void **state)
{
    world_t *world = granted(state);
    report(world, "turn_ended", "{\"stop_reason\":\"end_turn\"}");
    const Message *sent = world_ask(world, 0, "message_task", "{\"text\":\"more\"}")->result;
    assert_int_equal(world->tasks[0]->sessions[0]->phase, SESSION_RECORD__PHASE__OFFERED);
    report(world, "line_typed", "{}");
    world_ask(world, 0, "withdraw_message",
              arena_printf(world->arena, "{\"message_id\":\"%s\"}", sent->id));
    report(world, "turn_ended", "{\"stop_reason\":\"end_turn\"}");
    assert_int_equal(world->tasks[0]->sessions[0]->phase, SESSION_RECORD__PHASE__IDLE);

    const outcome_t *outcome = report(world, "ready", "{\"nonce\":8}");

    assert_int_equal(outcome->n_orders, 1);
    assert_int_equal(outcome->orders[0]->kind_case, ORDER__KIND_STOP);
}

static void a_refused_command_changes_nothing(void **state)
{
    world_t *world = granted(state);
    const TaskAggregate *before = world->tasks[0];

    const outcome_t *outcome = world_ask(world, 0, "start_task", "{}");

    assert_string_equal(outcome->problem->code, "already_started");
    assert_ptr_equal(outcome->task, before);
    assert_int_equal(outcome->n_events + outcome->n_entries + outcome->n_orders, 0);
}

static const Problem *signal_as_agent(world_t *world, int64_t execution_number)
{
    Command *command = world_command(world, 0, "step_complete", "{}");
    command->actor->role = TOKEN__ROLE__AGENT;
    command->actor->task_id = world->tasks[0]->record->id;
    command->actor->session_id = world->tasks[0]->sessions[0]->id;
    command->actor->execution_number = execution_number;
    return world_try(world, 0, &(input_t){.kind = INPUT_COMMAND, .command = command})->problem;
}

static void an_agents_command_that_outlives_its_execution_is_refused(void **state)
{
    world_t *world = granted(state);
    int64_t execution_number = world->tasks[0]->sessions[0]->execution_number;
    assert_null(signal_as_agent(world, execution_number));
    assert_non_null(signal_as_agent(world, execution_number - 1));

    report(world, "turn_ended", "{\"stop_reason\":\"end_turn\"}");
    report(world, "ended", "{}");

    assert_string_equal(signal_as_agent(world, execution_number)->code, "invalid_token");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(an_agents_command_that_outlives_its_execution_is_refused),
        ARENA_TEST(a_prompt_is_granted_to_the_process_that_asked),
        ARENA_TEST(an_unconfirmed_grant_is_repeated_unchanged),
        ARENA_TEST(a_report_after_a_gap_waits_for_the_missing_one),
        ARENA_TEST(output_does_not_raise_the_revision),
        ARENA_TEST(a_launcher_lost_before_the_grant_is_retried_silently),
        ARENA_TEST(a_launcher_lost_after_the_grant_leaves_the_choice_to_a_person),
        ARENA_TEST(a_grant_that_was_never_written_goes_to_a_new_process),
        ARENA_TEST(a_completion_after_a_cancel_moves_nothing),
        ARENA_TEST(an_offer_answered_after_a_typed_turn_leaves_no_program_waiting),
        ARENA_TEST(a_refused_command_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
