/* What the storm agent sees for itself, and the journal that it writes that in. */
#pragma once

#include "services/cli/scripted-agent/script.h"

/* Opens the storm's journal on this launcher. -1 with errno set on failure. */
int witness_open(arena_t *arena, const char *storm_folder);
/* Fills in the origin and the branch of the checkout that is the current folder. */
void witness_look(arena_t *arena, observation_t *observation);
/* Adds the time and the process. One write, so that agents' lines never mix. */
MUST_CHECK bool witness_note(int journal, observation_t observation);
