/* Tasks that will soon be decided on again, as this engine last committed them. A copy that has
 * gone out of date is harmless: the commit compares versions. */
#pragma once

#include "proto/records.pb-c.h"

typedef struct task_cache task_cache_t;

task_cache_t *task_cache_new(void);
void task_cache_destroy(task_cache_t **cache);

/* NULL if it has none. The task lasts until the next tidying, even if it is replaced by then. */
TaskAggregate *task_cache_get(const task_cache_t *cache, const char *task_id);
void task_cache_put(task_cache_t *cache, const TaskAggregate *task);
void task_cache_forget(task_cache_t *cache, const char *task_id);
/* Frees what was replaced or forgotten. Call it between batches. */
void task_cache_tidy(task_cache_t *cache);
