/* The statements that find and count the tasks of a list.
 *
 * Every launch pays for each index on `tasks`, so none exists for these filters: each list starts
 * from whichever index of the engine's narrows it most.
 *
 * $1: the workspace; $2: the steps; $3: a state or ''; $4, $5: whether to list tasks with and
 * without an error; $6: archived; $7: how the id ends, or ''; $8: text to search for, or '';
 * $9: the creator, or ''; $10: whether a person must be needed; $11: what they wait for, or ''.
 * A page adds $12, the cursor, and $13, the limit. */
#pragma once

#include "common/db/db.h"
#include "proto/api.pb-c.h"

/* Gives each task's id and the size of its description, newest first. */
const db_statement_t *task_sources_page(const ListTasksRequest *request);
const db_statement_t *task_sources_total(const ListTasksRequest *request);
