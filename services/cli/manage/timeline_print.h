/* Where each launch's time went, as bars. */
#pragma once

#include "services/cli/command/command.h"
#include "services/cli/terminal/grid.h"

/* When it was asked for, how long it took, and how it ended. */
const char *launch_heading(arena_t *arena, const Launch *launch);
/* A row for each phase: its name, its duration and its bar. */
grid_t launch_phase_rows(arena_t *arena, const Launch *launch);

void print_timeline(invocation_t *invocation, const void *result);
