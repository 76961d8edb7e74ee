/* Whole tasks as readers see them: with their place in line, and without the deleted ones. */
#pragma once

#include "common/db/task_reader.h"

typedef struct task_fetch task_fetch_t;

/* Adds the statements to a batch that is inside a snapshot. It lasts as long as the batch. */
task_fetch_t *task_fetch_add(db_batch_t *batch, const char *const *task_ids, size_t count);
/* One entry for each id, in their order: NULL where there is no such task. */
TaskAggregate **task_fetch_take(const task_fetch_t *fetch, arena_t *arena);
