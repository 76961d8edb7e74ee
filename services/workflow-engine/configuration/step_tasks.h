/* The statements that bring tasks in line with a change to their step. They run under the exclusive
 * catalog lock, and leave every decision to the rules, which meet the tasks at the next sweep. */
#pragma once

#include "common/db/db.h"
#include "services/workflow-engine/configuration/change.h"

/* SQL: every task of a step, deleted ones too, through the two indexes that hold them. */
#define ALL_TASKS_OF_STEP(step_id)                                                                 \
    "SELECT id, deleted_at FROM tasks WHERE workflow_step_id = " step_id                           \
    " AND archived_at IS NULL"                                                                     \
    " UNION ALL SELECT id, deleted_at FROM tasks"                                                  \
    " WHERE workflow_step_id = " step_id " AND archived_at IS NOT NULL OFFSET 0"

void step_tasks_write(db_batch_t *batch, const catalog_change_t *change);
/* Before those writes, since a deleted step takes its tallies with it. */
void step_tasks_move(db_batch_t *batch, const catalog_change_t *change);
