#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/terminal/wording.h"

static void print_workspace(invocation_t *invocation, const void *result)
{
    const Workspace *workspace = result;
    const void *workflows = objects_list(invocation, "list_workflows", workspace->id);
    const void *agents = objects_list(invocation, "list_agent_profiles", workspace->id);
    grid_t grid = {.arena = invocation->arena};
    grid_add_field(&grid, "Workspace", workspace->name);
    grid_add_field(&grid, "Id", workspace->id);
    grid_add_field(&grid, "Storm", workspace->storm ? "only the storm agent runs here" : "");
    grid_add_field(&grid, "Default workflow",
                   objects_name(workflows, workspace->default_workflow_id));
    grid_add_field(&grid, "Default agent",
                   objects_name(agents, workspace->default_agent_profile_id));
    if (workspace->max_live_agents) {
        grid_add_field(&grid, "Live agents",
                       arena_printf(invocation->arena, "at most %d", workspace->max_live_agents));
    }
    grid_print(&grid);
}

static void print_workspaces(invocation_t *invocation, const void *result)
{
    const WorkspaceList *list = result;
    grid_t grid = {.arena = invocation->arena, .has_heading = true};
    GRID_ROW(&grid, "NAME", "CREATED", "ID");
    for (size_t i = 0; i < list->n_workspaces; i++) {
        const Workspace *workspace = list->workspaces[i];
        GRID_ROW(&grid, workspace->name, wording_time(invocation->arena, workspace->created_at),
                 workspace->id);
    }
    print_list(&grid, "No workspaces. Add one with `slipway workspace add NAME`.");
}

/* clang-format off */
#define LIMIT_PARAMETER \
    {"--max-live-agents", "N", .field = "max_live_agents", \
     .help = "The most agents that it may have alive at once; 0 is unlimited"}
/* clang-format on */

const command_t WORKSPACE_COMMANDS[] = {
    {
        "workspace add",
        "Add a workspace",
        .parameters = PARAMETERS({"NAME", .field = "name", .help = "What --workspace calls it"},
                                 LIMIT_PARAMETER),
        .operation = "create_workspace",
        .print = print_workspace,
    },
    {
        "workspace list",
        "List the workspaces",
        .operation = "list_workspaces",
        .print = print_workspaces,
    },
    {
        "workspace show",
        "Show a workspace and its defaults",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "get_workspace",
        .print = print_workspace,
    },
    {
        "workspace update",
        "Change a workspace's name, defaults or limit",
        .parameters =
            PARAMETERS(OBJECT_PARAMETER, {"--name", "NAME", .field = "name", .help = "A new name"},
                       {"--agent", "NAME", .field = "default_agent_profile_id",
                        .help = "The agent of tasks that name none"},
                       {"--workflow", "NAME", .field = "default_workflow_id",
                        .help = "The workflow of tasks that name none"},
                       LIMIT_PARAMETER),
        .operation = "update_workspace",
        .prepare = require_change,
        .print = print_workspace,
    },
    {
        "workspace remove",
        "Remove a workspace",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "delete_workspace",
        .print = print_removed,
    },
    {0},
};
