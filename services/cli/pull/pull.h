/* `slipway task pull`: brings a task's work into a branch of the clone in the current folder. */
#pragma once

#include "services/cli/command/command.h"

extern const command_t PULL_COMMANDS[];
