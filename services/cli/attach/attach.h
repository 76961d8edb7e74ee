/* `slipway attach`: watches a task's terminal program, and types to it. */
#pragma once

#include "services/cli/command/command.h"

extern const command_t ATTACH_COMMANDS[];
