/* Decides what a command does to the catalog. No I/O, no clock and no randomness. */
#pragma once

#include "common/base/arena.h"
#include "proto/bus.pb-c.h"
#include "proto/records.pb-c.h"

#define DEFAULT_WORKSPACE_NAME "default"

/* All that a decision may depend on, besides its command. */
typedef struct {
    const Catalog *catalog;
    /* Those whose id or name the command gives. Tokens are too many to keep in the catalog. */
    Token **tokens;
    size_t token_count;
    /* Those whose id or name a drain gives. */
    LauncherRecord **launchers;
    size_t launcher_count;
    int64_t now_us;
    uint64_t seed;
} change_basis_t;

typedef enum {
    WRITE_INSERT,
    WRITE_UPDATE,
    WRITE_DELETE
} write_verb_t;

typedef struct {
    write_verb_t verb;
    const ProtobufCMessage *row;
} catalog_write_t;

/* What a deletion removes, and the answer instead should tasks turn out to use it. */
typedef struct {
    const ProtobufCMessage *object;
    Problem *if_in_use;
} catalog_removal_t;

typedef enum {
    STEP_TASKS_MOVE,        /* the step is deleted, so they join the line of `target` */
    STEP_TASKS_COUNT,       /* the step has a limit */
    STEP_TASKS_WAKE,        /* what the rules derive from the step has changed */
    STEP_TASKS_WAKE_QUEUED, /* its limit is lifted */
} step_tasks_verb_t;

/* What a change to a step does to the tasks in it. */
typedef struct {
    step_tasks_verb_t verb;
    const Step *step;
    const Step *target;
} step_tasks_change_t;

/* Either a problem and no writes, or a result and the writes that make it true, in order. */
typedef struct {
    Problem *problem;
    const ProtobufCMessage *result;
    catalog_write_t *writes;
    size_t write_count;
    catalog_removal_t *removals;
    size_t removal_count;
    /* These follow the writes, in order. */
    step_tasks_change_t *task_changes;
    size_t task_change_count;
    const char *actor_name;
    int64_t now_us;
} catalog_change_t;

/* The change shares memory with its arguments, and alters neither. */
catalog_change_t *catalog_decide(arena_t *arena, const change_basis_t *basis,
                                 const Command *command);
