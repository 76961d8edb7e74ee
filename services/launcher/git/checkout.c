#include "services/launcher/git/checkout.h"

#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/git/disk.h"
#include "services/launcher/git/synthetic.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *task_folder_path(arena_t *arena, const char *root, const char *task_id,
                             int32_t generation)
{
    const char *last_digit = task_id + strnlen(task_id, ID_TEXT_SIZE - 2);
    return arena_printf(arena, "%s/tasks/%s/%s.%d", root, last_digit, task_id, generation);
}

const char *checkout_task_folder(job_t *job)
{
    return task_folder_path(job->arena, job->yard->root, job->task_id, job->workbench->generation);
}

bool checkout_make_task_folder(job_t *job)
{
    const char *folder = checkout_task_folder(job);
    disk_make_folder(job, disk_join(job, job->yard->root, "tasks"));
    disk_make_folder(job, dirname(arena_text(job->arena, folder)));
    return disk_make_folder(job, folder);
}

static const char *record_path(const checkout_t *checkout)
{
    job_t *job = checkout->job;
    return arena_printf(job->arena, CHECKOUT_RECORD_FORMAT, job->yard->root,
                        checkout->plan->row->id, job->workbench->generation);
}

static bool load_record(checkout_t *checkout)
{
    job_t *job = checkout->job;
    const char *path = record_path(checkout);
    checkout->record = PROTO_NEW(job->arena, checkout_record);
    if (!disk_has(path)) {
        return true;
    }
    CheckoutRecord *record =
        proto_unpack(job->arena, &checkout_record__descriptor, disk_read(job, path));
    if (!record || !record->phase || !record->row || text_empty(record->folder_name)) {
        return job_fail(job, FAILURE_FACTS__CAUSE__CHECKOUT_MISSING, NULL,
                        arena_printf(job->arena, "%s cannot be read", path));
    }
    checkout->record = record;
    return true;
}

static bool folder_is_taken(job_t *job, const checkout_t *checkouts, const char *name)
{
    for (size_t i = 0; i < job->workbench->n_checkouts; i++) {
        if (text_equal(checkouts[i].record->folder_name, name)) {
            return true;
        }
    }
    /* A crash can leave the empty folder in which an agent was started. */
    const char *folder = disk_join(job, checkout_task_folder(job), name);
    struct stat status;
    return lstat(folder, &status) == 0 && rmdir(folder) != 0;
}

static void choose_folder(checkout_t *checkout, const checkout_t *checkouts)
{
    job_t *job = checkout->job;
    for (int attempt = 1; text_empty(checkout->record->folder_name); attempt++) {
        const char *name = name_folder(job->arena, checkout->plan->repository->name, attempt);
        if (!folder_is_taken(job, checkouts, name)) {
            checkout->record->folder_name = name;
        }
    }
}

static void locate(checkout_t *checkout)
{
    job_t *job = checkout->job;
    CheckoutRecord *record = checkout->record;
    if (!record->phase) {
        record->clone_name = clone_name(job, checkout->plan->repository);
        record->url = synthetic_resolve(job, checkout->plan->repository);
    }
    checkout->clone = clone_open(job, record->clone_name, record->url);
    checkout->place = (place_t){
        .folder = disk_join(job, checkout_task_folder(job), record->folder_name),
        .git_dir = arena_printf(job->arena, "%s/worktrees/%s", checkout->clone->place.git_dir,
                                checkout->key),
        .has_files = true,
    };
}

checkout_t *checkout_open_all(job_t *job)
{
    const Workbench *workbench = job->workbench;
    checkout_t *checkouts = ARENA_ARRAY(job->arena, checkout_t, workbench->n_checkouts);
    for (size_t i = 0; i < workbench->n_checkouts; i++) {
        const CheckoutPlan *plan = workbench->checkouts[i];
        if (!plan->row || !plan->repository || !id_valid(plan->row->id)) {
            job_fail(job, FAILURE_FACTS__CAUSE__GIT_FAILED, NULL,
                     "a checkout's plan is incomplete");
            return NULL;
        }
        job->row_id = plan->row->id;
        checkouts[i] = (checkout_t){
            .job = job,
            .plan = plan,
            .key = arena_printf(job->arena, "%s.%d", plan->row->id, workbench->generation),
        };
        if (!load_record(&checkouts[i])) {
            return NULL;
        }
    }
    for (size_t i = 0; i < workbench->n_checkouts; i++) {
        choose_folder(&checkouts[i], checkouts);
        locate(&checkouts[i]);
    }
    return job_ok(job) ? checkouts : NULL;
}

