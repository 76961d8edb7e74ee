#include "services/launcher/git/job.h"

#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/table.h"
#include "services/launcher/failure_output.h"
#include "services/launcher/git/child.h"
#include "services/launcher/git/diagnosis.h"

enum {
    MAX_JOBS_PER_TASK = 16
};

typedef struct lane {
    gate_t turn;
    job_t *jobs;
    size_t job_count;
} lane_t;

static void job_free(job_t *job)
{
    fiber_destroy(&job->fiber);
    arena_t *arena = job->arena;
    arena_destroy(&arena);
}

static void run_steps(void *context)
{
    job_t *job = context;
    if (job->abandoned) {
        return;
    }
    gate_enter(&job->lane->turn, 1, job->fiber);
    job->steps(job);
    gate_leave(&job->lane->turn);
}

static void on_steps_done(void *context)
{
    job_t *job = context;
    job_t **link = &job->lane->jobs;
    while (*link != job) {
        link = &(*link)->next;
    }
    *link = job->next;
    if (--job->lane->job_count == 0) {
        zhashx_delete(job->yard->lanes, job->task_id);
        free(job->lane);
    }
    job->finished(job);
    job_free(job);
}

job_t *job_start(yard_t *yard, const char *task_id, const Workbench *workbench, job_fn *steps,
                 job_fn *finished)
{
    lane_t *lane = zhashx_lookup(yard->lanes, task_id);
    if (!lane) {
        lane = memory_new(sizeof *lane);
        zhashx_insert(yard->lanes, task_id, lane);
    }
    arena_t *arena = arena_new();
    job_t *job = ARENA_NEW(arena, job_t);
    *job = (job_t){
        .yard = yard,
        .arena = arena,
        .fiber = fiber_new(yard->service->loop, run_steps, on_steps_done, job),
        .task_id = arena_text(arena, task_id),
        .workbench = workbench ? proto_copy(arena, workbench) : PROTO_NEW(arena, workbench),
        .stage = FAILURE_FACTS__STAGE__CHECKOUT,
        .row_id = "",
        .steps = steps,
        .finished = finished,
        .lane = lane,
        .next = lane->jobs,
    };
    lane->jobs = job;
    lane->job_count++;
    if (!id_valid(task_id)) {
        job_fail(job, FAILURE_FACTS__CAUSE__GIT_FAILED, NULL, "the task's id is not a UUID");
    }
    return job;
}

job_t *job_start_unless_busy(yard_t *yard, const char *task_id, const Workbench *workbench,
                             job_fn *steps, job_fn *finished)
{
    job_t *job = job_start(yard, task_id, workbench, steps, finished);
    job->abandoned = job->lane->job_count > MAX_JOBS_PER_TASK;
    return job;
}

size_t job_count(yard_t *yard, const char *task_id)
{
    const lane_t *lane = zhashx_size(yard->lanes) ? zhashx_lookup(yard->lanes, task_id) : NULL;
    return lane ? lane->job_count : 0;
}

void job_abandon(job_t *job)
{
    job->abandoned = true;
    if (job->child) {
        child_stop(job->child);
    }
}

void job_destroy_all(yard_t *yard)
{
    for (lane_t *lane = zhashx_first(yard->lanes); lane; lane = zhashx_next(yard->lanes)) {
        while (lane->jobs) {
            job_t *job = lane->jobs;
            lane->jobs = job->next;
            child_destroy(&job->child);
            job_free(job);
        }
        free(lane);
    }
    zhashx_purge(yard->lanes);
}

bool job_ok(const job_t *job)
{
    return !job->failure && !job->abandoned;
}

bool job_fail(job_t *job, FailureFacts__Cause cause, const char *ref, const char *output)
{
    if (!job_ok(job)) {
        return false;
    }
    FailureFacts *failure = PROTO_NEW(job->arena, failure_facts);
    failure->cause = cause;
    failure->stage = job->stage;
    failure->error_stamp = id_new(job->arena);
    failure->task_repository_id = job->row_id;
    failure->ref = text_printable(job->arena, text_or(ref, ""), false);
    job->failure = failure;
    const char **lines = NULL;
    size_t count = failure_output_lines(job->arena, output, NULL, 0, &lines);
    failure_output_keep(job->yard->service, failure, (log_subject_t){.task_id = job->task_id},
                        lines, count);
    return false;
}

bool job_fail_on_disk(job_t *job, const char *path)
{
    int error = errno;
    return job_fail(job, diagnose_errno(error), NULL,
                    arena_printf(job->arena, "%s: %s", path, strerror(error)));
}

void job_progress(job_t *job, const char *format, ...)
{
    if (!job_ok(job) || !job->on_progress) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(job->arena, format, arguments);
    va_end(arguments);
    job->on_progress(job->progress_context, text);
}
