/* A restored database has forgotten whatever happened after its backup. */
#pragma once

#include "common/db/db.h"

/* If the database is another than the one that Slipway last used, or `label` is new, this ends
 * every epoch, pauses launches, and has each task doubt its pending prompts. It does so once. */
const db_query_t *restore_store_notice(db_batch_t *batch, const char *label);
/* These two are for a batch that has committed. The first tells the operator of a restore. */
void restore_store_log(const db_query_t *notice);
/* An id that each restore replaces. */
const char *restore_store_history(const db_query_t *notice, arena_t *arena);
