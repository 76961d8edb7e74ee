/* Decisions made while the task's launcher is gone, or seems to be. */
#include "common/base/proto.h"
#include "tests/unit/rules/world.h"
#include "tests/unit/unit.h"

#define FETCH_FAILED "{\"failure\":{\"cause\":\"git_failed\",\"stage\":\"fetch\"}}"
#define LEASE_US INT64_C(60000000)
#define DAY_US INT64_C(86400000000)
#define OTHER_LAUNCHER_ID "00000000-0000-7000-8000-000000000002"

static void tell(world_t *world, const char *kind, const char *json)
{
    world_tell(world, 0, world_report(world, 0, 0, kind, json));
}

static world_t *starting(void **state)
{
    world_t *world = world_new(*state);
    world_add_kanban(world);
    world_ask(world, 0, "create_task", "{\"description\":\"fix it\",\"start_agent\":true}");
    return world;
}

static void replace_launcher(world_t *world)
{
    world->launcher->id = OTHER_LAUNCHER_ID;
    world->launcher->epoch++;
}

static void a_retry_goes_to_another_launcher_if_the_lost_one_held_nothing(void **state)
{
    world_t *world = starting(state);
    tell(world, "ended", FETCH_FAILED);
    replace_launcher(world);

    const outcome_t *outcome = world_ask(world, 0, "start_task", "{}");

    assert_int_equal(outcome->n_orders, 1);
    assert_string_equal(outcome->task->record->launcher_id, OTHER_LAUNCHER_ID);
}

static void a_start_that_a_stopping_launcher_turns_down_is_free_to_go_elsewhere(void **state)
{
    world_t *world = starting(state);
    world->launcher->slots = 0;

    tell(world, "ended", "{}");

    assert_string_equal(world->tasks[0]->record->launcher_id, "");
}

static void a_retry_does_not_wait_for_a_full_launcher_that_holds_nothing(void **state)
{
    world_t *world = starting(state);
    tell(world, "ended", FETCH_FAILED);
    LauncherRecord other = *world->launcher;
    other.id = OTHER_LAUNCHER_ID;
    other.epoch++;
    world->launcher->used_slots = world->launcher->slots;
    moment_t moment = {.now_us = world->now_us,
                       .catalog = world->catalog,
                       .launchers = (LauncherRecord *[]){world->launcher, &other},
                       .launcher_count = 2,
                       .launcher_spoken_for = (bool[]){false, false}};
    input_t retry = {.kind = INPUT_COMMAND, .command = world_command(world, 0, "start_task", "{}")};

    const outcome_t *outcome = task_decide(world->arena, world->tasks[0], &retry, &moment);

    assert_string_equal(outcome->task->record->launcher_id, OTHER_LAUNCHER_ID);
}

/* It has had a turn on a launcher that has since left. */
static world_t *left_behind(void **state)
{
    world_t *world = starting(state);
    tell(world, "ready", "{\"nonce\":1}");
    tell(world, "turn_ended", "{\"stop_reason\":\"end_turn\"}");
    tell(world, "ended", "{}");
    replace_launcher(world);
    return world;
}

/* Gives the time of the wake. */
static int64_t wake_when_due(world_t *world)
{
    int64_t due_us = world->tasks[0]->record->wake_at;
    assert_true(due_us >= world->now_us);
    world->now_us = due_us;
    world_decide(world, 0, &(input_t){.kind = INPUT_WAKE});
    return due_us;
}

static void checkouts_that_wait_to_be_restored_do_not_delay_the_word_of_a_loss(void **state)
{
    world_t *world = left_behind(state);
    world_ask(world, 0, "archive_task", "{}");
    world_ask(world, 0, "unarchive_task", "{}");
    world_ask(world, 0, "message_task", "{\"text\":\"go on\"}");
    int64_t asked_us = world->tasks[0]->record->stranded_at;

    int64_t woken_us = 0;
    while (world->tasks[0]->record->state == TASK__STATE__QUEUED) {
        woken_us = wake_when_due(world);
    }

    assert_int_equal(world->tasks[0]->record->state, TASK__STATE__FAILED);
    assert_int_equal(woken_us - asked_us, LEASE_US);
}

static void a_deleted_task_waits_a_week_for_its_launcher_and_no_longer(void **state)
{
    world_t *world = left_behind(state);
    int64_t deleted_us = world->now_us;
    world_ask(world, 0, "delete_task", "{}");

    while (world->tasks[0] && world->now_us - deleted_us < 30 * DAY_US) {
        wake_when_due(world);
    }

    assert_in_range((world->now_us - deleted_us) / DAY_US, 7, 8);
}

static void a_task_waits_for_the_launcher_that_has_its_work(void **state)
{
    world_t *world = left_behind(state);

    const outcome_t *outcome = world_ask(world, 0, "message_task", "{\"text\":\"go on\"}");

    assert_int_equal(outcome->n_orders, 0);
    assert_string_equal(outcome->task->record->launcher_id, WORLD_LAUNCHER_ID);
}

static Task__State state_on_waking(const world_t *world, const moment_t *moment)
{
    input_t wake = {.kind = INPUT_WAKE};
    return task_decide(world->arena, world->tasks[0], &wake, moment)->task->record->state;
}

