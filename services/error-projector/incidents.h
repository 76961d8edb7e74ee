/* Groups the summaries' active failures into incidents.
 *
 * A task's part in them is replaced with what its stored summary says at that moment, under one
 * lock that lasts a single round trip. So the counts are right whichever replica comes last. */
#pragma once

#include "common/db/db.h"

/* Comes first in a batch that writes summaries. */
void incidents_lock(db_batch_t *batch);
/* Follows the tasks' new summaries. It also records how their retries have turned out. */
void incidents_regroup(db_batch_t *batch, const char *const *task_ids, size_t count);
void incidents_drop(db_batch_t *batch);
