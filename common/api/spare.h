/* Names a launcher's spare by what it was made from, so that an engine can tell whether the
 * catalog still agrees. The results share their strings with the argument. */
#pragma once

#include "common/base/arena.h"
#include "proto/bus.pb-c.h"

/* Any change to the profile gives another. */
Spare *spare_of_profile(arena_t *arena, const AgentProfile *profile);
/* Only a change of address gives another. */
Spare *spare_of_repository(arena_t *arena, const Repository *repository);
