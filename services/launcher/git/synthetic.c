#include "services/launcher/git/synthetic.h"

#include "common/api/storm.h"
#include "common/base/buffer.h"
#include "common/base/id.h"
#include "common/base/problem.h"
#include "services/launcher/git/checkout.h"
#include "services/launcher/git/disk.h"

#include <string.h>
#include <unistd.h>

enum {
    FILES_IN_FOLDER = 100,
    LINES_IN_FILE = 32
};

static void add_file(buffer_t *stream, const char *path, const char *text)
{
    buffer_printf(stream, "M 100644 inline %s\ndata %zu\n%s\n", path, strlen(text), text);
}

/* The time is fixed, so that every launcher makes the same commits. */
static void begin_commit(job_t *job, buffer_t *stream, const Repository *repository, int number)
{
    const char *branch = storm_branch_name(number);
    buffer_printf(stream,
                  "commit refs/heads/%s\ncommitter Storm <storm@slipway.invalid> 0 +0000\n"
                  "data %zu\n%s\n%s",
                  branch, strlen(branch), branch, number ? "from refs/heads/main\n" : "");
    add_file(stream, SYNTHETIC_MARK_FILE,
             arena_printf(job->arena, "%s/%s\n", repository->name, branch));
}

/* The input of `git fast-import`. */
static buffer_t describe(job_t *job, const Repository *repository, int files)
{
    buffer_t stream = {0};
    buffer_t text = {0};
    begin_commit(job, &stream, repository, 0);
    for (int file = 1; file < files; file++) {
        buffer_truncate(&text, 0);
        for (int line = 0; line < LINES_IN_FILE; line++) {
            buffer_printf(&text, "This is line %d of file %d.\n", line, file);
        }
        add_file(&stream, arena_printf(job->arena, "%d/%d.txt", file / FILES_IN_FOLDER, file),
                 text.bytes);
    }
    for (int number = 1; number <= SYNTHETIC_BRANCHES; number++) {
        begin_commit(job, &stream, repository, number);
    }
    buffer_free(&text);
    return stream;
}

static void make(job_t *job, const Repository *repository, const char *storm, const char *path)
{
    place_t draft = {.folder = job->yard->root,
                     .git_dir = arena_printf(job->arena, "%s.new", path)};
    disk_make_folder(job, disk_join(job, job->yard->root, "storms"));
    disk_make_folder(job, storm);
    disk_remove_tree(job, draft.git_dir);
    GIT(job, &draft, "init", "--quiet", "--bare", "--template=", "--initial-branch=main");
    buffer_t stream = describe(job, repository, storm_synthetic_files(repository->url));
    draft.input_size = stream.size;
    draft.input = buffer_finish(&stream, job->arena);
    GIT(job, &draft, "fast-import", "--quiet");
    disk_rename(job, draft.git_dir, path);
}

const char *synthetic_resolve(job_t *job, const Repository *repository)
{
    if (!storm_synthetic_files(repository->url) || !id_valid(repository->workspace_id)) {
        return repository->url;
    }
    const char *storm =
        arena_printf(job->arena, STORM_FOLDER_FORMAT, job->yard->root, repository->workspace_id);
    const char *path = arena_printf(job->arena, "%s/%s.git", storm, clone_name(job, repository));
    if (!disk_has(path)) {
        gate_enter(&job->yard->synthesizing, 1, job->fiber);
        if (!disk_has(path)) {
            make(job, repository, storm, path);
        }
        gate_leave(&job->yard->synthesizing);
    }
    return path;
}

void synthetic_discard_checkouts(job_t *job)
{
    const Workbench *workbench = job->workbench;
    if (!id_valid(job->task_id)) {
        return;
    }
    if (rmdir(checkout_task_folder(job)) != 0) {
        disk_remove_tree(job, checkout_task_folder(job));
    }
    for (size_t i = 0; i < workbench->n_checkouts; i++) {
        const TaskRepository *row = workbench->checkouts[i]->row;
        if (row && id_valid(row->id)) {
            disk_remove_file(job, arena_printf(job->arena, CHECKOUT_RECORD_FORMAT, job->yard->root,
                                               row->id, workbench->generation));
        }
    }
}

Problem *synthetic_remove_storm(job_t *job, const char *workspace_id)
{
    if (!id_valid(workspace_id)) {
        return problem_invalid(job->arena, "id", "\"id\" must be a workspace's id");
    }
    const char *clones = disk_join(job, job->yard->root, "clones");
    if (disk_has(clones)) {
        TOOL(job, "find", clones, "-maxdepth", "1", "-name",
             arena_printf(job->arena, STORM_CLONE_FORMAT, workspace_id, "*"), "-exec", "rm", "-rf",
             "{}", "+");
    }
    disk_remove_tree(job,
                     arena_printf(job->arena, STORM_FOLDER_FORMAT, job->yard->root, workspace_id));
    return NULL;
}
