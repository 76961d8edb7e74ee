/* Taking a task off the board, and bringing it back. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

void task_archive(decision_t *decision, Event__Cause cause);
void task_unarchive(decision_t *decision);
/* Hides it now. Its rows go once its agents have stopped and its work is shelved. */
void task_delete(decision_t *decision);

/* Shelves the checkouts, and leaves the task on the board. */
void task_release_checkouts(decision_t *decision);
/* Whether its checkouts belong on the shelf. */
bool task_is_shelved(const TaskRecord *record);
