/* How many tasks each step has of each standing, so that no list has to count them. */
#pragma once

#include "common/db/db.h"
#include "proto/records.pb-c.h"

/* The differences that a batch makes. A zeroed one is empty. */
typedef struct {
    TaskTally **rows;
    size_t count;
} tally_changes_t;

/* Counts a task in, or with -1 out. `task` may be NULL. */
void tally_count(tally_changes_t *changes, arena_t *arena, const TaskAggregate *task, int sign);
/* Add it last: its locks then wait for no other. */
void tally_store_add(db_batch_t *batch, tally_changes_t *changes);
/* For a step whose tasks have all been moved to another, under the catalog's lock. */
void tally_store_move(db_batch_t *batch, const char *from_step_id, const char *to_step_id);
