/* The manual pages of `slipway` and of the four services. */
#pragma once

#include "services/cli/command/command.h"

MUST_CHECK Problem *manual_print(invocation_t *invocation);
