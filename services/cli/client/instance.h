/* Which instance a command talks to, and as whom. */
#pragma once

#include "common/base/problem.h"

typedef struct {
    const char *url;
    const char *token;
} instance_t;

/* From SLIPWAY_URL and SLIPWAY_TOKEN, and from the running instance's data folder for whichever is
 * not set. The operator's token goes only to its own instance, and never from an agent. */
MUST_CHECK Problem *instance_find(arena_t *arena, const char *data_dir_flag, instance_t *instance);
/* The same, with `url` in place of SLIPWAY_URL unless it is NULL. */
MUST_CHECK Problem *instance_find_at(arena_t *arena, const char *data_dir_flag, const char *url,
                                     instance_t *instance);
