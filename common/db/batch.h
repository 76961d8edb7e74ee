/* The insides of a batch, for this library alone. */
#pragma once

#include "common/db/db.h"
#include "common/service/queue_meter.h"

#include <libpq-fe.h>
#include <sys/queue.h>

struct db_query {
    STAILQ_ENTRY(db_query) next;
    arena_t *arena;
    const db_statement_t *statement;
    /* The parameters, as libpq takes them. */
    const char **values;
    int *sizes;
    int *formats;
    size_t count;
    bool single_row;
    uint64_t bound_columns; /* a bit for each column of the rows that is a parameter */
    bool preparing;         /* the next result is that of preparing the statement */
    PGresult *result;
};

struct db_batch {
    STAILQ_ENTRY(db_batch) next;
    arena_t *arena;
    STAILQ_HEAD(, db_query) queries;
    int64_t patience_ms;
    bool continues; /* the transaction that the batch before it left open */
    queue_ticket_t ticket;
    db_done_fn *done;
    void *context;
};

/* Forgets its results, so that it can be sent again. */
void db_batch_rewind(db_batch_t *batch);
/* Binds bytes that are in PostgreSQL's binary format and last as long as the batch. */
void db_bind_binary(db_query_t *query, const void *bytes, size_t size);
/* The statement's SQL, with its placeholders filled in. */
const char *db_query_sql(const db_query_t *query);
