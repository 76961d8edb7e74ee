/* Settings in the form of commands' parameters, so that one piece of code can describe both. */
#pragma once

#include "services/cli/command/command.h"

/* The flags of a service, or of `slipway up`. */
const parameter_t *parameters_of_program(arena_t *arena, program_t program);
/* A command's own, without the common flags. May be NULL. */
const parameter_t *parameters_of_command(arena_t *arena, const command_t *command);
