/* Commands that explain a failure, recover from one, or look for one before a launch. */
#pragma once

#include "services/cli/command/command.h"

extern const command_t RECOVER_COMMANDS[];
extern const command_t DIAGNOSIS_COMMANDS[];
