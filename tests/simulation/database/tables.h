/* The model's rows, and the transactions that lock and change them. */
#pragma once

#include "tests/simulation/database/database.h"

typedef struct transaction transaction_t;

typedef struct {
    table_t table;
    uint64_t task; /* these three are hashes */
    uint64_t key;
    uint64_t unique; /* of a second unique index, or 0 */
    const void *committed;
    const void *pending; /* as its holder sees it; NULL if that has deleted it */
    transaction_t *holder;
} row_t;

struct transaction {
    row_t **held;
    size_t held_count;
    transaction_t *waits_for;
    bool shares_catalog;
};

typedef enum {
    STATEMENT_DONE,
    STATEMENT_WAITS, /* it has changed nothing, and runs again when a lock is released */
    STATEMENT_CONFLICT,
} progress_t;

void tables_open(void);
table_t table_of(const ProtobufCMessageDescriptor *type);

/* As committed_rows, with the transaction's own changes. */
rows_t visible_rows(const transaction_t *transaction, table_t table, const char *task_id);
/* The row with the key of `like`, or NULL. */
const void *visible_row(const transaction_t *transaction, table_t table, const void *like);

/* Locks the key of `like`, whether or not a row has it. False if the transaction must wait. */
MUST_CHECK bool row_lock(transaction_t *transaction, table_t table, const void *like);
MUST_CHECK bool rows_lock(transaction_t *transaction, table_t table, rows_t rows);
/* These two need the lock. */
void row_put(transaction_t *transaction, table_t table, const void *row);
void row_delete(transaction_t *transaction, table_t table, const void *like);
/* False if the transaction must wait. */
MUST_CHECK bool rows_delete(transaction_t *transaction, table_t table, rows_t rows);
/* Waits for whoever else is inserting one of the keys, and conflicts if one is taken. */
progress_t rows_insert(transaction_t *transaction, table_t table, rows_t rows);

bool transaction_has_written(const transaction_t *transaction);
void transaction_commit(transaction_t *transaction);
void transaction_roll_back(transaction_t *transaction);
