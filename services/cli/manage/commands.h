/* The commands that put the API in a terminal. */
#pragma once

#include "services/cli/command/command.h"

extern const command_t TASK_COMMANDS[];
extern const command_t CHANGE_COMMANDS[];
extern const command_t PLAN_COMMANDS[];
extern const command_t REPOSITORY_COMMANDS[];
extern const command_t AGENT_COMMANDS[];
extern const command_t WORKFLOW_COMMANDS[];
extern const command_t WORKSPACE_COMMANDS[];
extern const command_t TOKEN_COMMANDS[];
extern const command_t INCIDENT_COMMANDS[];
extern const command_t WEBHOOK_COMMANDS[];
extern const command_t PULL_REQUEST_COMMANDS[];

/* The id of the one row that --repo names, or of the task's only row. */
Problem *task_choose_row(invocation_t *invocation, const char **row_id);
extern const command_t CONTROL_COMMANDS[];
