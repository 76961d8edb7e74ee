/* `slipway top`: what is backed up, since when and why. */
#pragma once

#include "services/cli/command/command.h"

extern const command_t TOP_COMMANDS[];
