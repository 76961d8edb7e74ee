/* What the engine's shell does for the rules, in memory: it keeps tasks, counts slots, admits. */
#pragma once

#include "services/workflow-engine/rules/decide.h"

enum {
    WORLD_MAX_TASKS = 6
};

#define WORLD_LAUNCHER_ID "00000000-0000-7000-8000-000000000001"

typedef struct {
    arena_t *arena;
    int64_t now_us;
    uint64_t seed;
    Catalog *catalog;
    Workflow *workflow; /* starts with no steps */
    LauncherRecord *launcher;
    TaskAggregate *tasks[WORLD_MAX_TASKS];
} world_t;

/* One workspace with the profiles "first" (the default) and "second", the repository "api" on
 * GitHub, and one launcher with plenty of slots. */
world_t *world_new(arena_t *arena);
const char *world_new_id(world_t *world);
Step *world_add_step(world_t *world, const char *name);
/* `trigger` is one of a step's lists, such as on_enter. */
#define WORLD_ADD_ACTION(world, step, trigger, action_type)                                        \
    world_add_action(world, &(step)->trigger, &(step)->n_##trigger,                                \
                     STEP_ACTION__TYPE__##action_type)
StepAction *world_add_action(world_t *world, StepAction ***actions, size_t *count,
                             StepAction__Type type);
/* Backlog, In Progress, Review and Done, as a new workspace has them. */
void world_add_kanban(world_t *world);

int32_t world_admitted(const world_t *world, const Step *step);
/* Decides without keeping the outcome. */
outcome_t *world_try(world_t *world, size_t task, const input_t *input);
outcome_t *world_decide(world_t *world, size_t task, const input_t *input);

/* A member's command. The request is JSON, to which the task's id is added. */
Command *world_command(world_t *world, size_t task, const char *operation, const char *json);
outcome_t *world_ask(world_t *world, size_t task, const char *operation, const char *json);

/* The report that the session's launcher would send next: `kind` is a member of Report. */
Report *world_report(world_t *world, size_t task, size_t session, const char *kind,
                     const char *json);
outcome_t *world_tell(world_t *world, size_t task, const Report *report);
