/* `slipway storm record`: a page of tasks at a time, each written out before the next is read. */
#include "common/api/storm.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/table.h"
#include "services/cli/storm/commands.h"
#include "services/cli/storm/distil.h"
#include "services/cli/storm/flags.h"
#include "services/cli/storm/trace_writer.h"
#include "services/cli/terminal/progress.h"

#include <inttypes.h>
#include <sys/param.h>

#define HOUR_US (3600 * MICROSECONDS_PER_SECOND)

typedef struct {
    const Workflow *workflow;
    TraceWorkflow *shape;
    int number;
} known_workflow_t;

typedef struct {
    int number;
    int32_t base_hashes[SYNTHETIC_BRANCHES + 1];
    int base_count;
} known_repository_t;

typedef struct {
    invocation_t *invocation;
    trace_writer_t writer;
    int files;
    zhashx_t *workflows;    /* by id */
    zhashx_t *repositories; /* by id */
    TraceWorkflow *shapes[MAX_TRACE_WORKFLOWS];
    int64_t origin_us;
    int64_t end_us;
    int64_t at_ms;
} recorder_t;

/* Workflows of one shape share a line, unless they have limits, which must stay apart. 0 if the
 * trace has no room. */
static int number_shape(recorder_t *recorder, TraceWorkflow *shape)
{
    bool limited = false;
    for (size_t i = 0; i < shape->n_steps; i++) {
        limited = limited || shape->steps[i]->wip_limit;
    }
    int count = recorder->writer.summary.workflows;
    for (int i = 0; !limited && i < count; i++) {
        if (proto_equal(recorder->shapes[i], shape)) {
            return i + 1;
        }
    }
    if (count == MAX_TRACE_WORKFLOWS) {
        return 0;
    }
    recorder->shapes[count] = shape;
    return trace_write_workflow(&recorder->writer, shape);
}

static Problem *learn_workflow(recorder_t *recorder, const char *id)
{
    arena_t *arena = recorder->invocation->arena;
    known_workflow_t *known = ARENA_NEW(arena, known_workflow_t);
    ObjectRequest request = OBJECT_REQUEST__INIT;
    request.id = id;
    Problem *problem = client_call(recorder->invocation->client, arena, "get_workflow", &request,
                                   (void *)&known->workflow);
    if (problem) {
        return problem;
    }
    known->shape = distil_workflow(arena, known->workflow);
    known->number = number_shape(recorder, known->shape);
    zhashx_insert(recorder->workflows, id, known);
    return known->number ? NULL
                         : problem_with_hint(problem_new(arena, 400, "trace_too_large",
                                                         "a trace has at most %d workflows",
                                                         MAX_TRACE_WORKFLOWS),
                                             "Record one workspace at a time.");
}

/* Beyond what a trace has room for, repositories and branches share their stand-ins. */
static void number_checkout(recorder_t *recorder, const Activity *activity, TraceTask *task)
{
    known_repository_t *known = zhashx_lookup(recorder->repositories, activity->repository_id);
    if (!known) {
        size_t earlier = zhashx_size(recorder->repositories);
        known = ARENA_NEW(recorder->invocation->arena, known_repository_t);
        known->number = earlier < MAX_TRACE_REPOSITORIES
                            ? trace_write_repository(&recorder->writer, recorder->files)
                            : (int)(earlier % MAX_TRACE_REPOSITORIES) + 1;
        zhashx_insert(recorder->repositories, activity->repository_id, known);
    }
    int branch = 0;
    while (branch < known->base_count && known->base_hashes[branch] != activity->base_hash) {
        branch++;
    }
    if (branch == known->base_count && branch <= SYNTHETIC_BRANCHES) {
        known->base_hashes[known->base_count++] = activity->base_hash;
    }
    task->repository_number = known->number;
    task->branch_number = MIN(branch, SYNTHETIC_BRANCHES);
}

