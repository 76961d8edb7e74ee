#include "services/launcher/git/shelf.h"

#include "common/base/buffer.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "services/launcher/git/contents.h"
#include "services/launcher/git/disk.h"
#include "services/launcher/git/snapshot.h"
#include "services/launcher/git/upkeep.h"

#include <string.h>

/* Ignored folders that a set-up command or a build makes again. Other ignored files, such as a
 * .env or an agent's notes, are kept. */
static const char *const REBUILDABLE_FOLDERS[] = {
    "node_modules/", ".venv/",  "venv/",  "__pycache__/", ".tox/",   ".gradle/",
    ".next/",        ".cache/", "build/", "dist/",        "target/",
};

static bool is_rebuildable(const checkout_t *checkout, const char *path)
{
    job_t *job = checkout->job;
    const char *whole = disk_join(job, checkout->place.folder, path);
    const char *name = (const char *)memrchr(whole, '/', strlen(whole) - 1) + 1;
    return text_in_list(name, REBUILDABLE_FOLDERS, COUNT_OF(REBUILDABLE_FOLDERS)) ||
           (text_ends_with(name, "/") && disk_has(disk_join(job, whole, "CACHEDIR.TAG")));
}

/* Its commits stay in the clone, and restoring checks out the one that the index names. */
static bool is_clean_submodule(const checkout_t *checkout, const char *git_file)
{
    job_t *job = checkout->job;
    const char *link = (const char *)disk_read(job, git_file).data;
    if (!link || !strstr(link, arena_printf(job->arena, "/%s/modules/", checkout->key))) {
        return false;
    }
    place_t inside = {.folder =
                          arena_copy(job->arena, git_file, strlen(git_file) - strlen("/.git"))};
    const char *changes = GIT_ASK(job, &inside, "status", "--porcelain", "--ignored",
                                  "--untracked-files=normal", "--ignore-submodules=none");
    return changes && !*changes &&
           GIT_ASK(job, &checkout->place, "--literal-pathspecs", "diff-files", "--quiet",
                   "--ignore-submodules=none", "--", inside.folder);
}

static bool has_other_repository(const checkout_t *checkout)
{
    job_t *job = checkout->job;
    const char *own = disk_join(job, checkout->place.folder, ".git");
    entries_t found = command_entries(
        job, TOOL(job, "find", checkout->place.folder, "-name", ".git", "-prune", "-print0"));
    for (size_t i = 0; i < found.count; i++) {
        /* The checkout's own is a file, unless the agent has replaced it with a repository. */
        bool expected = text_equal(found.items[i], own)
                            ? disk_read(job, own).data != NULL
                            : is_clean_submodule(checkout, found.items[i]);
        if (!expected) {
            return true;
        }
    }
    return false;
}

/* git does not look at files marked assume-unchanged or skip-worktree, nor into the folder of a
 * submodule that is no longer a repository. */
static bool has_files_hidden_from_git(const checkout_t *checkout)
{
    job_t *job = checkout->job;
    entries_t entries = GIT_LIST(job, &checkout->place, "ls-files", "-z", "-v", "--stage");
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        bool watched = entry[0] == 'H' || entry[0] == 'M';
        if (watched && !text_starts_with(entry + 1, " 160000 ")) {
            continue;
        }
        const char *path = disk_join(job, checkout->place.folder, strchrnul(entry, '\t') + 1);
        if (disk_has(path) && !disk_has(disk_join(job, path, ".git")) &&
            (!watched || !TOOL(job, "find", path, "-maxdepth", "0", "-empty").output_size)) {
            return true;
        }
    }
    return false;
}

static void add_ignored_files(const checkout_t *checkout, const snapshot_t *snapshot)
{
    job_t *job = checkout->job;
    entries_t ignored = GIT_LIST(job, &snapshot->place, "status", "--porcelain", "-z",
                                 "--no-renames", "--untracked-files=all", "--ignored=matching");
    buffer_t paths = {0};
    for (size_t i = 0; i < ignored.count; i++) {
        const char *path = ignored.items[i] + strlen("!! ");
        if (text_starts_with(ignored.items[i], "!! ") && !is_rebuildable(checkout, path)) {
            buffer_append(&paths, path, strlen(path) + 1);
        }
    }
    place_t place = snapshot->place;
    place.input_size = paths.size;
    place.input = buffer_finish(&paths, job->arena);
    if (place.input_size) {
        GIT(job, &place, "--literal-pathspecs", "add", "--force", "--sparse",
            "--pathspec-from-file=-", "--pathspec-file-nul");
    }
}

