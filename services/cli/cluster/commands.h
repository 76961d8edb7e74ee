/* The commands for a deployment on several machines. */
#pragma once

#include "services/cli/command/command.h"

extern const command_t SECRETS_COMMANDS[];
extern const command_t LAUNCHER_COMMANDS[];
