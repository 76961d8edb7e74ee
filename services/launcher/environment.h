/* The environment of a child process. Children get an allow-listed part of the launcher's, and
 * never its SLIPWAY_* settings. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

typedef struct {
    const char **variables; /* NAME=value, then NULL: what a process_spec_t takes */
    size_t count;
} environment_t;

/* What agents and set-up commands start from: the search path, the user, the locale, and the
 * proxy and certificate settings. */
environment_t environment_base(arena_t *arena);
/* Setting a variable in the copy leaves the original alone. The two share their strings. */
environment_t environment_copy(arena_t *arena, const environment_t *original);

/* The base, with what the profile adds and the identity that the agent acts under. */
environment_t environment_of_agent(arena_t *arena, const environment_t *base,
                                   const AgentProfile *profile, const char *task_id,
                                   const char *token);

/* Adds the variable, or replaces its value. */
void environment_set(arena_t *arena, environment_t *environment, const char *name,
                     const char *value);
/* Takes the variable from the launcher's own environment, if it is there and is not a setting. */
void environment_inherit(arena_t *arena, environment_t *environment, const char *name);
/* NULL if the variable is not set. */
const char *environment_get(const environment_t *environment, const char *name);
/* Where a child with these variables looks for the program, in order, then NULL. A relative path
 * starts at the child's folder. */
const char **environment_program_paths(arena_t *arena, const char *const *variables,
                                       const char *program);
