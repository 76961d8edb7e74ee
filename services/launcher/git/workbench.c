#include "services/launcher/git/workbench.h"

#include "common/base/id.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/table.h"
#include "services/launcher/git/bundles.h"
#include "services/launcher/git/disk.h"
#include "services/launcher/git/preparing.h"
#include "services/launcher/git/queries.h"
#include "services/launcher/git/remote_check.h"
#include "services/launcher/git/shelf.h"
#include "services/launcher/git/spare_checkouts.h"
#include "services/launcher/git/spare_folder.h"
#include "services/launcher/git/synthetic.h"

struct workbenches {
    yard_t yard;
    char *root;
    /* Preparations that needed no job, and wait only for their callback. */
    preparation_t *first_ready;
    preparation_t *last_ready;
    alarm_t *announce;
    spare_folder_t *spare_folder;
};

struct preparation {
    preparation_handlers_t handlers; /* zeroed once it is abandoned */
    prepared_t prepared;
    job_t *job;
    preparation_t *next_ready;
    char folder[];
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
    workbenches->spare_folder = spare_folder_new(service->loop, workbenches->root);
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
    spare_folder_destroy(&self->spare_folder);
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

static bool make_task_folder(job_t *job)
{
    disk_make_folder(job, disk_join(job, job->yard->root, "tasks"));
    return disk_make_folder(job, checkout_task_folder(job));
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
    checkout_t *checkouts = make_task_folder(job) ? checkout_open_all(job) : NULL;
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
                                           int generation)
{
    if (!id_valid(task_id) || job_count(&workbenches->yard, task_id)) {
        return NULL;
    }
    size_t size = strlen(workbenches->root) + sizeof TASK_FOLDER_FORMAT + 2 * (size_t)ID_TEXT_SIZE;
    preparation_t *preparation = memory_new(sizeof *preparation + size);
    snprintf(preparation->folder, size, TASK_FOLDER_FORMAT, workbenches->root, task_id, generation);
    if (!spare_folder_place(workbenches->spare_folder, preparation->folder)) {
        free(preparation);
        return NULL;
    }
    preparation->prepared.folder = preparation->folder;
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
                                 const Workbench *workbench, preparation_handlers_t handlers)
{
    preparation_t *preparation = NULL;
    if (!workbench || workbench->n_checkouts == 0) {
        preparation =
            prepare_empty_folder(workbenches, task_id, workbench ? workbench->generation : 0);
    }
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

typedef struct {
    arranged_fn *done;
    void *context;
} arrangement_t;

static void shelve_steps(job_t *job)
{
    checkout_t *checkouts = checkout_open_all(job);
    for (size_t i = 0; checkouts && i < job->workbench->n_checkouts; i++) {
        /* A checkout that cannot be shelved stays where it is, which loses nothing. The log says
         * why, and asking again would not help. */
        shelf_put(&checkouts[i]);
        job->failure = NULL;
    }
    if (checkouts) {
        rmdir(checkout_task_folder(job)); /* fails, as it should, if anything is left in it */
    }
    job->failure = NULL;
}

static void restore_steps(job_t *job)
{
    checkout_t *checkouts = checkout_open_all(job);
    for (size_t i = 0; checkouts && i < job->workbench->n_checkouts; i++) {
        if (checkouts[i].record->phase == CHECKOUT_RECORD__PHASE__SHELVED) {
            /* If this fails, the next start tries again, and can show the failure. */
            make_task_folder(job);
            shelf_restore(&checkouts[i]);
            job->failure = NULL;
        }
    }
    job->failure = NULL;
}

static void on_arrange_finished(job_t *job)
{
    const arrangement_t *arrangement = job->request;
    arrangement->done(arrangement->context, job_ok(job));
}

void workbench_arrange(workbenches_t *workbenches, const char *task_id,
                       const Order__Arrange *arrange, arranged_fn *done, void *context)
{
    job_fn *steps = arrange->shelved ? shelve_steps : restore_steps;
    job_t *job = job_start_unless_busy(&workbenches->yard, task_id, arrange->workbench,
                                       arrange->discarded ? synthetic_discard_checkouts : steps,
                                       on_arrange_finished);
    job->request = arena_copy(job->arena, &(arrangement_t){done, context}, sizeof(arrangement_t));
}

typedef struct {
    const Query *query;
    Answer *answer;
    answered_fn *done;
    void *context;
} inquiry_t;

static void query_steps(job_t *job)
{
    const inquiry_t *inquiry = job->request;
    queries_answer(job, inquiry->query, inquiry->answer);
}

static void on_query_finished(job_t *job)
{
    const inquiry_t *inquiry = job->request;
    if (job->abandoned) {
        inquiry->answer->problem =
            problem_new(job->arena, 503, "checkout_busy", "the task's checkouts are busy");
    } else if (job->failure && !inquiry->answer->problem) {
        inquiry->answer->problem =
            problem_new(job->arena, 500, "git_failed",
                        "git failed in the checkout; the launcher's log says why, under %s",
                        job->failure->error_stamp);
    }
    inquiry->done(inquiry->context, inquiry->answer);
}

void workbench_query(workbenches_t *workbenches, const Query *query, answered_fn *done,
                     void *context)
{
    /* A question about no task waits for no other job. */
    const char *lane = text_or(query->task_id, query->id);
    job_t *job = job_start_unless_busy(&workbenches->yard, lane, query->workbench, query_steps,
                                       on_query_finished);
    inquiry_t *inquiry = ARENA_NEW(job->arena, inquiry_t);
    *inquiry =
        (inquiry_t){proto_copy(job->arena, query), PROTO_NEW(job->arena, answer), done, context};
    inquiry->answer->query_id = inquiry->query->id;
    inquiry->answer->asker = inquiry->query->asker;
    job->request = inquiry;
}

void workbench_check(workbenches_t *workbenches, const Probe *probe, checked_fn *done,
                     void *context)
{
    remote_check_start(&workbenches->yard, probe, done, context);
}
