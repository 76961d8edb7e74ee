/* The statements that find and count the tasks of a list.
 *
 * Every launch pays for each index on `tasks`, so none exists for these filters: each list starts
 * from whichever index of the engine's narrows it most.
 *
 * $1: the steps; $2: a state or ''; $3, $4: whether to list tasks with and without an error;
 * $5: archived; $6: how the id ends, or ''; $7: text to search for, or ''; $8: the creator, or '';
 * $9: whether a person must be needed; $10: what they wait for, or ''.
 * A page adds $11, the cursor, and $12, the limit. */
#pragma once

#include "common/db/db.h"
#include "proto/api.pb-c.h"

/* Gives each task's id, the size of its description, and false, newest first. A row with true is no
 * match: a scan reached its limit at that id, so the page must end there. */
const db_statement_t *task_sources_page(const ListTasksRequest *request);
/* Gives -1 if too many tasks would have to be read. */
const db_statement_t *task_sources_total(const ListTasksRequest *request);
