/* Writes what a batch of decisions changed, with one statement for each table and kind of change.
 */
#pragma once

#include "common/db/db.h"
#include "proto/records.pb-c.h"

typedef struct task_writer task_writer_t;

task_writer_t *task_writer_new(arena_t *arena);

/* `before` is the task as it was read, or NULL for a new one. If anything differs, this raises
 * `after`'s version and returns true. Either way the batch fails, as a conflict, unless the stored
 * task is still `before`. */
bool task_writer_compare(task_writer_t *writer, const TaskAggregate *before, TaskAggregate *after);
/* A Message, Event, Failure or TaskPlan. Its task must differ, which its counters see to. */
void task_writer_append(task_writer_t *writer, const void *row);
void task_writer_purge(task_writer_t *writer, const char *task_id);

void task_writer_add_to(task_writer_t *writer, db_batch_t *batch);
