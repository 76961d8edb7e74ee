/* What becomes of a task that has been left alone for long. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* If its time has come, shelves a completed task's checkouts, deletes an archived task, or stops
 * waiting for a deleted task's launcher. */
void retention_review(decision_t *decision);
