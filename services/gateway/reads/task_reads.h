/* The start of every read about the one task that a request names. */
#pragma once

#include "proto/records.pb-c.h"
#include "services/gateway/reads/read.h"

/* Begins a snapshot and adds the task to the batch. The caller adds the rest, and DB_COMMIT. */
void task_reads_begin(read_t *read);
/* After the batch: the task, or NULL having failed the call if the caller cannot see it. */
TaskAggregate *task_reads_take(read_t *read);
