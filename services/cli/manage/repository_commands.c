#include "common/base/text.h"
#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/run/repositories.h"

#include <inttypes.h>

enum {
    BRANCHES_SHOWN = 1000
};

static Problem *complete_repository(invocation_t *invocation, call_t *call)
{
    return repository_complete(invocation, call->request);
}

static void print_repository(invocation_t *invocation, const void *result)
{
    const Repository *repository = result;
    grid_t grid = {.arena = invocation->arena};
    grid_add_field(&grid, "Repository", repository->name);
    grid_add_field(&grid, "Id", repository->id);
    grid_add_field(&grid, "URL", repository->url);
    grid_add_field(&grid, "Default branch", repository->default_branch);
    grid_add_field(&grid, "GitHub", repository->github);
    grid_add_field(&grid, "Credential", repository->credential);
    grid_add_field(&grid, "Set-up", repository->setup_command);
    grid_print(&grid);
}

static void print_repositories(invocation_t *invocation, const void *result)
{
    const RepositoryList *list = result;
    grid_t grid = {.arena = invocation->arena, .has_heading = true};
    GRID_ROW(&grid, "NAME", "DEFAULT BRANCH", "GITHUB", "URL");
    for (size_t i = 0; i < list->n_repositories; i++) {
        const Repository *repository = list->repositories[i];
        GRID_ROW(&grid, repository->name, text_or(repository->default_branch, "-"),
                 text_or(repository->github, "-"), repository->url);
    }
    print_list(&grid, "No repositories. Add one with `slipway repo add URL_OR_PATH`.");
}

static void print_branches(invocation_t *invocation, const void *result)
{
    const BranchList *list = result;
    grid_t grid = {.arena = invocation->arena, .has_heading = true};
    GRID_ROW(&grid, "COMMIT", "BRANCH");
    for (size_t i = 0; i < list->n_branches; i++) {
        const Branch *branch = list->branches[i];
        GRID_ROW(
            &grid, arena_printf(grid.arena, "%.12s", branch->commit),
            arena_printf(grid.arena, "%s%s", branch->name, branch->is_default ? " (default)" : ""));
    }
    print_list(&grid, "No branches found.");
    if ((int64_t)list->n_branches < list->total) {
        output_note(grid.arena, STYLE_DIM, "%zu of %" PRId64 " shown. Search, or raise --limit.",
                    list->n_branches, list->total);
    }
}

/* Each page asks the remote again, so all of a very long list is fetched only on request. */
static Problem *limit_branches(invocation_t *invocation, call_t *call)
{
    ListBranchesRequest *request = call->request;
    if (!invocation_value(invocation, "--limit")) {
        request->limit = BRANCHES_SHOWN;
    }
    return NULL;
}

/* clang-format off */
#define SETTING_PARAMETERS \
    {"--name", "NAME", .field = "name", .help = "What tasks and commands call it"}, \
    {"--default-branch", "BRANCH", .field = "default_branch", \
     .help = "The base of tasks that name none; without it, git is asked each time"}, \
    {"--github", "OWNER/NAME", .field = "github", .help = "Its name on GitHub"}, \
    {"--credential", "NAME", .field = "credential", \
     .help = "The file in the credentials folder that has its token or SSH key"}, \
    {"--setup", "COMMAND", .field = "setup_command", \
     .help = "A shell command that runs once in each new checkout"}
/* clang-format on */

const command_t REPOSITORY_COMMANDS[] = {
    {
        "repo add",
        "Register a repository",
        .parameters = PARAMETERS(
            {"URL_OR_PATH", .field = "url", .help = "Its address, or the path of a clone"},
            SETTING_PARAMETERS),
        .details = "The name and the GitHub name are inferred unless given.",
        .operation = "create_repository",
        .prepare = complete_repository,
        .print = print_repository,
    },
    {
        "repo list",
        "List the repositories",
        .operation = "list_repositories",
        .print = print_repositories,
    },
    {
        "repo show",
        "Show a repository",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "get_repository",
        .print = print_repository,
    },
    {
        "repo branches",
        "List the branches that a repository has now",
        .parameters = PARAMETERS(
            OBJECT_PARAMETER,
            {"SEARCH", .field = "search", .optional = true, .help = "Part of a name, in any case"},
            {"--limit", "N", .field = "limit", .help = "At most this many; 1000 by default"}),
        .operation = "list_branches",
        .prepare = limit_branches,
        .print = print_branches,
    },
    {
        "repo update",
        "Change a repository",
        .parameters =
            PARAMETERS(OBJECT_PARAMETER,
                       {"--url", "URL", .field = "url", .help = "Its address, or an absolute path"},
                       SETTING_PARAMETERS),
        .details = "An empty value clears a setting.",
        .operation = "update_repository",
        .prepare = require_change,
        .print = print_repository,
    },
    {
        "repo remove",
        "Forget a repository, leaving its files alone",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "delete_repository",
        .print = print_removed,
    },
    {0},
};
