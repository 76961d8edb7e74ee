/* Carries output from a remote terminal to the user's, and keys and sizes back. */
#pragma once

#include "services/cli/client/client.h"

typedef struct {
    client_t *client;
    const char *task_id;
    const TerminalOutput *first; /* the scroll-back, which is shown first */
    bool read_only;
} relay_spec_t;

/* Returns when the user detaches, which sets `detached`, or the program ends. */
MUST_CHECK Problem *relay_run(arena_t *arena, relay_spec_t spec, bool *detached);
