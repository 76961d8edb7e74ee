/* `--demo`: a sample repository, a few tasks, a launch by the scripted agent, and a failure. */
#pragma once

#include "services/cli/client/client.h"
#include "services/cli/up/plan.h"

#define DEMO_PROFILE "scripted-demo"

typedef struct {
    const char *launched_id;
    const char *failed_id; /* NULL once it has been recovered */
} demo_tasks_t;

/* Adds what an earlier run has not, waits for the launches, and prints the one that succeeds. */
MUST_CHECK Problem *demo_run(arena_t *arena, client_t *client, const plan_t *plan,
                             demo_tasks_t *tasks);
