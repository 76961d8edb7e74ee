/* A storm's trace is refused with its line, or gives sound plans however it was saved. */
#include "common/base/proto.h"
#include "services/cli/storm/plan.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static const Problem *read_bytes(arena_t *arena, const void *bytes, size_t size, trace_t *trace)
{
    int file = memfd_create("trace", MFD_CLOEXEC);
    ssize_t written = write(file, bytes, size);
    assert(written == (ssize_t)size);
    const Problem *problem = trace_read(arena, arena_printf(arena, "/dev/fd/%d", file), trace);
    close(file);
    return problem;
}

static void check_plan(const trace_t *trace, const plan_t *plan)
{
    int step_count = (int)trace->workflows[plan->task->workflow_number - 1]->n_steps;
    assert(plan->turn_count <= MAX_SCRIPT_TURNS);
    assert(plan->request_count > 0 && plan->requests[0].kind == REQUEST_CREATE);
    for (size_t i = 0; i < plan->turn_count; i++) {
        assert(plan->turns[i].step_number >= 1 && plan->turns[i].step_number <= step_count);
    }
    for (size_t i = 1; i < plan->request_count; i++) {
        const planned_request_t *request = &plan->requests[i];
        assert(request->at_ms >= request[-1].at_ms && request->at_ms <= MAX_TRACE_AT_MS);
        assert(request->turns_after >= request[-1].turns_after);
        assert(request[-1].kind != REQUEST_ARCHIVE);
    }
    assert(plan->requests[plan->request_count - 1].turns_after == plan->turn_count);
}

static void check_resaved(arena_t *arena, const trace_t *trace, const char *text)
{
    trace_t again;
    const char *saved = resave(arena, text, "\r\n \r\n");
    const Problem *problem = read_bytes(arena, saved, strlen(saved), &again);
    expect_same_text(problem ? problem->detail : "", "");
    expect_same_text(again.digest, trace->digest);
    expect_same_text(again.source, trace->source);
    assert(again.plan_count == trace->plan_count);
    for (size_t i = 0; i < trace->plan_count; i++) {
        assert(proto_equal(again.plans[i]->task, trace->plans[i]->task));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    arena_t *arena = arena_new();
    const char *text = arena_copy(arena, bytes, size);
    trace_t trace;
    const Problem *problem = read_bytes(arena, text, size, &trace);
    if (problem) {
        expect_clear_refusal(problem);
        assert(problem->line_number > 0 || trace.plan_count == 0);
        assert(problem->line_number <= count_lines(text, size));
    } else {
        assert(is_valid_text(trace.source));
        for (size_t i = 0; i < trace.plan_count; i++) {
            check_plan(&trace, trace.plans[i]);
        }
        check_resaved(arena, &trace, text);
    }
    arena_destroy(&arena);
    return 0;
}
