/* How full the steps with WIP limits are. Their rows' locks serialise admission. */
#pragma once

#include "common/db/db.h"
#include "proto/records.pb-c.h"

/* Locks the limited steps of these workflows, and of these tasks' workflows. Gives StepLoads. */
db_query_t *step_store_lock(db_batch_t *batch, const char *const *workflow_ids,
                            size_t workflow_count, const char *const *task_ids, size_t task_count);

/* Each change's `admitted_tasks` is a difference. */
void step_store_admit(db_batch_t *batch, StepLoad *const *changes, size_t count);

/* For each free slot, the next task in line: its id, then the step's. With no ids, for all steps.
 */
db_query_t *step_store_find_admissible(db_batch_t *batch, const char *const *step_ids,
                                       size_t count);
