/* What follows the start of the services: profiles, the sign-in link, the demo and first steps. */
#pragma once

#include "common/base/arena.h"

/* Runs in a child of `slipway up`. `context` is the plan_t. Returns the exit status. */
int welcome_main(arena_t *arena, const void *context);
