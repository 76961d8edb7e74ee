#include "services/launcher/git/snapshot.h"

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "services/launcher/git/disk.h"

#include <string.h>
#include <unistd.h>

enum {
    MAX_ADD_ATTEMPTS = 3,
    MAX_NESTING = 8
};

const char *snapshot_extend(const checkout_t *checkout, const snapshot_t *snapshot,
                            const char *message)
{
    job_t *job = checkout->job;
    const char *parent = snapshot->commit;
    const char *tree = GIT(job, &snapshot->place, "write-tree");
    const char *parent_facts = GIT(job, &snapshot->place, "rev-list", "-1", "--no-commit-header",
                                   "--format=%T %ct", parent, "--");
    if (!job_ok(job) || text_starts_with(parent_facts, tree)) {
        return job_ok(job) ? parent : NULL;
    }
    /* With its parent's time, the commit depends on nothing but the work. */
    const char *time = strchrnul(parent_facts, ' ');
    place_t place = snapshot->place;
    place.variables =
        WORDS("GIT_AUTHOR_NAME=Slipway", "GIT_AUTHOR_EMAIL=slipway@slipway.invalid",
              "GIT_COMMITTER_NAME=Slipway", "GIT_COMMITTER_EMAIL=slipway@slipway.invalid",
              arena_printf(job->arena, "GIT_AUTHOR_DATE=@%s +0000", time + 1),
              arena_printf(job->arena, "GIT_COMMITTER_DATE=@%s +0000", time + 1));
    return GIT(job, &place, "commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree);
}

/* git replaces an index and never edits it, so a link is as good as a copy. It also keeps the
 * file's time, by which git tells which entries it must read again. */
static void borrow_index(const checkout_t *checkout, const snapshot_t *snapshot)
{
    job_t *job = checkout->job;
    if (link(disk_join(job, checkout->place.git_dir, "index"), snapshot->place.index) != 0) {
        GIT(job, &snapshot->place, "read-tree", snapshot->commit);
    }
}

/* Of a repository that was made inside the checkout, git would add only a commit's name, or fail if
 * it has none. It does enter a folder in which the index has an entry, and adding then drops that
 * entry, as no such file exists. False if there was no such repository left. */
static bool open_nested_repositories(job_t *job, const snapshot_t *snapshot)
{
    entries_t untracked =
        GIT_LIST(job, &snapshot->place, "ls-files", "-z", "--others", "--exclude-standard");
    buffer_t entries = {0};
    for (size_t i = 0; i < untracked.count; i++) {
        if (text_ends_with(untracked.items[i], "/")) {
            buffer_printf(&entries, "100644 %s\t%s.slipway-absent", snapshot->head,
                          untracked.items[i]);
            buffer_append(&entries, "", 1);
        }
    }
    place_t place = snapshot->place;
    place.input_size = entries.size;
    place.input = buffer_finish(&entries, job->arena);
    return place.input_size && GIT(job, &place, "update-index", "-z", "--replace", "--index-info");
}

/* git exits with 1 when it has skipped something. It gives up when a file vanishes under it, which
 * is common while an agent works. */
static void add_readable_files(job_t *job, const place_t *place)
{
    outcome_t outcome = {0};
    for (int attempt = 0; attempt < MAX_ADD_ATTEMPTS && !outcome.timed_out_s; attempt++) {
        outcome = git_run(job, place, WORDS("add", "--all", "--sparse", "--ignore-errors"));
        if (outcome.succeeded || outcome.end.exit_code == 1) {
            return;
        }
    }
    command_fail(job, &outcome);
}

bool snapshot_take(const checkout_t *checkout, bool skip_unreadable, snapshot_t *snapshot)
{
    job_t *job = checkout->job;
    snapshot->place = checkout_scratch_place(checkout);
    /* HEAD names no commit on a new orphan branch. */
    const char *head =
        text_or(GIT_ASK(job, &checkout->place, "rev-parse", "--verify", "HEAD^{commit}"),
                checkout->record->row->start_commit);
    snapshot->head = head;
    snapshot->commit = head;
    borrow_index(checkout, snapshot);
    for (int depth = 0; depth < MAX_NESTING && open_nested_repositories(job, snapshot); depth++) {
    }
    if (skip_unreadable) {
        add_readable_files(job, &snapshot->place);
    } else {
        GIT(job, &snapshot->place, "add", "--all", "--sparse");
    }
    snapshot->commit = snapshot_extend(checkout, snapshot, "Uncommitted work");
    snapshot->has_uncommitted = !text_equal(snapshot->commit, head);
    return job_ok(job);
}
