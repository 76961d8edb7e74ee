/* One piece of work on a task's checkouts, written as plain steps that run in a fiber.
 *
 * A job's first failure sticks. After it, or once the job is abandoned, commands and changes to the
 * disk do nothing and report failure, so a step that was not checked cannot do harm later. */
#pragma once

#include "services/launcher/git/fiber.h"
#include "services/launcher/git/workbench.h"

typedef struct job job_t;
typedef struct bundles bundles_t;

/* What all jobs share. */
typedef struct {
    const service_t *service;
    guardian_t *guardian;
    const char *root;         /* the launcher's folder, as an absolute path */
    struct _zhashx_t *lanes;  /* by task: the jobs that run or wait */
    struct _zhashx_t *clones; /* by name */
    gate_t local_commands;
    gate_t remote_commands;
    gate_t synthesizing;
    bundles_t *bundles;
    spare_checkouts_t *spares;
    size_t waiting_lists; /* of branches */
} yard_t;

typedef void job_fn(job_t *job);

struct job {
    yard_t *yard;
    arena_t *arena;
    fiber_t *fiber;
    const char *task_id;
    const Workbench *workbench;
    void *request; /* for the functions given to job_start */

    /* Where the job is now. A failure records both. */
    FailureFacts__Stage stage;
    const char *row_id;

    FailureFacts *failure;
    bool abandoned;
    struct child *child; /* the process that it waits for */
    void (*on_progress)(void *context, const char *text);
    void *progress_context;

    job_fn *steps;
    job_fn *finished;
    struct lane *lane;
    job_t *next;
};

/* `steps` run after those of the task's earlier jobs. Then `finished` is called, outside the
 * fiber, and the job is freed. */
job_t *job_start(yard_t *yard, const char *task_id, const Workbench *workbench, job_fn *steps,
                 job_fn *finished);
/* For requests that their sender can repeat: if many jobs wait for the task already, this one is
 * abandoned, and finishes at once. */
job_t *job_start_unless_busy(yard_t *yard, const char *task_id, const Workbench *workbench,
                             job_fn *steps, job_fn *finished);
/* Jobs of the task that run or wait. */
size_t job_count(yard_t *yard, const char *task_id);
/* Stops its process, and lets its steps run out. */
void job_abandon(job_t *job);
/* For the launcher's exit: frees each job where it stands, without calling `finished`. */
void job_destroy_all(yard_t *yard);

bool job_ok(const job_t *job);
/* `output` goes to the log, redacted, under the failure's stamp. `ref` may be NULL.
 * Always returns false. */
bool job_fail(job_t *job, FailureFacts__Cause cause, const char *ref, const char *output);
/* For a system call on `path` that set errno. Always returns false. */
bool job_fail_on_disk(job_t *job, const char *path);
void job_progress(job_t *job, const char *format, ...) PRINTF_LIKE(2);
