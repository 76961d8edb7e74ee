/* The launchers' rows: epochs, leases and slots. A query returned here gives LauncherRecords. */
#pragma once

#include "common/db/db.h"
#include "proto/bus.pb-c.h"
#include "proto/records.pb-c.h"

db_query_t *launcher_store_read(db_batch_t *batch);
db_query_t *launcher_store_lock(db_batch_t *batch);

/* Has no effect if the renewal's epoch has ended or been replaced. */
void launcher_store_renew(db_batch_t *batch, const Renewal *renewal);
/* Notes that the launcher has made a checkout of the repository. */
void launcher_store_add_repository(db_batch_t *batch, int64_t epoch, const char *repository_id);
/* Ends the epoch, unless it has been renewed since `renewal`. */
void launcher_store_end_epoch(db_batch_t *batch, const char *id, int64_t epoch, int64_t renewal);

/* Each change's `used_slots` is a difference. Fails the batch, as a conflict, if slots were taken
 * that are not free or whose epoch is over. */
void launcher_store_use_slots(db_batch_t *batch, LauncherRecord *const *changes, size_t count);
/* Fails the batch, as a conflict, if the epoch is live after all. */
void launcher_store_require_ended(db_batch_t *batch, int64_t epoch);
