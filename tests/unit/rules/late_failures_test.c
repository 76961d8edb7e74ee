/* What predecessors report late changes no successor, wherever it falls among the successor's own
 * reports. */
#include "common/api/task_view.h"
#include "common/base/proto.h"
#include "tests/unit/rules/world.h"
#include "tests/unit/unit.h"

#define EXITED "{\"failure\":{\"cause\":\"agent_exited\",\"stage\":\"prompt\"}}"
#define FETCH_FAILED "{\"failure\":{\"cause\":\"git_failed\",\"stage\":\"fetch\"}}"
#define ANSWERED "{\"from_turn\":true}"
#define COMPLETED "{\"stop_reason\":\"end_turn\"}"

enum {
    REPLACED,
    SUCCESSOR
};

typedef enum {
    OF_REPLACED_SESSION,
    OF_OLD_EXECUTION,
    SHARED_OF_OLD_EXECUTION,
    OF_OLD_EPOCH,
    OF_OLD_PROMPT,
    LATE_COUNT
} late_t;

typedef struct {
    const char *kind;
    const char *json;
} step_t;

static outcome_t *tell(world_t *world, size_t session, const char *kind, const char *json)
{
    return world_tell(world, 0, world_report(world, 0, session, kind, json));
}

static void retry(world_t *world, const Failure *failure)
{
    const char *request = arena_printf(
        world->arena, "{\"action\":\"retry_launch\",\"error_stamp\":\"%s\"}", failure->stamp);
    assert_null(world_ask(world, 0, "recover_task", request)->problem);
}

static world_t *working(void **state)
{
    world_t *world = world_new(*state);
    world_add_kanban(world);
    world_ask(world, 0, "create_task", "{\"description\":\"fix it\",\"start_agent\":true}");
    tell(world, REPLACED, "ready", "{\"nonce\":1}");
    tell(world, REPLACED, "output", ANSWERED);
    return world;
}

/* A second session, whose first prompt failed, and whose second execution is starting. */
static world_t *recovering(void **state)
{
    world_t *world = working(state);
    world_ask(world, 0, "start_task", "{\"new_session\":true,\"text\":\"take over\"}");
    tell(world, REPLACED, "ended", "{}");
    tell(world, SUCCESSOR, "ready", "{\"nonce\":2}");
    tell(world, SUCCESSOR, "ended", EXITED);
    retry(world, world->tasks[0]->failures[0]);
    assert_int_equal(world->tasks[0]->sessions[SUCCESSOR]->execution_number, 2);
    return world;
}

/* Each has the very number that the session expects next, so only its stamp gives it away. */
static Report *late_report(world_t *world, late_t late)
{
    if (late == OF_REPLACED_SESSION) {
        return world_report(world, 0, REPLACED, "ended", EXITED);
    }
    if (late == OF_OLD_PROMPT) {
        Report *report =
            world_report(world, 0, SUCCESSOR, "turn_ended", "{\"stop_reason\":\"refusal\"}");
        report->stamp->prompt_generation--;
        return report;
    }
    Report *report = world_report(world, 0, SUCCESSOR, "ended",
                                  late == SHARED_OF_OLD_EXECUTION ? FETCH_FAILED : EXITED);
    if (late == OF_OLD_EPOCH) {
        report->stamp->launcher_epoch++;
    } else {
        report->stamp->execution_number--;
    }
    return report;
}

static void assert_ignored(world_t *world, late_t late)
{
    const Task *before = task_view(world->arena, world->tasks[0]);

    const outcome_t *outcome = world_tell(world, 0, late_report(world, late));

    assert_true(proto_equal(before, task_view(world->arena, outcome->task)));
    assert_int_equal(outcome->n_failure_states + outcome->n_entries + outcome->n_orders, 0);
    assert_non_null(outcome->acknowledgement);
}

/* Returns the number of orders that it tried. `sent` has a bit for each late report. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are reports */
static size_t try_every_order(const world_t *world, unsigned sent, const step_t *steps,
                              Task__State in_the_end)
{
    size_t orders = 0;
    for (late_t next = 0; next <= LATE_COUNT; next++) {
        bool is_step = next == LATE_COUNT;
        if (is_step ? !steps->kind : sent & 1U << next) {
            continue;
        }
        world_t branch = *world;
        branch.arena = arena_new();
        if (is_step) {
            tell(&branch, SUCCESSOR, steps->kind, steps->json);
        } else {
            assert_ignored(&branch, next);
        }
        orders += try_every_order(&branch, sent | 1U << next, steps + is_step, in_the_end);
        arena_destroy(&branch.arena);
    }
    if (orders == 0) {
        assert_int_equal(world->tasks[0]->record->state, in_the_end);
    }
    return orders ? orders : 1;
}

static void late_failures_do_not_stop_a_recovery_from_succeeding(void **state)
{
    const step_t steps[] = {
        {"ready", "{\"nonce\":3}"}, {"output", ANSWERED}, {"turn_ended", COMPLETED}, {0}};
    assert_int_equal(try_every_order(recovering(state), 0, steps, TASK__STATE__WAITING), 6720);
}

static void late_failures_do_not_replace_a_newer_one(void **state)
{
    const step_t steps[] = {{"ready", "{\"nonce\":3}"}, {"ended", EXITED}, {0}};
    assert_int_equal(try_every_order(recovering(state), 0, steps, TASK__STATE__FAILED), 2520);
}

static void a_repeated_failure_adds_no_second_entry(void **state)
{
    world_t *world = working(state);
    const Report *report = world_report(world, 0, 0, "ended", EXITED);
    assert_int_equal(world_tell(world, 0, report)->n_entries, 1);

    const outcome_t *outcome = world_tell(world, 0, report);

    assert_int_equal(outcome->n_entries + outcome->n_failure_states, 0);
}

static void a_turn_that_dies_leaves_the_tasks_recovering_failure_alone(void **state)
{
    world_t *world = working(state);
    Failure *shared = PROTO_NEW(world->arena, failure);
    shared->id = shared->stamp = world_new_id(world);
    shared->scope = FAILURE__SCOPE__TASK;
    shared->recovering = true;
    PROTO_PUSH(world->arena, world->tasks[0], failures, shared);

    tell(world, 0, "ended", "{\"failure\":{\"cause\":\"agent_exited\",\"stage\":\"turn\"}}");

    const Task *task = task_view(world->arena, world->tasks[0]);
    assert_string_equal(task->status_summary->task_error->stamp, shared->stamp);
    assert_string_equal(task->sessions[0]->error->cause, "agent_exited");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(late_failures_do_not_stop_a_recovery_from_succeeding),
        ARENA_TEST(late_failures_do_not_replace_a_newer_one),
        ARENA_TEST(a_repeated_failure_adds_no_second_entry),
        ARENA_TEST(a_turn_that_dies_leaves_the_tasks_recovering_failure_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
