/* Finding tasks: by the keys that requests carry, and by the work that they are owed. */
#pragma once

#include "common/db/db.h"

/* Pairs of an id and a text. A query on them gives a row for each match, whose first column is
 * the pair's place, from 1. */
typedef struct {
    const char **ids;
    const char **texts;
    size_t count;
} key_list_t;

void key_list_add(key_list_t *keys, arena_t *arena, const char *id, const char *text);

/* By workspace and external id. The second column is the task's id. */
db_query_t *task_find_by_external_id(db_batch_t *batch, const key_list_t *keys);
/* By task and request key. The row is the request's Message, or an empty one. */
db_query_t *task_find_requests(db_batch_t *batch, const key_list_t *keys);

void task_lock(db_batch_t *batch, const char *const *task_ids, size_t count);

/* The ids of tasks whose time has come, or whose launcher's epoch is over. */
db_query_t *task_find_due(db_batch_t *batch, int64_t now_us, int64_t limit);
