/* A catalog in memory that takes commands, as the configurator and the database would. */
#pragma once

#include "services/workflow-engine/configuration/change.h"

typedef struct {
    arena_t *arena;
    Catalog *catalog;
    change_basis_t basis;
    /* Who sends the next commands: the operator at first. */
    Actor *actor;
} world_t;

/* It has the workspace `default`. */
world_t *world_new(arena_t *arena);
/* `request` is JSON, with ' for ". */
Command *world_command(world_t *world, const char *operation, const char *request);
/* Decides, and applies the writes. */
const catalog_change_t *world_submit(world_t *world, const Command *command);
/* Returns the result. */
const void *assert_done(world_t *world, const char *operation, const char *request);
const Problem *assert_refused(world_t *world, const char *operation, const char *request,
                              const char *code, const char *field);
