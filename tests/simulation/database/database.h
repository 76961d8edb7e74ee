/* A model of PostgreSQL behind common/db/db.h: rows with locks, transactions that interleave
 * statement by statement under READ COMMITTED, and connections that break. */
#pragma once

#include "tests/simulation/platform/nodes.h"

typedef enum {
    TABLE_STEPS,      /* StepLoads */
    TABLE_WORKSPACES, /* WorkspaceLoads */
    TABLE_LAUNCHERS,
    TABLE_RECEIPTS,
    TABLE_TASKS, /* this and those after it go with their task */
    TABLE_REPOSITORIES,
    TABLE_SESSIONS,
    TABLE_PROMPTS,
    TABLE_TRANSCRIPT,
    TABLE_HISTORY,
    TABLE_FAILURES,
    TABLE_BACKLOG, /* Failures, of which only the key counts */
    TABLE_SUMMARIES,
    TABLE_COUNT
} table_t;

/* Rows never change in place, so they may be kept. */
typedef struct {
    const void **items;
    size_t count;
} rows_t;

void database_open(void);
void database_close(void);
/* Ends every session, and refuses new ones for that long. */
void database_restart(int64_t downtime_ms);
/* Whether a transaction holds the catalog's lock, so that a change to it must wait. */
bool database_shares_catalog(void);

/* What a change of its limit does. The catalog's lock must be free. */
void database_recount_workspace(void);

/* The committed rows of one task, or with NULL all. They last until the next call for the table. */
rows_t committed_rows(table_t table, const char *task_id);
/* `task_id` is empty for what is no part of a task, and `id` for a task or its summary. */
const void *committed_row(table_t table, const char *task_id, const char *id);
