#include "common/db/migrations.h"

enum {
    /* Building an index on a large table is long and silent. */
    PATIENCE_MS = 60 * 60 * 1000
};

/* The first key of an advisory lock says that it is Slipway's, and the second which one. */
static const db_statement_t LOCK_SCHEMA = {.sql = "SELECT pg_advisory_xact_lock(1936484720, 1)"};

static const db_statement_t CREATE_LEDGER = {
    .sql = "CREATE TABLE IF NOT EXISTS schema_migrations ("
           "    version integer PRIMARY KEY,"
           "    applied_at timestamptz NOT NULL DEFAULT now())"};

/* A block makes a whole file one statement, which is all that a pipeline accepts. */
#define MIGRATION(version, statements)                                                             \
    {                                                                                              \
        .sql = "DO $migration$ BEGIN "                                                             \
               "INSERT INTO schema_migrations VALUES (" #version ") ON CONFLICT DO NOTHING; "      \
               "IF FOUND THEN\n" statements "\nEND IF; END $migration$"                            \
    }

static const db_statement_t MIGRATIONS[] = {
#include "common/db/migrations.inc"
};

void migrations_add(db_batch_t *batch)
{
    db_batch_set_patience(batch, PATIENCE_MS);
    db_add(batch, &LOCK_SCHEMA);
    db_add(batch, &CREATE_LEDGER);
    for (size_t i = 0; i < COUNT_OF(MIGRATIONS); i++) {
        db_add(batch, &MIGRATIONS[i]);
    }
}
