#include "services/launcher/git/workbench.h"

#include "common/base/id.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/table.h"
#include "services/launcher/git/arranging.h"
#include "services/launcher/git/bundles.h"
#include "services/launcher/git/disk.h"
#include "services/launcher/git/preparing.h"
#include "services/launcher/git/queries.h"
#include "services/launcher/git/remote_check.h"
#include "services/launcher/git/spare_checkouts.h"

struct workbenches {
    yard_t yard;
    char *root;
    /* Preparations that needed no job, and wait only for their callback. */
    preparation_t *first_ready;
    preparation_t *last_ready;
    alarm_t *announce;
    private_folders_t *private_folders;
};

struct preparation {
    preparation_handlers_t handlers; /* zeroed once it is abandoned */
    prepared_t prepared;
    job_t *job;
    preparation_t *next_ready;
};

static void announce(const preparation_t *preparation)
{
    if (preparation->handlers.on_prepared) {
        preparation->handlers.on_prepared(preparation->handlers.context, &preparation->prepared);
    }
}

static void announce_ready(void *context)
{
    workbenches_t *workbenches = context;
    while (workbenches->first_ready) {
        preparation_t *preparation = workbenches->first_ready;
        workbenches->first_ready = preparation->next_ready;
        announce(preparation);
        free(preparation);
    }
}

workbenches_t *workbenches_new(const service_t *service, guardian_t *guardian)
{
    workbenches_t *workbenches = memory_new(sizeof *workbenches);
    const char *given = service->settings.launcher_dir;
    char *resolved = realpath(given, NULL);
    workbenches->root = resolved ? resolved : memory_copy_text(given);
    workbenches->announce = alarm_new(service->loop, announce_ready, workbenches);
    workbenches->private_folders = private_folders_new();
    workbenches->yard = (yard_t){
        .service = service,
        .guardian = guardian,
        .root = workbenches->root,
        .lanes = table_new(),
        .clones = table_new(),
        .bundles = bundles_new(service->loop),
    };
    workbenches->yard.spares = spare_checkouts_new(&workbenches->yard);
    return workbenches;
}

void workbenches_destroy(workbenches_t **workbenches)
{
    workbenches_t *self = *workbenches;
    if (!self) {
        return;
    }
    while (self->first_ready) {
        preparation_t *preparation = self->first_ready;
        self->first_ready = preparation->next_ready;
        free(preparation);
    }
    job_destroy_all(&self->yard);
    spare_checkouts_destroy(&self->yard.spares);
    clone_destroy_all(&self->yard);
    bundles_destroy(&self->yard.bundles);
    zhashx_destroy(&self->yard.lanes);
    zhashx_destroy(&self->yard.clones);
    alarm_destroy(&self->announce);
    private_folders_destroy(&self->private_folders);
    free(self->root);
    free(self);
    *workbenches = NULL;
}

const char *workbenches_root(const workbenches_t *workbenches)
{
    return workbenches->root;
}

spare_checkouts_t *workbenches_spares(const workbenches_t *workbenches)
{
    return workbenches->yard.spares;
}

static void offer_folder(job_t *job, checkout_t *checkouts, const char *folder)
{
    const preparation_handlers_t *handlers = &((preparation_t *)job->request)->handlers;
    size_t count = job->workbench->n_checkouts;
    for (size_t i = 0; i < count; i++) {
        if (checkouts[i].record->phase || !text_empty(checkouts[i].plan->row->branch)) {
            return;
        }
    }
    if (handlers->on_folder && disk_make_folder(job, folder)) {
        checkouts[0].is_occupied = count == 1;
        handlers->on_folder(handlers->context, folder);
    }
}

