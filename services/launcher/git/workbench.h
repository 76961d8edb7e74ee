/* The launcher's disk: a cached clone for each repository, and a folder of checkouts for each task.
 * Calls copy their arguments, and call back later from the loop. Work on one task runs in the
 * order in which it was asked for. */
#pragma once

#include "common/service/service.h"
#include "proto/bus.pb-c.h"
#include "services/launcher/git/private_folders.h"
#include "services/launcher/guardian/process.h"

typedef struct workbenches workbenches_t;
typedef struct preparation preparation_t;
typedef struct spare_checkouts spare_checkouts_t;

workbenches_t *workbenches_new(const service_t *service, guardian_t *guardian);
void workbenches_destroy(workbenches_t **workbenches);
/* The launcher's folder, as an absolute path. */
const char *workbenches_root(const workbenches_t *workbenches);
spare_checkouts_t *workbenches_spares(const workbenches_t *workbenches);

/* Lasts only for the callback. */
typedef struct {
    /* If set, preparing failed. It has its `error_stamp`, and git's output is logged under that. */
    FailureFacts *failure;
    /* The agent's folder: the only checkout, the parent of several, or an empty private one. */
    const char *folder;
    /* Rows whose branch, base or start commit the plan did not have yet, even after a failure. */
    TaskRepository **new_rows;
    size_t new_row_count;
} prepared_t;

typedef struct {
    /* A line for the transcript before a step that may take long, such as a first clone. */
    void (*on_progress)(void *context, const char *text);
    /* If it is set, and every checkout is new: the agent's folder exists, and will be filled
     * without being replaced, so a process may start in it. */
    void (*on_folder)(void *context, const char *folder);
    void (*on_prepared)(void *context, const prepared_t *prepared);
    void *context;
} preparation_handlers_t;

/* Each execution holds a claim, from before it prepares until its agent is gone. NULL needs none.
 */
private_folder_t *workbench_claim(workbenches_t *workbenches, arena_t *arena, const char *task_id,
                                  const Workbench *workbench);
void workbench_release(workbenches_t *workbenches, private_folder_t **claim, bool ran_tools);

/* Makes, restores or reuses each checkout, and runs the set-up command in those that are new. */
preparation_t *workbench_prepare(workbenches_t *workbenches, const char *task_id,
                                 const Workbench *workbench, private_folder_t *claim,
                                 preparation_handlers_t handlers);
/* No callback follows. Allowed until on_prepared is called. */
void preparation_abandon(preparation_t **preparation);

/* Shelves or restores a task's checkouts. The caller sees to it that the task has no agent. */
typedef void arranged_fn(void *context, bool succeeded);
void workbench_arrange(workbenches_t *workbenches, const char *task_id,
                       const Order__Arrange *arrange, arranged_fn *done, void *context);

/* The Answer is complete, and lasts only for the callback. */
typedef void answered_fn(void *context, const Answer *answer);
void workbench_query(workbenches_t *workbenches, const Query *query, answered_fn *done,
                     void *context);

/* Tries whether a task that names no base could start in the repository. */
typedef void checked_fn(void *context, const CheckReport *report);
void workbench_check(workbenches_t *workbenches, const Probe *probe, checked_fn *done,
                     void *context);
