/* Reviewing, committing and pushing a task's work. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/manage/publishing.h"

#include <inttypes.h>
#include <string.h>

static bool is_chosen(invocation_t *invocation, const char *row_id, const char *repository_name)
{
    const char *wanted = invocation_value(invocation, "--repo");
    return !wanted || text_equal(wanted, row_id) || text_equal(wanted, repository_name);
}

static Problem *no_such_checkout(invocation_t *invocation)
{
    const char *wanted = invocation_value(invocation, "--repo");
    return wanted ? problem_not_found(invocation->arena, "", "checkout of repository", wanted)
                  : problem_new(invocation->arena, 409, "no_checkout", "the task has no checkout");
}

Problem *task_choose_row(invocation_t *invocation, const char **row_id)
{
    arena_t *arena = invocation->arena;
    Task *task = NULL;
    Problem *problem = invocation_get_task(invocation, invocation_value(invocation, "TASK"), &task);
    if (problem) {
        return problem;
    }
    const void *repositories = objects_list(invocation, "list_repositories", task->workspace_id);
    const char *choices = "Choose one with --repo, by name or by id:";
    size_t count = 0;
    for (size_t i = 0; i < task->n_repositories; i++) {
        const TaskRepository *row = task->repositories[i];
        const char *name = objects_name(repositories, row->repository_id);
        if (is_chosen(invocation, row->id, name)) {
            *row_id = row->id;
            count++;
            choices = arena_printf(arena, "%s\n  %s  %s  %s", choices, row->id, name, row->branch);
        }
    }
    if (count > 1) {
        return problem_with_hint(usage_problem(arena, "the task has several checkouts"), choices);
    }
    return count ? NULL : no_such_checkout(invocation);
}

static void print_patch(arena_t *arena, const char *text)
{
    /* A hunk may have lines like "--- a", so only "diff" shows that the next header begins. */
    bool in_hunk = false;
    while (*text) {
        size_t size = strcspn(text, "\n");
        in_hunk = text[0] == '@' || (in_hunk && text[0] != 'd');
        style_t style = STYLE_PLAIN;
        if (!in_hunk) {
            style = STYLE_BOLD;
        } else if (text[0] == '+' || text[0] == '-') {
            style = text[0] == '+' ? STYLE_GOOD : STYLE_ERROR;
        } else if (text[0] != ' ') {
            style = STYLE_DIM;
        }
        output_text(arena, stdout, style, arena_copy(arena, text, size));
        putchar('\n');
        text += size + (text[size] == '\n');
    }
}

static const char *describe_lines(arena_t *arena, const FileChange *file)
{
    if (file->binary || file->submodule) {
        return file->binary ? "binary" : "submodule";
    }
    return arena_printf(arena, "+%" PRId64 " -%" PRId64, file->added_lines, file->removed_lines);
}

static void print_summary(arena_t *arena, const CheckoutChanges *changes)
{
    output_line(arena, "%s: %s against %s", changes->repository_name, changes->branch,
                changes->base_branch);
    grid_t grid = {.arena = arena, .indent = 2};
    for (size_t i = 0; i < changes->n_files; i++) {
        const FileChange *file = changes->files[i];
        GRID_ROW(&grid, proto_enum_name(arena, &file_change__status__descriptor, file->status),
                 describe_lines(arena, file),
                 arena_printf(arena, "%s%s%s%s", file->old_path, *file->old_path ? " -> " : "",
                              file->path, file->uncommitted ? " (uncommitted)" : ""));
    }
    if (changes->n_files) {
        grid_print(&grid);
    }
    if (changes->truncated) {
        output_line(arena, "  and %" PRId64 " more",
                    changes->file_count - (int64_t)changes->n_files);
    }
    output_line(arena,
                "  %" PRId64 " file%s changed, +%" PRId64 " -%" PRId64 "; %" PRId64
                " commit%s to push",
                changes->file_count, changes->file_count == 1 ? "" : "s", changes->added_lines,
                changes->removed_lines, changes->unpushed_commits,
                changes->unpushed_commits == 1 ? "" : "s");
}

