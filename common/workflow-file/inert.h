/* The parts of an imported step that Slipway keeps but does not run.
 *
 * Step.inert_parts holds them as JSON in the file's own shape. In a trigger that also has actions
 * that run, a null keeps the place of each of those. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

#include <jansson.h>

/* A new reference to an object, whose `events` is always an object too. */
json_t *inert_load(const Step *step);
/* Takes the reference. */
void inert_store(arena_t *arena, Step *step, json_t *parts);

/* Names each part for a person. Returns their number. */
size_t inert_describe(arena_t *arena, const Step *step, const char ***descriptions);

/* Points the step's kept actions at the positions that their targets have in `after`. Drops those
 * whose target is gone, and returns their number. */
size_t inert_follow_steps(arena_t *arena, Step *step, const Workflow *before,
                          const Workflow *after);
