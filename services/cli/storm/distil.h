/* Turns what really happened into lines of a trace. */
#pragma once

#include "proto/storm.pb-c.h"
#include "services/cli/storm/trace.h"

/* Only the moves that need no agent's judgement stay automatic. The others become actions. */
TraceWorkflow *distil_workflow(arena_t *arena, const Workflow *workflow);

typedef struct {
    const Workflow *workflow;
    const TraceWorkflow *shape;
    int64_t origin_us; /* the trace's time 0 */
    int64_t end_us;    /* later actions are left out */
} distilling_t;

/* Fills in all but the task's time, workflow, repository and branch, which it must have. */
void distil_task(arena_t *arena, const distilling_t *setting, const Activity *activity,
                 TraceTask *task);
