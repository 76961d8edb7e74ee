/* `slipway storm`: record, generate, replay and clean. */
#pragma once

#include "services/cli/command/command.h"

extern const command_t STORM_COMMANDS[];

Problem *storm_record(invocation_t *invocation);
Problem *storm_generate(invocation_t *invocation);
Problem *storm_replay(invocation_t *invocation);
Problem *storm_clean(invocation_t *invocation);
