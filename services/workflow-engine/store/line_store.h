/* The true waiting line, and what each workspace has of the launchers. */
#pragma once

#include "common/db/db.h"
#include "proto/records.pb-c.h"

/* Waiting tasks come as TaskRecords with only the fields that place them in line. */

/* The first task for each home, profile and obstacle, in that order. */
db_query_t *line_store_find_heads(db_batch_t *batch);
/* A head, and those behind it. If it is given `missing_labels`, only tasks that name others. */
db_query_t *line_store_find_behind(db_batch_t *batch, const TaskRecord *head, int64_t limit);
/* One row: the catalog's revision, and the number of live engines. */
db_query_t *line_store_read_deployment(db_batch_t *batch);

/* WorkspaceLoads of those that have a limit, which are exact. */
db_query_t *line_store_read_limited(db_batch_t *batch);
db_query_t *line_store_lock_limited(db_batch_t *batch);
/* WorkspaceLoads of all that have agents, counted by task. It reads every live task. */
db_query_t *line_store_count_live(db_batch_t *batch);
/* Each change's `live_agents` is a difference. Fails the batch, as a conflict, if that passes a
 * limit. */
void line_store_add_agents(db_batch_t *batch, WorkspaceLoad *const *changes, size_t count);
/* The ids of tasks whose idle agents must end, longest idle first, so that `count` of the
 * workspace's agents are ending. */
db_query_t *line_store_find_idle(db_batch_t *batch, const char *workspace_id, int64_t count);
