/* What becomes of a task that has been left alone for long. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* Shelves a completed task's checkouts, or deletes an archived task, if its time has come. */
void retention_review(decision_t *decision);
