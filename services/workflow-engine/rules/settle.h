/* What follows from any input: do whatever has become possible, then say where the task stands
 * and when it must be looked at again. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

void task_settle(decision_t *decision);
/* Acts on `wake_at`, if it has come. */
void task_wake(decision_t *decision);
