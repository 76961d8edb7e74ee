#include "common/base/proto.h"
#include "services/cli/storm/distil.h"
#include "tests/unit/unit.h"

enum {
    SILENCE_TIMEOUT_MS = 5 * 60 * 1000
};

/* The length that is recorded of a turn which failed after the usual silence timeout. */
static int recorded_duration_ms(bool answered)
{
    arena_t *arena = arena_new();
    Workflow *workflow = PROTO_NEW(arena, workflow);
    PROTO_PUSH(arena, workflow, steps, PROTO_NEW(arena, step));
    ActivityLaunch *launch = PROTO_NEW(arena, activity_launch);
    launch->granted_at = 1;
    launch->finished_at = 1 + SILENCE_TIMEOUT_MS * INT64_C(1000);
    launch->answered = answered;
    ActivityEvent *failure = PROTO_NEW(arena, activity_event);
    failure->kind = EVENT__KIND__FAILED;
    failure->created_at = launch->finished_at;
    failure->failure_cause = "timeout";
    Activity *activity = PROTO_NEW(arena, activity);
    PROTO_PUSH(arena, activity, launches, launch);
    PROTO_PUSH(arena, activity, events, failure);

    TraceTask *task = PROTO_NEW(arena, trace_task);
    distilling_t setting = {workflow, distil_workflow(arena, workflow), 0, launch->finished_at};
    distil_task(arena, &setting, activity, task);

    assert_int_equal(task->turns[0]->end, TRACE_TURN__END__AGENT_ERROR);
    int duration_ms = task->turns[0]->duration_ms;
    arena_destroy(&arena);
    return duration_ms;
}

static void a_silent_failure_is_staged_before_slipway_would_time_it_out(UNUSED void **state)
{
    assert_in_range(recorded_duration_ms(false), SILENCE_TIMEOUT_MS / 2,
                    SILENCE_TIMEOUT_MS - 30000);
}

static void a_failure_after_output_keeps_its_length(UNUSED void **state)
{
    assert_int_equal(recorded_duration_ms(true), SILENCE_TIMEOUT_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_silent_failure_is_staged_before_slipway_would_time_it_out),
        cmocka_unit_test(a_failure_after_output_keeps_its_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
