/* Reading the catalog, and the lock that keeps it still. */
#pragma once

#include "common/db/db.h"
#include "proto/records.pb-c.h"

/* A change to the catalog takes this first, and raises the revision. Task batches then wait. */
extern const db_statement_t LOCK_CATALOG_FOR_CHANGE;
extern const db_statement_t RAISE_CATALOG_REVISION;

/* Takes the lock shared, and fails the batch as a conflict unless the revision is this one. */
void catalog_store_require(db_batch_t *batch, int64_t revision);

typedef struct catalog_reader catalog_reader_t;

/* Use it inside a snapshot, or under the lock. The reader lasts as long as the batch. */
catalog_reader_t *catalog_reader_add(db_batch_t *batch);
Catalog *catalog_reader_catalog(const catalog_reader_t *reader, arena_t *arena);
