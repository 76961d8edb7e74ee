#include "services/cli/command/table.h"

#include "common/base/text.h"
#include "services/cli/attach/attach.h"
#include "services/cli/cluster/commands.h"
#include "services/cli/manage/commands.h"
#include "services/cli/mcp/bridge.h"
#include "services/cli/pull/pull.h"
#include "services/cli/recovery/commands.h"
#include "services/cli/reference/commands.h"
#include "services/cli/run/run.h"
#include "services/cli/scripted-agent/scripted_agent.h"
#include "services/cli/storm/commands.h"
#include "services/cli/top/top.h"
#include "services/cli/up/settings_page.h"
#include "services/cli/up/up.h"

#include <string.h>

/* Commands with a folder of their own. */
static const command_t MAIN_COMMANDS[] = {
    {.name = "up", .summary = "Run Slipway on this machine", .main = up_main},
    {.name = "scripted-agent",
     .summary = "The demo's agent: a fixed script, not a model",
     .hidden = true,
     .main = scripted_agent_main},
    {.name = "settings-page",
     .summary = "Print the reference of settings as Markdown",
     .hidden = true,
     .main = settings_page_main},
    {0},
};

static const command_t *const LISTS[] = {
    RUN_COMMANDS,      ATTACH_COMMANDS,    TASK_COMMANDS,       PLAN_COMMANDS,
    RECOVER_COMMANDS,  CHANGE_COMMANDS,    PULL_COMMANDS,       PULL_REQUEST_COMMANDS,
    MAIN_COMMANDS,     DIAGNOSIS_COMMANDS, REPOSITORY_COMMANDS, AGENT_COMMANDS,
    WORKFLOW_COMMANDS, WORKSPACE_COMMANDS, LAUNCHER_COMMANDS,   TOP_COMMANDS,
    CONTROL_COMMANDS,  TOKEN_COMMANDS,     MCP_COMMANDS,        SECRETS_COMMANDS,
    STORM_COMMANDS,    INCIDENT_COMMANDS,  WEBHOOK_COMMANDS,    REFERENCE_COMMANDS,
};

const command_group_t COMMAND_GROUPS[] = {
    {"task", "Create, follow and steer tasks"},
    {"repo", "Register the repositories that tasks check out"},
    {"agent", "Say which agents exist and how to run them"},
    {"workflow", "Import, export and edit the steps that tasks move through"},
    {"workspace", "Keep teams' tasks and settings apart"},
    {"launcher", "Manage the machines that run agents"},
    {"token", "Give people and programs access"},
    {"storm", "Record, generate and replay storms of launches"},
    {"incident", "See which failures share a cause, and retry them"},
    {"webhook", "Tell other systems of failures, requests and completions"},
    {0},
};

const command_t *command_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        for (const command_t *command = LISTS[i]; command->name; command++) {
            if (index-- == 0) {
                return command;
            }
        }
    }
    return NULL;
}

const command_t *command_find(const char *name)
{
    const command_t *command = command_at(0);
    for (size_t i = 1; command && !text_equal(command->name, name); i++) {
        command = command_at(i);
    }
    return command;
}

const command_group_t *command_group_find(const char *name)
{
    for (const command_group_t *group = COMMAND_GROUPS; group->name; group++) {
        if (text_equal(group->name, name)) {
            return group;
        }
    }
    return NULL;
}

bool command_is_listed_in(const command_t *command, const command_group_t *group)
{
    const char *space = strchr(command->name, ' ');
    if (command->hidden || !space || !group) {
        return !command->hidden && !space && !group;
    }
    return text_starts_with(command->name, group->name) &&
           command->name + strlen(group->name) == space;
}
