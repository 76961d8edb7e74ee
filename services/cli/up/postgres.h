/* The private PostgreSQL server: one Unix socket in the private folder, and no TCP port. */
#pragma once

#include "services/cli/up/home.h"
#include "services/cli/up/supervisor.h"

typedef struct {
    child_spec_t server;
    const char *url;
} postgres_t;

/* Makes the cluster if there is none, and says how to run it and reach it. */
MUST_CHECK Problem *postgres_prepare(arena_t *arena, const home_t *home, postgres_t *postgres);
