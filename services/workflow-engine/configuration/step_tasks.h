/* The statements that bring tasks in line with a change to their step. They run under the exclusive
 * catalog lock, and leave every decision to the rules, which meet the tasks at the next sweep. */
#pragma once

#include "common/db/db.h"
#include "services/workflow-engine/configuration/change.h"

void step_tasks_write(db_batch_t *batch, const catalog_change_t *change);
/* Before those writes, since a deleted step takes its tallies with it. */
void step_tasks_move(db_batch_t *batch, const catalog_change_t *change);
