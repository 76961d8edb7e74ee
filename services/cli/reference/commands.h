/* The manual pages and the shells' completions, made from the tables of commands and settings. */
#pragma once

#include "services/cli/command/command.h"

extern const command_t REFERENCE_COMMANDS[];
