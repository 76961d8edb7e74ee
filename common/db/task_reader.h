/* Reads tasks whole, for the engine and the gateway alike. Use it inside a snapshot, or with the
 * tasks locked: it takes several statements. */
#pragma once

#include "common/db/db.h"
#include "proto/records.pb-c.h"

typedef struct task_reader task_reader_t;

typedef enum {
    TASK_FAILURES_FROM_RECORDS,    /* the truth, for decisions */
    TASK_FAILURES_FROM_PROJECTION, /* the projector's summary, or the records where it is behind */
} task_failures_source_t;

/* Adds the statements to the batch. The reader lasts as long as the batch. */
task_reader_t *task_reader_add(db_batch_t *batch, const char *const *task_ids, size_t count,
                               task_failures_source_t source);
/* One entry for each id, in their order: NULL where there is no such task. Deleted tasks whose
 * rows remain are included. Each record has its `workflow_step_name`. */
TaskAggregate **task_reader_tasks(const task_reader_t *reader, arena_t *arena);
