/* `slipway run`: a prompt goes in, and the answer and the branch come out. */
#pragma once

#include "services/cli/command/command.h"

extern const command_t RUN_COMMANDS[];
