/* Profiles for the well-known ACP agents that are on the PATH. */
#pragma once

#include "services/cli/client/client.h"

typedef struct {
    const char *names;  /* of the agents found, with commas */
    const char *advice; /* lines on what to install */
} agents_found_t;

/* Adds the missing profiles to the default workspace, and changes none that exists. */
MUST_CHECK Problem *agent_profiles_provide(arena_t *arena, client_t *client, agents_found_t *found);
/* Makes `to_id` that workspace's default profile, if `from_id` is now. "" stands for none. */
MUST_CHECK Problem *agent_profiles_replace_default(arena_t *arena, client_t *client,
                                                   const char *from_id, const char *to_id);