bool checkout_was_finished(const checkout_t *checkout)
{
    return checkout->record->phase > CHECKOUT_RECORD__PHASE__MAKING;
}

bool checkout_is_live(const checkout_t *checkout)
{
    return checkout_was_finished(checkout) &&
           checkout->record->phase != CHECKOUT_RECORD__PHASE__SHELVED &&
           disk_has(checkout->place.folder);
}

bool checkout_enter(checkout_t *checkout, CheckoutRecord__Phase phase)
{
    job_t *job = checkout->job;
    if (!disk_make_folder(job, disk_join(job, job->yard->root, "records"))) {
        return false;
    }
    CheckoutRecord next = *checkout->record;
    next.phase = phase;
    ProtobufCBinaryData packed = proto_pack(job->arena, &next);
    if (disk_write(job, record_path(checkout), packed.data, packed.len)) {
        checkout->record->phase = phase;
    }
    return job_ok(job);
}

const char *checkout_branch_ref(const checkout_t *checkout)
{
    return arena_printf(checkout->job->arena, "refs/heads/%s", checkout->record->row->branch);
}

/* Outside worktrees/, where git would trip over a folder that is half made or half removed. */
static const char *draft_folder(const checkout_t *checkout)
{
    return arena_printf(checkout->job->arena, "%s/draft-%s", checkout->clone->place.git_dir,
                        checkout->key);
}

bool checkout_discard(checkout_t *checkout)
{
    job_t *job = checkout->job;
    if (checkout->record->phase != CHECKOUT_RECORD__PHASE__MAKING) {
        return job_ok(job);
    }
    const char *draft = draft_folder(checkout);
    disk_remove_tree(job, checkout->place.folder);
    disk_remove_tree(job, draft);
    if (disk_has(checkout->place.git_dir)) {
        disk_rename(job, checkout->place.git_dir, draft);
        disk_remove_tree(job, draft);
    }
    /* git deletes the branch only if it is still where it was made. */
    GIT_ASK(job, &checkout->clone->place, "update-ref", "-d", checkout_branch_ref(checkout),
            checkout->record->row->start_commit);
    if (!disk_remove_file(job, record_path(checkout))) {
        return false;
    }
    checkout->record->phase = CHECKOUT_RECORD__PHASE__NO_PHASE;
    locate(checkout);
    return job_ok(job);
}

/* `git worktree add` writes these files in place, one by one. Until it has, or for good if it is
 * killed, other git commands in the clone fail. A rename makes them appear together. */
static void register_worktree(checkout_t *checkout)
{
    job_t *job = checkout->job;
    const char *draft = draft_folder(checkout);
    disk_make_folder(job, draft);
    disk_write_line(job, disk_join(job, draft, "commondir"), "../..");
    disk_write_line(job, disk_join(job, draft, "HEAD"),
                    arena_printf(job->arena, "ref: %s", checkout_branch_ref(checkout)));
    disk_write_line(job, disk_join(job, draft, "gitdir"),
                    disk_join(job, checkout->place.folder, ".git"));
    /* Without the lock, git would prune the HEAD and index of a shelved checkout. */
    disk_write_line(job, disk_join(job, draft, "locked"), "managed by Slipway");
    disk_make_folder(job, disk_join(job, checkout->clone->place.git_dir, "worktrees"));
    disk_rename(job, draft, checkout->place.git_dir);
}

bool checkout_attach(checkout_t *checkout)
{
    job_t *job = checkout->job;
    if (!disk_has(checkout->place.git_dir)) {
        register_worktree(checkout);
    }
    disk_make_folder(job, checkout->place.folder);
    return disk_write_line(job, disk_join(job, checkout->place.folder, ".git"),
                           arena_printf(job->arena, "gitdir: %s", checkout->place.git_dir));
}

place_t checkout_scratch_place(const checkout_t *checkout)
{
    job_t *job = checkout->job;
    place_t scratch = checkout->place;
    scratch.index = disk_join(job, scratch.git_dir, "slipway-index");
    disk_remove_file(job, scratch.index);
    disk_remove_file(job, arena_printf(job->arena, "%s.lock", scratch.index));
    return scratch;
}
