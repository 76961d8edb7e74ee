/* The statements that a change to the catalog reads and writes with.
 *
 * A change is decided on a snapshot, and written in one batch that takes the lock and requires the
 * snapshot's revision. So a refusal locks nothing, and an engine that stalls holds up no other. */
#pragma once

#include "common/db/db.h"
#include "services/workflow-engine/configuration/change.h"

typedef struct basis_reader basis_reader_t;

/* The reader lasts as long as the batch. */
basis_reader_t *basis_reader_add(db_batch_t *batch, const Command *command);
/* Leaves the time and the seed to the caller. */
change_basis_t *basis_reader_basis(const basis_reader_t *reader, arena_t *arena);

/* The query has a row if tasks use the object. */
db_query_t *change_store_find_use(db_batch_t *batch, const ProtobufCMessage *object);

/* The batch is a conflict if the catalog has moved on, or a task has taken up what is removed. */
void change_store_write(db_batch_t *batch, const catalog_change_t *change, int64_t revision);
