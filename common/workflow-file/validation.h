/* What every workflow must satisfy, whether it came from a file or through the API. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

enum {
    MAX_WORKFLOW_STEPS = 200,
    MAX_TRIGGER_ACTIONS = 50,
    MAX_WORKFLOW_BYTES = 1 << 20,
};

typedef struct {
    Problem *problem; /* NULL if all is well */
    const Step *step; /* NULL if the fault is in the workflow's own fields */
    /* The address of the field or action at fault, by which a file finds its line. */
    const void *at;
} workflow_fault_t;

/* Finds the first fault. The steps are in order, and may refer to each other by name or id. */
workflow_fault_t workflow_validate(arena_t *arena, const Workflow *workflow);
/* Whether a workflow may have so many steps. It is cheap, so it comes before any work on them. */
MUST_CHECK Problem *workflow_check_step_count(arena_t *arena, size_t count);

typedef struct {
    const char **texts;
    size_t count;
} warnings_t;

/* Past a limit, one last warning stands for the rest. */
void warnings_add(arena_t *arena, warnings_t *warnings, const char *format, ...) PRINTF_LIKE(3);
/* Adds one for each part of a valid workflow that will not run. */
void workflow_warn(arena_t *arena, const Workflow *workflow, warnings_t *warnings);
