/* The workspace that a replay plays in: setting it up, showing that it is in use, and removing it.
 */
#pragma once

#include "proto/storm.pb-c.h"
#include "services/cli/client/traffic.h"
#include "services/cli/storm/trace.h"

#define STAGE_NAME_PREFIX "storm-"

typedef struct {
    arena_t *arena;
    client_t *client;
    const instance_t *gateways;
    size_t gateway_count;
    const Workspace *workspace; /* NULL until it exists */
    const char
        *pulse_task_id; /* idle in the default workflow; a live replay changes it each second */
    int32_t pulses;
} stage_t;

const char *stage_workflow_name(arena_t *arena, int number);
const char *stage_step_name(arena_t *arena, int number);
const char *stage_repository_name(arena_t *arena, int number);
const char *stage_task_title(arena_t *arena, int64_t number);
/* The number in a name that one of those gave, or 0. */
int64_t stage_number_in(const char *name);

/* Fails unless the gateway answers, and takes the token for the operator's. */
MUST_CHECK Problem *stage_list_launchers(client_t *client, arena_t *arena,
                                         StormLauncherList **list);
/* Even after a problem, a workspace may have been made. */
MUST_CHECK Problem *stage_set_up(stage_t *stage, const trace_t *trace, int slots);
/* The request for update_task that is the next sign of life. */
UpdateTaskRequest stage_pulse(stage_t *stage);
/* Its tasks, its folder on each running launcher, and then the workspace. It goes through
 * the first gateway that answers. */
MUST_CHECK Problem *stage_remove(const stage_t *stage);
