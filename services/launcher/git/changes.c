#include "services/launcher/git/changes.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/git/change_list.h"
#include "services/launcher/git/work.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_FILES = 3000,
    MAX_DIFF_BYTES = 1024 * 1024
};

static const char CUT_MARK[] = "\\ The diff is cut here: it is longer than 1 MiB";

/* Whatever the configuration says, this runs no other program and hides nothing. A file above the
 * threshold counts as binary. */
#define DIFF_TREE                                                                                  \
    "-c", "core.bigFileThreshold=8m", "-c", "core.quotePath=false", "--literal-pathspecs",         \
        "diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-color",                         \
        "--ignore-submodules=none", "--submodule=short"

typedef struct {
    work_t work;
    const char *base;
    change_list_t changes;
} comparison_t;

/* The newest commit that the work shares with its base, as the base was at the start or as the
 * clone has seen it since. What the agent merges from there is then no change of its own. */
static const char *find_base(const checkout_t *checkout, const char *head)
{
    job_t *job = checkout->job;
    const place_t *clone = &checkout->clone->place;
    const TaskRepository *row = checkout->record->row;
    const char *first = text_or(checkout->record->base_commit, row->start_commit);
    bool is_qualified = checkout->clone->is_local && text_starts_with(row->base_branch, "origin/");
    const char *tracking = arena_printf(job->arena, "refs/remotes/%s%s",
                                        is_qualified ? "" : "origin/", row->base_branch);
    const char *shared = GIT_ASK(job, clone, "merge-base", head, first, tracking);
    if (!shared) {
        shared = GIT_ASK(job, clone, "merge-base", head, first);
    }
    return text_or(shared, first);
}

static bool compare(const checkout_t *checkout, comparison_t *comparison)
{
    job_t *job = checkout->job;
    const place_t *clone = &checkout->clone->place;
    work_t work = work_find(checkout, true);
    if (!job_ok(job)) {
        return false;
    }
    const char *base = find_base(checkout, work.head);
    entries_t entries = GIT_LIST(job, clone, DIFF_TREE, "--find-renames", "-z", "--raw",
                                 "--numstat", base, work.commit, "--");
    *comparison =
        (comparison_t){work, base, change_list_read(job->arena, entries.items, entries.count)};
    if (work.has_uncommitted) {
        entries_t names =
            GIT_LIST(job, clone, DIFF_TREE, "-z", "--name-only", work.head, work.commit, "--");
        change_list_mark_uncommitted(&comparison->changes, names.items, names.count);
    }
    return job_ok(job);
}

static int64_t count_unpushed(const checkout_t *checkout, const char *head)
{
    const CheckoutRecord *record = checkout->record;
    const char *start = record->row->start_commit;
    const char *count =
        GIT(checkout->job, &checkout->clone->place, "rev-list", "--count", "--ignore-missing", head,
            "--not", start, text_or(record->pushed_commit, start), "--remotes=origin", "--");
    return count ? strtoll(count, NULL, 10) : 0;
}

static CheckoutChanges *summarise(const checkout_t *checkout, const comparison_t *comparison)
{
    arena_t *arena = checkout->job->arena;
    CheckoutChanges *summary = PROTO_NEW(arena, checkout_changes);
    summary->task_repository_id = checkout->plan->row->id;
    summary->repository_name = checkout->plan->repository->name;
    summary->branch = checkout->record->row->branch;
    summary->base_branch = checkout->record->row->base_branch;
    summary->base_commit = comparison->base;
    summary->head_commit = comparison->work.head;
    summary->has_uncommitted = comparison->work.has_uncommitted;
    summary->unpushed_commits = count_unpushed(checkout, comparison->work.head);
    summary->has_unpushed = summary->unpushed_commits > 0;
    summary->shelved = !checkout_is_live(checkout);
    summary->file_count = (int64_t)comparison->changes.count;
    summary->truncated = comparison->changes.count > MAX_FILES;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        FileChange *file = comparison->changes.items[i].file;
        summary->added_lines += file->added_lines;
        summary->removed_lines += file->removed_lines;
        if (i < MAX_FILES) {
            PROTO_PUSH(arena, summary, files, file);
        }
    }
    return summary;
}

void changes_answer(job_t *job, TaskChanges *changes)
{
    const checkout_t *checkouts = checkout_open_all(job);
    for (size_t i = 0; checkouts && i < job->workbench->n_checkouts; i++) {
        comparison_t comparison;
        job->row_id = checkouts[i].plan->row->id;
        if (checkout_was_finished(&checkouts[i]) && compare(&checkouts[i], &comparison)) {
            PROTO_PUSH(job->arena, changes, checkouts, summarise(&checkouts[i], &comparison));
        }
    }
}

/* Of one change, or of all if that is NULL. */
static outcome_t print_diff(const checkout_t *checkout, const comparison_t *comparison,
                            const change_t *change)
{
    job_t *job = checkout->job;
    place_t place = checkout->clone->place;
    place.output_limit = MAX_DIFF_BYTES;
    /* A name also matches a folder that has taken its place, but those files have another status.
     */
    const char *filter = change ? arena_printf(job->arena, "--diff-filter=%c", change->letter)
                                : "--diff-filter=ADMRT";
    return git_run(job, &place,
                   WORDS(DIFF_TREE, "--find-renames", "--patch", filter, comparison->base,
                         comparison->work.commit, "--", change ? change->old_name : NULL,
                         change ? change->name : NULL));
}

static void take_text(job_t *job, const outcome_t *outcome, Diff *diff)
{
    if (!outcome->succeeded && !outcome->overflowed) {
        command_fail(job, outcome);
        return;
    }
    diff->text = text_repair(job->arena, outcome->output, outcome->output_size);
    diff->truncated = strlen(diff->text) > MAX_DIFF_BYTES;
    if (diff->truncated) {
        const char *kept = text_cut(job->arena, diff->text, MAX_DIFF_BYTES);
        diff->text = arena_printf(job->arena, "%s%s%s\n", kept,
                                  text_ends_with(kept, "\n") ? "" : "\n", CUT_MARK);
    }
}

Problem *changes_answer_diff(job_t *job, const DiffRequest *request, Diff *diff)
{
    Problem *problem = NULL;
    const checkout_t *checkout = work_choose_checkout(job, request->task_repository_id, &problem);
    comparison_t comparison;
    if (!checkout || !compare(checkout, &comparison)) {
        return problem;
    }
    const change_t *change = NULL;
    for (size_t i = 0; i < comparison.changes.count && !change; i++) {
        if (text_equal(comparison.changes.items[i].file->path, request->path)) {
            change = &comparison.changes.items[i];
            diff->file = change->file;
        }
    }
    if (!change && !text_empty(request->path)) {
        return problem_with_hint(
            problem_not_found(job->arena, "path", "changed file", request->path),
            "Give a path exactly as the task's changes list it.");
    }
    outcome_t outcome = print_diff(checkout, &comparison, change);
    take_text(job, &outcome, diff);
    return NULL;
}
