/* Where each launch's time went, as bars. */
#pragma once

#include "services/cli/command/command.h"

void print_timeline(invocation_t *invocation, const void *result);
