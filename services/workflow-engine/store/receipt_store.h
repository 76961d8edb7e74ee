/* A Command may be sent to several engines, and one that was frozen may take up its copy long after
 * the caller was answered. The first copy to commit leaves a receipt, with which any other
 * conflicts. A task is the receipt of its own creation until it is purged. */
#pragma once

#include "common/db/db.h"
#include "proto/records.pb-c.h"

/* It also removes a few that have expired. */
void receipt_store_add(db_batch_t *batch, Receipt *const *receipts, size_t count);
/* NULL for no ids. */
db_query_t *receipt_store_find(db_batch_t *batch, const char *const *command_ids, size_t count);
/* NULL if the query found none for this command. */
const Receipt *receipt_among(const db_query_t *found, arena_t *arena, const char *command_id);
