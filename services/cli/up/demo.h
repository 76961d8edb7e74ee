/* `--demo`: a sample repository, a few tasks, and one launch by the scripted agent. */
#pragma once

#include "services/cli/client/client.h"
#include "services/cli/up/plan.h"

#define DEMO_PROFILE "scripted-demo"

/* Adds what an earlier run has not, waits for the launch, prints it and sets its task's id. */
MUST_CHECK Problem *demo_run(arena_t *arena, client_t *client, const plan_t *plan,
                             const char **task_id);