static void prepare_steps(job_t *job)
{
    prepared_t *prepared = &((preparation_t *)job->request)->prepared;
    size_t count = job->workbench->n_checkouts;
    checkout_t *checkouts = checkout_make_task_folder(job) ? checkout_open_all(job) : NULL;
    if (!checkouts) {
        return;
    }
    prepared->folder = count == 1 ? checkouts[0].place.folder : checkout_task_folder(job);
    offer_folder(job, checkouts, prepared->folder);
    for (size_t i = 0; i < count && job_ok(job); i++) {
        job->row_id = checkouts[i].plan->row->id;
        TaskRepository *row =
            preparing_provide(&checkouts[i]) ? checkouts[i].record->row : checkouts[i].verified_row;
        if (row && text_empty(checkouts[i].plan->row->branch)) {
            ARENA_PUSH(job->arena, prepared->new_rows, prepared->new_row_count, row);
        }
    }
    /* Only now, since one repository's set-up may need the checkout beside it. */
    for (size_t i = 0; i < count && job_ok(job); i++) {
        job->row_id = checkouts[i].plan->row->id;
        preparing_set_up(&checkouts[i]);
    }
    if (count == 1 && !checkouts[0].record->phase) {
        rmdir(prepared->folder); /* it was only offered */
    }
}

static void on_prepare_finished(job_t *job)
{
    preparation_t *preparation = job->request;
    preparation->prepared.failure = job->failure;
    announce(preparation);
}

/* A task without repositories needs only a folder. NULL leaves anything unusual to a job. */
static preparation_t *prepare_empty_folder(workbenches_t *workbenches, const char *task_id,
                                           private_folder_t *claim)
{
    if (!claim || job_count(&workbenches->yard, task_id)) {
        return NULL;
    }
    const char *folder = private_folders_provide(workbenches->private_folders, claim);
    if (!folder) {
        return NULL;
    }
    preparation_t *preparation = memory_new(sizeof *preparation);
    preparation->prepared.folder = folder;
    if (workbenches->first_ready) {
        workbenches->last_ready->next_ready = preparation;
    } else {
        workbenches->first_ready = preparation;
    }
    workbenches->last_ready = preparation;
    alarm_soon(workbenches->announce);
    return preparation;
}

preparation_t *workbench_prepare(workbenches_t *workbenches, const char *task_id,
                                 const Workbench *workbench, private_folder_t *claim,
                                 preparation_handlers_t handlers)
{
    preparation_t *preparation = prepare_empty_folder(workbenches, task_id, claim);
    if (!preparation) {
        job_t *job =
            job_start(&workbenches->yard, task_id, workbench, prepare_steps, on_prepare_finished);
        preparation = ARENA_NEW(job->arena, preparation_t);
        preparation->job = job;
        job->request = preparation;
        job->on_progress = handlers.on_progress;
        job->progress_context = handlers.context;
    }
    preparation->handlers = handlers;
    return preparation;
}

private_folder_t *workbench_claim(workbenches_t *workbenches, arena_t *arena, const char *task_id,
                                  const Workbench *workbench)
{
    if (workbench->n_checkouts || !id_valid(task_id)) {
        return NULL;
    }
    const char *path = task_folder_path(arena, workbenches->root, task_id, workbench->generation);
    return private_folders_claim(workbenches->private_folders, path);
}

void workbench_release(workbenches_t *workbenches, private_folder_t **claim, bool ran_tools)
{
    if (*claim) {
        private_folders_release(workbenches->private_folders, *claim, ran_tools);
        *claim = NULL;
    }
}

void preparation_abandon(preparation_t **preparation)
{
    if (!*preparation) {
        return;
    }
    (*preparation)->handlers = (preparation_handlers_t){0};
    if ((*preparation)->job) {
        job_abandon((*preparation)->job);
    }
    *preparation = NULL;
}

void workbench_arrange(workbenches_t *workbenches, const char *task_id,
                       const Order__Arrange *arrange, arranged_fn *done, void *context)
{
    arranging_start(&workbenches->yard, task_id, arrange, done, context);
}

void workbench_query(workbenches_t *workbenches, const Query *query, answered_fn *done,
                     void *context)
{
    queries_start(&workbenches->yard, query, done, context);
}

void workbench_check(workbenches_t *workbenches, const Probe *probe, checked_fn *done,
                     void *context)
{
    remote_check_start(&workbenches->yard, probe, done, context);
}
