/* An agent profile as the API shows it: the names of its variables, and never their values. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

/* The view shares memory with the profile. */
AgentProfile *profile_view(arena_t *arena, const AgentProfile *profile);