static void a_jump_of_the_clock_does_not_make_a_launcher_gone(void **state)
{
    world_t *world = left_behind(state);
    world_ask(world, 0, "message_task", "{\"text\":\"go on\"}");
    moment_t later = {.now_us = world->now_us + 100 * LEASE_US,
                      .catalog = world->catalog,
                      .lease_us = LEASE_US,
                      .departure_count = 1};

    later.departures = &(departure_t){WORLD_LAUNCHER_ID, later.now_us - LEASE_US / 2};
    assert_int_equal(state_on_waking(world, &later), TASK__STATE__QUEUED);
    later.departure_count = 0;
    assert_int_equal(state_on_waking(world, &later), TASK__STATE__FAILED);
}

/* Gives the prompt of one whole turn. */
static const char *run_turn(world_t *world, const char *ready)
{
    const outcome_t *granted = world_tell(world, 0, world_report(world, 0, 0, "ready", ready));
    tell(world, "turn_ended", "{\"stop_reason\":\"end_turn\"}");
    tell(world, "ended", "{}");
    return granted->orders[0]->grant->text;
}

static void a_conversation_that_cannot_be_resumed_does_not_repeat_the_description(void **state)
{
    world_t *world = starting(state);
    assert_string_equal(run_turn(world, "{\"nonce\":1}"), "fix it");
    world_ask(world, 0, "message_task", "{\"text\":\"go on\"}");

    assert_string_equal(run_turn(world, "{\"nonce\":2,\"conversation_lost\":true}"), "go on");
}

static void an_agent_that_starts_afresh_is_told_the_task_once(void **state)
{
    world_t *world = left_behind(state);
    world_ask(world, 0, "message_task", "{\"text\":\"go on\"}");
    while (world->tasks[0]->record->state == TASK__STATE__QUEUED) {
        wake_when_due(world);
    }

    world_ask(world, 0, "recover_task",
              arena_printf(world->arena, "{\"action\":\"start_afresh\",\"error_stamp\":\"%s\"}",
                           world->tasks[0]->failures[0]->stamp));

    assert_string_equal(
        run_turn(world, "{\"nonce\":2}"),
        "The earlier conversation is lost. The task was described as:\n\n> fix it\n\ngo on");
    world_ask(world, 0, "message_task", "{\"text\":\"go on\"}");
    assert_string_equal(run_turn(world, "{\"nonce\":3}"), "go on");
}

static void a_refusal_names_the_epoch_that_it_took_to_have_ended(void **state)
{
    world_t *world = starting(state);
    int64_t epoch = world->launcher->epoch;
    replace_launcher(world);

    const outcome_t *outcome = world_ask(world, 0, "move_task", "{\"workflow_step_id\":\"none\"}");

    assert_non_null(outcome->problem);
    assert_int_equal(outcome->lost_epoch, epoch);
}

/* A repeat finds its first result through the event that has its key. */
static void a_message_that_notices_the_loss_keeps_its_key_on_its_own_event(void **state)
{
    world_t *world = starting(state);
    tell(world, "ready", "{\"nonce\":1}");
    replace_launcher(world);

    const outcome_t *outcome =
        world_ask(world, 0, "message_task", "{\"text\":\"go on\",\"external_id\":\"once\"}");

    assert_int_equal(outcome->events[0]->kind, EVENT__KIND__FAILED);
    assert_string_equal(outcome->events[0]->request_key, "");
    assert_string_equal(outcome->events[0]->actor, "");
    assert_int_equal(outcome->events[1]->kind, EVENT__KIND__MESSAGE_SENT);
    assert_string_equal(outcome->events[1]->request_key, "external:once");
}

/* The record is from before that commit, and the session from after it. */
static void a_task_read_amid_the_commit_of_its_start_gives_no_order(void **state)
{
    world_t *world = starting(state);
    world->tasks[0]->record->launcher_id = "";
    world->tasks[0]->record->launcher_epoch = 0;

    assert_int_equal(world_ask(world, 0, "stop_task", "{}")->n_orders, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_retry_goes_to_another_launcher_if_the_lost_one_held_nothing),
        ARENA_TEST(a_start_that_a_stopping_launcher_turns_down_is_free_to_go_elsewhere),
        ARENA_TEST(a_retry_does_not_wait_for_a_full_launcher_that_holds_nothing),
        ARENA_TEST(checkouts_that_wait_to_be_restored_do_not_delay_the_word_of_a_loss),
        ARENA_TEST(a_deleted_task_waits_a_week_for_its_launcher_and_no_longer),
        ARENA_TEST(a_task_waits_for_the_launcher_that_has_its_work),
        ARENA_TEST(a_jump_of_the_clock_does_not_make_a_launcher_gone),
        ARENA_TEST(a_conversation_that_cannot_be_resumed_does_not_repeat_the_description),
        ARENA_TEST(an_agent_that_starts_afresh_is_told_the_task_once),
        ARENA_TEST(a_refusal_names_the_epoch_that_it_took_to_have_ended),
        ARENA_TEST(a_message_that_notices_the_loss_keeps_its_key_on_its_own_event),
        ARENA_TEST(a_task_read_amid_the_commit_of_its_start_gives_no_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
