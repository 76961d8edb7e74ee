#include "common/db/migrations.h"

#include "common/base/log.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <sysexits.h>
#include <unistd.h>

enum {
    /* Building an index on a large table is long and silent. */
    PATIENCE_MS = 60 * 60 * 1000
};

/* The first key of an advisory lock says that it is Slipway's, and the second which one. */
static const db_statement_t LOCK_SCHEMA = {.sql = "SELECT pg_advisory_xact_lock(1936484720, 1)"};

static const db_statement_t CREATE_LEDGER = {
    .sql = "CREATE TABLE IF NOT EXISTS " MIGRATIONS_LEDGER " ("
           "    version integer PRIMARY KEY,"
           "    digest text NOT NULL,"
           "    additive boolean NOT NULL,"
           "    applied_by text NOT NULL,"
           "    applied_at timestamptz NOT NULL DEFAULT now())"};

enum {
    COLUMN_VERSION,
    COLUMN_DIGEST,
    COLUMN_ADDITIVE,
    COLUMN_APPLIED_BY
};

static const db_statement_t SELECT_LEDGER = {
    .sql =
        "SELECT version, digest, additive, applied_by FROM " MIGRATIONS_LEDGER " ORDER BY version"};

static const db_statement_t RECORD = {.sql = "INSERT INTO " MIGRATIONS_LEDGER
                                             " (version, digest, additive, applied_by)"
                                             " VALUES ($1::bigint, $2, $3, $4)"};

typedef struct {
    const char *digest; /* of its SQL, less comments and white space */
    bool additive;
    db_statement_t statement;
} migration_t;

/* A block makes a whole file one statement, which is all that a pipeline accepts. */
#define MIGRATION(digest, additive, statements)                                                    \
    {                                                                                              \
        digest, additive,                                                                          \
        {                                                                                          \
            .sql = "DO $migration$ BEGIN\n" statements "\nEND $migration$"                         \
        }                                                                                          \
    }

/* Versions count from 1, without a gap. */
static const migration_t MIGRATIONS[] = {
#include "common/db/migrations.inc"
};

const db_query_t *migrations_read(db_batch_t *batch)
{
    return db_add(batch, &SELECT_LEDGER);
}

const db_query_t *migrations_begin(db_batch_t *batch)
{
    db_batch_set_patience(batch, PATIENCE_MS);
    db_add(batch, &DB_BEGIN);
    db_add(batch, &LOCK_SCHEMA);
    db_add(batch, &CREATE_LEDGER);
    return migrations_read(batch);
}

/* Why this row of the ledger shuts this program out, or NULL. */
static const char *objection_to(arena_t *arena, const db_query_t *ledger, size_t row)
{
    int64_t version = db_integer(ledger, row, COLUMN_VERSION);
    const char *author = db_text(ledger, row, COLUMN_APPLIED_BY, arena);
    if (version != (int64_t)row + 1) {
        return arena_printf(arena,
                            "table " MIGRATIONS_LEDGER " has no row for migration %zu, but has a "
                            "later one. Restore a backup",
                            row + 1);
    }
    if (row >= COUNT_OF(MIGRATIONS)) {
        if (db_integer(ledger, row, COLUMN_ADDITIVE)) {
            return NULL;
        }
        return arena_printf(arena,
                            "slipway %s has upgraded it to schema %" PRId64 ", and this version "
                            "knows schema %zu. Run slipway %s or later, or restore a backup from "
                            "before that upgrade",
                            author, version, COUNT_OF(MIGRATIONS), author);
    }
    if (!text_equal(db_text(ledger, row, COLUMN_DIGEST, arena), MIGRATIONS[row].digest)) {
        return arena_printf(arena,
                            "a build of slipway %s with a different migration %" PRId64 " made its "
                            "tables. Run that build, or begin with a new database or --data-dir",
                            author, version);
    }
    return NULL;
}

void migrations_insist_usable(const db_query_t *ledger)
{
    arena_t *arena = arena_new();
    for (size_t row = 0; row < db_row_count(ledger); row++) {
        const char *objection = objection_to(arena, ledger, row);
        if (objection) {
            log_error("slipway " SLIPWAY_VERSION " cannot use this database: %s", objection);
            log_flush();
            /* At once: an orderly stop would write to tables that it does not know. */
            _exit(EX_CONFIG);
        }
    }
    arena_destroy(&arena);
}

bool migrations_are_missing(const db_query_t *ledger)
{
    return db_row_count(ledger) < COUNT_OF(MIGRATIONS);
}

void migrations_add_missing(db_batch_t *batch, const db_query_t *ledger)
{
    db_batch_set_patience(batch, PATIENCE_MS);
    for (size_t i = db_row_count(ledger); i < COUNT_OF(MIGRATIONS); i++) {
        log_info("applying migration %zu", i + 1);
        db_add(batch, &MIGRATIONS[i].statement);
        db_query_t *record = db_add(batch, &RECORD);
        db_bind_integer(record, (int64_t)i + 1);
        db_bind_text(record, MIGRATIONS[i].digest);
        db_bind_bool(record, MIGRATIONS[i].additive);
        db_bind_text(record, SLIPWAY_VERSION);
    }
}
