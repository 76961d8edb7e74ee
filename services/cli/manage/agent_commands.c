#include "common/api/labels.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/terminal/wording.h"

#include <stdlib.h>
#include <string.h>

/* The agent starts in its checkout, where a path from here would mean something else. */
static Problem *make_program_absolute(invocation_t *invocation, call_t *call)
{
    AgentProfileRequest *request = call->request;
    const char *program = request->n_command > 0 ? request->command[0] : "";
    char *folder = program[0] != '/' && strchr(program, '/') ? realpath(".", NULL) : NULL;
    if (folder && client_is_local(invocation->client)) {
        program += text_starts_with(program, "./") ? 2 : 0;
        request->command[0] = arena_printf(invocation->arena, "%s/%s", folder, program);
    }
    free(folder);
    return NULL;
}

static Problem *prepare_update(invocation_t *invocation, call_t *call)
{
    Problem *problem = require_change(invocation, call);
    return problem ? problem : make_program_absolute(invocation, call);
}

static const char *permissions_of(arena_t *arena, const AgentProfile *agent)
{
    return proto_enum_name(arena, &agent_profile__permissions__descriptor, agent->permissions);
}

static void print_agent(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const AgentProfile *agent = result;
    grid_t grid = {.arena = arena};
    grid_add_field(&grid, "Agent", agent->name);
    grid_add_field(&grid, "Id", agent->id);
    grid_add_field(&grid, "Description", agent->description);
    grid_add_field(&grid, "Command", wording_shell(arena, agent->command, agent->n_command));
    grid_add_field(&grid, "Kind",
                   proto_enum_name(arena, &agent_profile__kind__descriptor, agent->kind));
    grid_add_field(&grid, "Ready pattern", agent->ready_pattern);
    grid_add_field(&grid, "Quiet",
                   agent->quiet_ms ? arena_printf(arena, "%d ms", agent->quiet_ms) : "");
    grid_add_field(&grid, "Model", agent->model);
    grid_add_field(&grid, "Mode", agent->mode);
    grid_add_field(&grid, "Permissions", permissions_of(arena, agent));
    grid_add_field(&grid, "Sets", wording_shell(arena, agent->env_names, agent->n_env_names));
    grid_add_field(&grid, "Inherits", wording_shell(arena, agent->env_from, agent->n_env_from));
    grid_add_field(&grid, "Labels", labels_join(arena, agent->labels, agent->n_labels));
    grid_add_field(&grid, "Idle timeout", arena_printf(arena, "%d s", agent->idle_timeout_s));
    grid_print(&grid);
}

static bool is_default(const WorkspaceList *workspaces, const AgentProfile *agent)
{
    for (size_t i = 0; workspaces && i < workspaces->n_workspaces; i++) {
        if (text_equal(workspaces->workspaces[i]->default_agent_profile_id, agent->id)) {
            return true;
        }
    }
    return false;
}

static void print_agents(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const AgentProfileList *list = result;
    const WorkspaceList *workspaces = objects_list(invocation, "list_workspaces", "");
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "NAME", "DEFAULT", "MODEL", "PERMISSIONS", "COMMAND");
    for (size_t i = 0; i < list->n_agent_profiles; i++) {
        const AgentProfile *agent = list->agent_profiles[i];
        GRID_ROW(&grid, agent->name, is_default(workspaces, agent) ? "yes" : "-",
                 text_or(agent->model, "-"), permissions_of(arena, agent),
                 wording_shell(arena, agent->command, agent->n_command));
    }
    print_list(&grid, "No agents. Add one with `slipway agent add NAME -- COMMAND`.");
}

/* clang-format off */
#define SETTING_PARAMETERS \
    {"--description", "TEXT", .field = "description", .help = "What it is good for"}, \
    {"--kind", "acp|passthrough", .field = "kind", \
     .help = "Whether it speaks the Agent Client Protocol, or runs in a terminal"}, \
    {"--ready-pattern", "REGEX", .field = "ready_pattern", \
     .help = "What a terminal program shows when it waits for input"}, \
    {"--quiet-ms", "N", .field = "quiet_ms", \
     .help = "Milliseconds without output that end a terminal program's turn"}, \
    {"--model", "MODEL", .field = "model", .help = "A model that the agent offers"}, \
    {"--mode", "MODE", .field = "mode", .help = "A mode that the agent offers"}, \
    {"--permissions", "ask|allow", .field = "permissions", \
     .help = "Whether its requests for permission wait for a person"}, \
    {"--env", "NAME=VALUE", .field = "env", .repeats = true, .help = "A variable to set"}, \
    {"--env-from", "NAME", .field = "env_from", .repeats = true, \
     .help = "A variable to take from the launcher's environment"}, \
    {"--label", "LABEL", .field = "labels", .repeats = true, \
     .help = "A label that a launcher must have to run it"}, \
    {"--idle-timeout-s", "N", .field = "idle_timeout_s", \
     .help = "Seconds that the agent stays after a turn"}
/* clang-format on */

const command_t AGENT_COMMANDS[] = {
    {
        "agent add",
        "Add an agent: an ACP one, or a terminal program",
        .parameters =
            PARAMETERS({"NAME", .field = "name", .help = "What tasks and commands call it"},
                       {"COMMAND", .field = "command", .repeats = true,
                        .help = "Its program and arguments; put them last, after --"},
                       SETTING_PARAMETERS),
        .details =
            "For example:\n"
            "  slipway agent add gemini --env-from GEMINI_API_KEY -- gemini --acp\n"
            "  slipway agent add python --kind passthrough --ready-pattern '>>> $' -- python3 -i\n"
            "  slipway agent add aider --kind passthrough -- aider --message '{{prompt}}'",
        .operation = "create_agent_profile",
        .prepare = make_program_absolute,
        .print = print_agent,
    },
    {
        "agent list",
        "List the agents",
        .operation = "list_agent_profiles",
        .print = print_agents,
    },
    {
        "agent show",
        "Show an agent's settings",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "get_agent_profile",
        .print = print_agent,
    },
    {
        "agent update",
        "Change an agent's settings",
        .parameters = PARAMETERS(OBJECT_PARAMETER,
                                 {"COMMAND", .field = "command", .repeats = true, .optional = true,
                                  .help = "A new program and arguments; put them last, after --"},
                                 {"--name", "NAME", .field = "name", .help = "A new name"},
                                 SETTING_PARAMETERS),
        .details = "--env, --env-from and --label replace their whole list. An empty value clears "
                   "a setting.",
        .operation = "update_agent_profile",
        .prepare = prepare_update,
        .print = print_agent,
    },
    {
        "agent remove",
        "Remove an agent",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "delete_agent_profile",
        .print = print_removed,
    },
    {0},
};
