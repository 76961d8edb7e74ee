/* Agents that are started before their task exists: at most one for each profile in use.
 *
 * A spare runs in the root folder, has no token, and is asked nothing but `initialize`. Only an
 * agent that takes its folder and its variables with its session can be one. It serves a single
 * execution, and is replaced only after a launch of its profile has succeeded. */
#pragma once

#include "proto/bus.pb-c.h"
#include "services/launcher/execution/driver.h"

spare_agents_t *spare_agents_new(const host_t *host);
/* Only for a launcher that is about to destroy its guardian. */
void spare_agents_destroy(spare_agents_t **agents);

/* The spare of exactly the spec's profile, which belongs to the caller from now on, or NULL. */
driver_t *spare_agents_take(spare_agents_t *agents, const driver_spec_t *spec);
/* An agent of this profile, which could have been a spare, has become ready. */
void spare_agents_note_launch(spare_agents_t *agents, const AgentProfile *profile, bool was_spare);

/* Ends those that are no longer in use, and starts one in a free slot, or in that of an older
 * spare. */
void spare_agents_tend(spare_agents_t *agents, int64_t free_slots);
/* Those that have a process. */
int64_t spare_agents_count(const spare_agents_t *agents);
/* Ends the least recently used, until the rest fit. */
void spare_agents_fit(spare_agents_t *agents, int64_t free_slots);

void spare_agents_describe(const spare_agents_t *agents, arena_t *arena, Renewal *renewal);
/* The one that was described so, or all if `which` is NULL. */
void spare_agents_discard(spare_agents_t *agents, const Spare *which);
