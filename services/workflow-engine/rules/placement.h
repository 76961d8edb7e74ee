/* Where an agent may start, and why it cannot yet. The waiting line asks the same questions as the
 * rules do, so that it offers a slot only to a task that can take it.
 *
 * `home_id` is the launcher that has the task's checkouts, or "". */
#pragma once

#include "services/workflow-engine/rules/decision.h"

bool placement_is_paused(const Catalog *catalog, const AgentProfile *profile);
bool placement_is_draining(const Catalog *catalog, const LauncherRecord *launcher);
/* Free slots aside. A draining launcher still suits the tasks that can run nowhere else. */
bool placement_suits(const Catalog *catalog, const LauncherRecord *launcher,
                     const AgentProfile *profile, const char *home_id);
/* What a task of this profile and home would be said to wait for. */
Task__WaitingFor placement_obstacle(const moment_t *moment, const AgentProfile *profile,
                                    const char *home_id);
/* Those of the profile's labels that the nearest launcher lacks. */
const char **placement_missing_labels(arena_t *arena, const moment_t *moment,
                                      const AgentProfile *profile, const char *home_id,
                                      size_t *count);
/* Whether the end of another agent can clear the obstacle. */
bool placement_obstacle_passes(Task__WaitingFor obstacle);

/* NULL if the task must wait. This decision has already started `just_taken` agents. */
const LauncherRecord *placement_choose(const decision_t *decision, const AgentProfile *profile,
                                       int32_t just_taken);
/* Notes on the task that it waits to run this profile, or with NULL that it does not wait. */
void placement_note_wait(decision_t *decision, const AgentProfile *profile);