static Problem *show_patch(invocation_t *invocation, const char *row_id)
{
    DiffRequest *request = PROTO_NEW(invocation->arena, diff_request);
    request->task_id = invocation_value(invocation, "TASK");
    request->task_repository_id = row_id;
    request->path = text_or(invocation_value(invocation, "PATH"), "");
    Diff *diff = NULL;
    Problem *problem =
        client_call(invocation->client, invocation->arena, "get_task_diff", request, &diff);
    if (problem) {
        return problem;
    }
    if (invocation->json) {
        output_message_json(diff);
        return NULL;
    }
    print_patch(invocation->arena, diff->text);
    if (diff->truncated) {
        output_note(invocation->arena, STYLE_ALERT,
                    "The diff is incomplete. `slipway task pull` brings all of the work.");
    }
    return NULL;
}

static Problem *show_checkouts(invocation_t *invocation, const TaskChanges *changes)
{
    arena_t *arena = invocation->arena;
    Problem *problem = NULL;
    for (size_t i = 0; !problem && i < changes->n_checkouts; i++) {
        const CheckoutChanges *checkout = changes->checkouts[i];
        if (invocation_value(invocation, "--stat") || checkout->file_count == 0) {
            print_summary(arena, checkout);
            continue;
        }
        if (changes->n_checkouts > 1) {
            output_line(arena, "# %s: %s", checkout->repository_name, checkout->branch);
        }
        problem = show_patch(invocation, checkout->task_repository_id);
    }
    return problem;
}

static Problem *show_changes(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    if (invocation_value(invocation, "PATH")) {
        if (invocation_value(invocation, "--stat")) {
            return usage_problem(arena, "--stat lists every file, and takes no PATH");
        }
        const char *row_id = NULL;
        Problem *problem = task_choose_row(invocation, &row_id);
        return problem ? problem : show_patch(invocation, row_id);
    }
    TaskRequest *request = PROTO_NEW(arena, task_request);
    request->task_id = invocation_value(invocation, "TASK");
    TaskChanges *all = NULL;
    Problem *problem = client_call(invocation->client, arena, "get_task_changes", request, &all);
    if (problem) {
        return problem;
    }
    TaskChanges *chosen = PROTO_NEW(arena, task_changes);
    for (size_t i = 0; i < all->n_checkouts; i++) {
        CheckoutChanges *checkout = all->checkouts[i];
        if (is_chosen(invocation, checkout->task_repository_id, checkout->repository_name)) {
            PROTO_PUSH(arena, chosen, checkouts, checkout);
        }
    }
    if (chosen->n_checkouts == 0) {
        return no_such_checkout(invocation);
    }
    if (invocation->json) {
        output_message_json(chosen);
        return NULL;
    }
    return show_checkouts(invocation, chosen);
}

/* clang-format off */
#define REPOSITORY_FLAG \
    {"--repo", "NAME", .help = "The repository, or the id of the task's row, if it has several"}
/* clang-format on */

const command_t CHANGE_COMMANDS[] = {
    {
        "task diff",
        "Show what a task has changed, committed or not",
        .parameters = PARAMETERS(TASK_PARAMETER,
                                 {"PATH", .optional = true, .help = "One file, as --stat lists it"},
                                 {"--stat", .help = "List the files instead"}, REPOSITORY_FLAG),
        .details = "With --json, it prints the list of files, or the diff of PATH.",
        .run = show_changes,
    },
    {
        "task commit",
        "Commit a task's uncommitted work, under your name",
        .parameters = PARAMETERS(
            TASK_PARAMETER,
            {"MESSAGE", .field = "message", .from_stdin = true, .help = "The commit's message"},
            {"--author-name", "NAME", .field = "author_name", .help = "By default your user.name"},
            {"--author-email", "ADDRESS", .field = "author_email",
             .help = "By default your user.email"},
            REPOSITORY_FLAG),
        .operation = "commit_task",
        .prepare = publishing_prepare_commit,
        .print = publishing_print_commit,
    },
    {
        "task push",
        "Push a task's commits, if that fast-forwards",
        .parameters = PARAMETERS(
            TASK_PARAMETER,
            {"--commit", "MESSAGE", .help = "First commit the uncommitted work, if there is any"},
            REPOSITORY_FLAG),
        .details = "They go to the branch of the task's pull request, or to the branch that it was "
                   "asked to check out, or else to its own branch.",
        .run = publishing_push,
    },
    {0},
};
