/* One batch at a time over an open connection in libpq's pipeline mode. For this library alone. */
#pragma once

#include "common/db/batch.h"

typedef struct pipeline pipeline_t;

typedef enum {
    PIPELINE_WAITING,
    PIPELINE_FINISHED,
    PIPELINE_BROKEN,   /* the connection must be replaced */
    PIPELINE_OUTDATED, /* likewise, after a migration; the batch has committed nothing */
} pipeline_state_t;

/* It borrows the connection, and remembers what is prepared on it. */
pipeline_t *pipeline_new(PGconn *connection);
void pipeline_destroy(pipeline_t **pipeline);

/* It borrows the batch until pipeline_receive says that it has finished. */
MUST_CHECK bool pipeline_send(pipeline_t *pipeline, db_batch_t *batch);
/* Takes the results that libpq has read so far. */
pipeline_state_t pipeline_receive(pipeline_t *pipeline, db_outcome_t *outcome);
/* Of the batch that has just finished. */
bool pipeline_found_disk_full(const pipeline_t *pipeline);