static const char *shelf_ref(const checkout_t *checkout)
{
    return arena_printf(checkout->job->arena, "refs/slipway/shelves/%s", checkout->key);
}

static void keep_files(checkout_t *checkout)
{
    job_t *job = checkout->job;
    CheckoutRecord *record = checkout->record;
    snapshot_t snapshot;
    snapshot_take(checkout, false, &snapshot);
    add_ignored_files(checkout, &snapshot);
    const char *shelf = snapshot_extend(checkout, &snapshot, "Ignored files");
    disk_remove_file(job, snapshot.place.index);
    if (GIT(job, &checkout->place, "update-ref", "--create-reflog", shelf_ref(checkout), shelf)) {
        record->shelf_commit = shelf;
        record->work_commit = snapshot.commit;
        record->has_uncommitted = snapshot.has_uncommitted;
        /* git does not flush loose objects, and these are about to be the only copy. */
        outcome_t flushed = TOOL(job, "sync", "--file-system", checkout->place.git_dir);
        if (!flushed.succeeded) {
            command_fail(job, &flushed);
        }
        checkout_enter(checkout, CHECKOUT_RECORD__PHASE__SHELVED);
    }
}

/* An index is as large as the list of files. One with nothing staged can be made again. */
static void drop_plain_index(const checkout_t *checkout)
{
    job_t *job = checkout->job;
    if (GIT_ASK(job, &checkout->place, "diff-index", "--cached", "--quiet",
                "--ignore-submodules=none", "HEAD")) {
        disk_remove_file(job, disk_join(job, checkout->place.git_dir, "index"));
    }
}

bool shelf_put(checkout_t *checkout)
{
    job_t *job = checkout->job;
    if (!checkout_was_finished(checkout)) {
        return checkout_discard(checkout);
    }
    if (checkout_is_live(checkout)) {
        if (has_other_repository(checkout) || has_files_hidden_from_git(checkout)) {
            log_info("%s stays on the disk: a commit cannot keep all of it",
                     checkout->place.folder);
            return job_ok(job);
        }
        keep_files(checkout);
        drop_plain_index(checkout);
    }
    upkeep_request(job->yard, checkout->clone);
    return disk_remove_tree(job, checkout->place.folder);
}

static bool can_be_restored(const checkout_t *checkout)
{
    job_t *job = checkout->job;
    if (disk_has(checkout->place.git_dir)) {
        return true;
    }
    return clone_exists(checkout->clone) && GIT_ASK(job, &checkout->clone->place, "rev-parse",
                                                    "--verify", checkout_branch_ref(checkout));
}

static void write_files(const checkout_t *checkout)
{
    job_t *job = checkout->job;
    const place_t *place = &checkout->place;
    /* No agent can be using a checkout that had no folder. */
    disk_remove_file(job, disk_join(job, place->git_dir, "index.lock"));
    disk_remove_file(job, disk_join(job, place->git_dir, "HEAD.lock"));
    if (!disk_has(disk_join(job, place->git_dir, "index"))) {
        GIT(job, place, "read-tree", "HEAD");
    }
    const char *tree = checkout->record->shelf_commit;
    if (text_empty(tree)) {
        tree = text_or(GIT_ASK(job, place, "write-tree"), "HEAD");
    }
    /* The real index stays as it was, and so does what was staged. */
    place_t scratch = checkout_scratch_place(checkout);
    contents_write(checkout, &scratch, tree);
    disk_remove_file(job, scratch.index);
    GIT_ASK(job, place, "update-index", "-q", "--unmerged", "--refresh");
}

bool shelf_restore(checkout_t *checkout)
{
    job_t *job = checkout->job;
    if (!can_be_restored(checkout)) {
        return job_fail(job, FAILURE_FACTS__CAUSE__CHECKOUT_MISSING, NULL, "");
    }
    if (checkout->record->phase != CHECKOUT_RECORD__PHASE__SHELVED) {
        job_progress(job, "The checkout of %s has vanished. Restoring what was committed or staged",
                     checkout->plan->repository->name);
        /* An earlier shelf is older than that. */
        checkout->record->shelf_commit = "";
        checkout->record->work_commit = "";
        checkout_enter(checkout, CHECKOUT_RECORD__PHASE__SHELVED);
    }
    disk_remove_tree(job, checkout->place.folder);
    checkout_attach(checkout);
    write_files(checkout);
    contents_add_submodules(checkout);
    return checkout_enter(checkout, CHECKOUT_RECORD__PHASE__NEEDS_SETUP);
}
