#include "services/cli/pull/pull.h"

#include "common/api/git_names.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/pull/download.h"
#include "services/cli/pull/landing.h"
#include "services/cli/terminal/output.h"

#include <string.h>

/* "owner/name", which the SSH and HTTPS addresses of one repository share. */
static const char *address_tail(arena_t *arena, const char *url)
{
    char *address = arena_text(arena, url);
    size_t size = strlen(address);
    while (size && address[size - 1] == '/') {
        address[--size] = '\0';
    }
    if (text_ends_with(address, ".git")) {
        size -= strlen(".git");
        address[size] = '\0';
    }
    for (int separators = 0; size; size--) {
        if (strchr("/:", address[size - 1]) && ++separators == 2) {
            break;
        }
    }
    return address + size;
}

static bool is_clone_of(arena_t *arena, const Repository *repository, const TaskRepository *row)
{
    if (landing_has_commit(arena, row->start_commit)) {
        return true;
    }
    const char *wanted = address_tail(arena, repository->url);
    git_output_t remotes = GIT(arena, ".", "config", "--get-regexp", "^remote\\..*\\.url$");
    char *rest = NULL;
    for (char *line = strtok_r(arena_text(arena, remotes.output), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        const char *tail = address_tail(arena, line);
        if (text_equal(tail, wanted) || text_equal(tail, repository->github)) {
            return true;
        }
    }
    return false;
}

/* Adds a pull for the row: skipped, or with no outcome yet. */
static Problem *plan_pull(invocation_t *invocation, const Task *task, const TaskRepository *row,
                          PullList *list)
{
    arena_t *arena = invocation->arena;
    ObjectRequest *request = PROTO_NEW(arena, object_request);
    request->id = row->repository_id;
    request->workspace_id = task->workspace_id;
    Repository *repository = NULL;
    Problem *problem =
        client_call(invocation->client, arena, "get_repository", request, &repository);
    if (problem) {
        return problem;
    }
    const char *named = invocation_value(invocation, "--repo");
    const char *const names[] = {repository->name, repository->id, row->id};
    bool chosen =
        named ? text_in_list(named, names, COUNT_OF(names)) : is_clone_of(arena, repository, row);
    Pull *pull = PROTO_NEW(arena, pull);
    pull->task_repository_id = row->id;
    pull->repository_name = repository->name;
    pull->start_commit = row->start_commit;
    if (!chosen || text_empty(row->branch)) {
        pull->outcome = PULL__OUTCOME__SKIPPED;
    }
    PROTO_PUSH(arena, list, pulls, pull);
    return NULL;
}

static Problem *check_plan(invocation_t *invocation, const PullList *list)
{
    arena_t *arena = invocation->arena;
    size_t chosen = 0;
    const char *names = "";
    for (size_t i = 0; i < list->n_pulls; i++) {
        const Pull *pull = list->pulls[i];
        chosen += pull->outcome != PULL__OUTCOME__SKIPPED;
        if (!text_empty(pull->start_commit)) {
            names =
                arena_printf(arena, "%s%s\"%s\"", names, *names ? ", " : "", pull->repository_name);
        }
    }
    if (text_empty(names)) {
        return problem_new(arena, 409, "no_checkout", "%s",
                           list->n_pulls ? "the task has no checkout yet"
                                         : "the task has no repository");
    }
    if (chosen == 0) {
        return problem_with_hint(
            problem_new(arena, 409, "other_repository", "the task's work is in %s", names),
            "Run this in a clone of that repository, or name it with --repo to pull it here.");
    }
    if (chosen > 1 && invocation_value(invocation, "--branch")) {
        return usage_problem(arena,
                             "--branch takes the work of one checkout; choose it with --repo");
    }
    return NULL;
}

static void print_next_steps(arena_t *arena, const Pull *pull)
{
    if (text_empty(pull->kept_branch)) {
        output_line(arena, "  Review it:  git diff %.12s %s", pull->start_commit, pull->branch);
        output_line(arena, "  Work on it: git switch %s", pull->branch);
    } else if (landing_is_untouched(arena, pull->kept_branch)) {
        output_line(arena, "  %s is checked out, so it was not moved.", pull->kept_branch);
        output_line(arena, "  To catch up, run there: git reset --keep %s", pull->branch);
    } else {
        output_line(arena, "  %s is checked out or has commits of yours, so it was not moved.",
                    pull->kept_branch);
        output_line(arena, "  To combine them, run on it: git merge %s", pull->branch);
    }
}

static void print_pull(arena_t *arena, const Pull *pull)
{
    if (pull->outcome == PULL__OUTCOME__SKIPPED) {
        output_line(arena, "Skipped %s: %s.", pull->repository_name,
                    text_empty(pull->start_commit) ? "it has no checkout yet"
                                                   : "pull it in a clone of that repository");
        return;
    }
    if (pull->outcome == PULL__OUTCOME__UP_TO_DATE) {
        output_line(arena, "Branch %s already has the task's work.", pull->branch);
    } else {
        output_line(arena, "%s branch %s with the task's work.",
                    pull->outcome == PULL__OUTCOME__CREATED ? "Created" : "Updated", pull->branch);
    }
    if (text_equal(pull->commit, pull->start_commit)) {
        output_line(arena, "  The task has changed nothing in %s so far.", pull->repository_name);
        return;
    }
    if (pull->has_uncommitted) {
        output_line(arena, "  Commit %.12s holds the files that the agent has not committed.",
                    pull->commit);
    }
    print_next_steps(arena, pull);
}

static Problem *pull_row(invocation_t *invocation, const Task *task, const TaskRepository *row,
                         Pull *pull)
{
    arena_t *arena = invocation->arena;
    const char *branch = text_or(invocation_value(invocation, "--branch"), row->branch);
    const char *fault = git_branch_fault(branch);
    if (fault) {
        return usage_problem(arena, "the name of the branch %s", fault);
    }
    Problem *problem = download_work(invocation, task->id, pull);
    return problem ? problem : landing_place(arena, branch, pull);
}

static Problem *pull_task(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    git_output_t here = GIT(arena, ".", "rev-parse", "--git-dir");
    if (!here.succeeded) {
        return problem_with_hint(
            problem_new(arena, 400, "not_a_clone", "cannot pull here: %s", here.errors),
            "Run this in your clone of the task's repository.");
    }
    TaskRequest *request = PROTO_NEW(arena, task_request);
    request->task_id = invocation_value(invocation, "TASK");
    Task *task = NULL;
    Problem *problem = client_call(invocation->client, arena, "get_task", request, &task);
    PullList *list = PROTO_NEW(arena, pull_list);
    for (size_t i = 0; !problem && i < task->n_repositories; i++) {
        problem = plan_pull(invocation, task, task->repositories[i], list);
    }
    problem = problem ? problem : check_plan(invocation, list);
    for (size_t i = 0; !problem && i < list->n_pulls; i++) {
        if (list->pulls[i]->outcome != PULL__OUTCOME__SKIPPED) {
            problem = pull_row(invocation, task, task->repositories[i], list->pulls[i]);
        }
        if (!problem && !invocation->json) {
            print_pull(arena, list->pulls[i]);
        }
    }
    if (!problem && invocation->json) {
        output_message_json(list);
    }
    return problem;
}

const command_t PULL_COMMANDS[] = {
    {
        .name = "task pull",
        .summary = "Bring a task's work into a branch of this clone",
        .details = "Files that the agent has not committed arrive as one more commit. Pull again "
                   "to update the branch. Your working tree and index are left alone, and so is a "
                   "branch that is checked out or has commits of yours: the work then goes to "
                   "BRANCH-update.",
        .parameters = PARAMETERS(
            TASK_PARAMETER,
            {.name = "--branch",
             .value = "NAME",
             .help = "The local branch; by default the task's"},
            {.name = "--repo",
             .value = "NAME",
             .help =
                 "The repository, or the id of the task's row; by default those of this clone"}),
        .run = pull_task,
    },
    {0},
};