static Problem *record_task(recorder_t *recorder, arena_t *arena, const Activity *activity)
{
    Problem *problem = zhashx_lookup(recorder->workflows, activity->workflow_id)
                           ? NULL
                           : learn_workflow(recorder, activity->workflow_id);
    if (problem) {
        return problem;
    }
    const known_workflow_t *known = zhashx_lookup(recorder->workflows, activity->workflow_id);
    recorder->origin_us = recorder->origin_us ? recorder->origin_us : activity->created_at;
    recorder->at_ms = MAX(recorder->at_ms, (activity->created_at - recorder->origin_us) / 1000);
    TraceTask *task = PROTO_NEW(arena, trace_task);
    task->at_ms = recorder->at_ms;
    task->workflow_number = known->number;
    if (!text_empty(activity->repository_id)) {
        number_checkout(recorder, activity, task);
    }
    distilling_t setting = {known->workflow, known->shape, recorder->origin_us, recorder->end_us};
    distil_task(arena, &setting, activity, task);
    return trace_write_task(&recorder->writer, task);
}

static Problem *record_pages(recorder_t *recorder, ActivityRequest *request)
{
    arena_t *lasting = recorder->invocation->arena;
    arena_t *arena = arena_new();
    int64_t began_ms = clock_monotonic_ms();
    Problem *problem = NULL;
    do {
        arena_reset(arena);
        ActivityList *page = NULL;
        problem = client_call(recorder->invocation->client, arena, "list_activity", request,
                              (void *)&page);
        progress_clear();
        for (size_t i = 0; !problem && i < page->n_activities; i++) {
            problem = record_task(recorder, arena, page->activities[i]);
        }
        request->cursor = problem ? "" : arena_text(lasting, page->next_cursor);
        progress_show(arena,
                      arena_printf(arena, "%" PRId64 " tasks", recorder->writer.summary.tasks),
                      clock_monotonic_ms() - began_ms);
    } while (!text_empty(request->cursor));
    progress_clear();
    problem = problem ? proto_copy(lasting, problem) : NULL;
    arena_destroy(&arena);
    if (!problem && recorder->writer.summary.tasks == 0) {
        return problem_with_hint(
            problem_new(lasting, 404, "no_tasks", "no task was created from %.19sZ to %.19sZ",
                        clock_format(lasting, request->from_at),
                        clock_format(lasting, request->to_at)),
            "Give an earlier --from, another --workspace or --all-workspaces.");
    }
    return problem;
}

Problem *storm_record(invocation_t *invocation)
{
    flags_t flags = {.invocation = invocation};
    int64_t now_us = clock_now_us();
    ActivityRequest request = ACTIVITY_REQUEST__INIT;
    request.workspace_id = invocation->workspace;
    request.all_workspaces = invocation_value(invocation, "--all-workspaces") != NULL;
    request.to_at = flag_time_us(&flags, "--to", now_us);
    request.from_at = flag_time_us(&flags, "--from", request.to_at - HOUR_US);
    recorder_t recorder = {.invocation = invocation, .end_us = MIN(request.to_at, now_us)};
    recorder.files = flag_integer(&flags, "--files", 100, 1, MAX_SYNTHETIC_FILES);
    if (flags.problem) {
        return flags.problem;
    }
    if (request.from_at >= request.to_at) {
        return usage_problem(invocation->arena, "--from must be before --to");
    }
    if (request.all_workspaces && !text_empty(request.workspace_id)) {
        return usage_problem(invocation->arena,
                             "--workspace and --all-workspaces exclude each other");
    }
    Problem *problem = trace_writer_open(&recorder.writer, invocation, "a recording");
    if (problem) {
        return problem;
    }
    recorder.workflows = table_new();
    recorder.repositories = table_new();
    problem = record_pages(&recorder, &request);
    zhashx_destroy(&recorder.workflows);
    zhashx_destroy(&recorder.repositories);
    return trace_writer_close(&recorder.writer, problem);
}
