/* The numbered files in migrations/, which are built into the programs, and the ledger in which a
 * database records those that it has.
 *
 * A program can use a database that has all of its own migrations, and beyond those only additive
 * ones: files that begin with "-- Additive". */
#pragma once

#include "common/db/db.h"

/* Every version reads this table, so its name and its columns never change. */
#define MIGRATIONS_LEDGER "slipway_migrations"

/* Adds the query that the functions below take as `ledger`. It fails until an engine has begun. */
const db_query_t *migrations_read(db_batch_t *batch);
/* The same, in a transaction that it leaves open, and that other engines wait for. */
const db_query_t *migrations_begin(db_batch_t *batch);

/* Logs why, and exits with EX_CONFIG, if this program could never use the database. */
void migrations_insist_usable(const db_query_t *ledger);
bool migrations_are_missing(const db_query_t *ledger);
/* Adds the statements that apply the missing ones, to continue that transaction. */
void migrations_add_missing(db_batch_t *batch, const db_query_t *ledger);
