/* A workflow's steps, their triggers, and how they refer to each other. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

#include <stdbool.h>

/* By id, by name, or by name in another letter case if only one step fits. NULL for no match. */
const Step *workflow_step(const Workflow *workflow, const char *reference);
/* NULL if there is none. */
const Step *workflow_step_at(const Workflow *workflow, int64_t position);
/* Where a task goes when its creator names no step. */
const Step *workflow_first_step(const Workflow *workflow, bool starts_now);
/* Orders the steps by position. Those that share one keep their order. */
void workflow_sort_steps(Workflow *workflow);
/* If the step is a start step, the others are so no longer. */
void step_claim_start(Workflow *workflow, const Step *step);

typedef enum {
    TRIGGER_ON_ENTER,
    TRIGGER_ON_TURN_START,
    TRIGGER_ON_TURN_COMPLETE,
    TRIGGER_ON_EXIT,
    TRIGGER_COUNT
} trigger_t;

extern const char *const TRIGGER_NAMES[TRIGGER_COUNT];

/* Where a step keeps one trigger's actions. */
typedef struct {
    StepAction ***items;
    size_t *count;
} action_list_t;

action_list_t step_actions(const Step *step, trigger_t trigger);
bool step_enters_with(const Step *step, StepAction__Type action);
bool trigger_allows(trigger_t trigger, StepAction__Type action);

/* A place where a step names another: a move's target, its feeder or its session target. */
typedef struct {
    const char **step_id;
    const char *field;
} step_link_t;

/* Returns their number. */
size_t step_links(arena_t *arena, const Step *step, step_link_t **links);
