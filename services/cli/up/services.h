/* The four services as children: their programs, settings and environments. */
#pragma once

#include "services/cli/up/plan.h"
#include "services/cli/up/supervisor.h"

/* Refuses if a service's program is missing. */
MUST_CHECK Problem *services_check(arena_t *arena, const plan_t *plan);
/* Adds every replica of every service. */
void services_add(arena_t *arena, const plan_t *plan, supervisor_t *supervisor);
