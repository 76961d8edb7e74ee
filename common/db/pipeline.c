#include "common/db/pipeline.h"

#include "common/base/log.h"
#include "common/base/text.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    BINARY_RESULTS = 1
};

typedef struct {
    const db_statement_t *statement;
    bool single_row;
    uint64_t bound_columns;
    char name[24];
    bool on_server; /* or on its way there */
} prepared_t;

struct pipeline {
    PGconn *connection;
    arena_t *arena;
    prepared_t **prepared;
    size_t prepared_count;
    db_query_t *awaited;
    db_outcome_t outcome;
    bool disk_full;
    bool unusable;
    bool outdated;
    bool met_commit;
};

/* A cancel that meets a commit's wait for its standby only warns, and the commit then succeeds. */
static void on_notice(void *context, const PGresult *notice)
{
    pipeline_t *pipeline = context;
    pipeline->unusable |=
        text_equal(PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION), "SyncRepWaitForLSN");
}

pipeline_t *pipeline_new(PGconn *connection)
{
    arena_t *arena = arena_new();
    pipeline_t *pipeline = ARENA_NEW(arena, pipeline_t);
    pipeline->arena = arena;
    pipeline->connection = connection;
    PQsetNoticeReceiver(connection, on_notice, pipeline);
    return pipeline;
}

void pipeline_destroy(pipeline_t **pipeline)
{
    if (*pipeline) {
        arena_t *arena = (*pipeline)->arena;
        arena_destroy(&arena);
        *pipeline = NULL;
    }
}

static prepared_t *prepared_for(pipeline_t *pipeline, const db_query_t *query)
{
    for (size_t i = 0; i < pipeline->prepared_count; i++) {
        prepared_t *known = pipeline->prepared[i];
        if (known->statement == query->statement && known->single_row == query->single_row &&
            known->bound_columns == query->bound_columns) {
            return known;
        }
    }
    prepared_t *prepared = ARENA_NEW(pipeline->arena, prepared_t);
    prepared->statement = query->statement;
    prepared->single_row = query->single_row;
    prepared->bound_columns = query->bound_columns;
    snprintf(prepared->name, sizeof prepared->name, "s%zu", pipeline->prepared_count);
    ARENA_PUSH(pipeline->arena, pipeline->prepared, pipeline->prepared_count, prepared);
    return prepared;
}

static bool send_query(pipeline_t *pipeline, db_query_t *query)
{
    prepared_t *prepared = prepared_for(pipeline, query);
    query->preparing = !prepared->on_server;
    prepared->on_server = true;
    if (query->preparing &&
        !PQsendPrepare(pipeline->connection, prepared->name, db_query_sql(query), 0, NULL)) {
        return false;
    }
    return PQsendQueryPrepared(pipeline->connection, prepared->name, (int)query->count,
                               query->values, query->sizes, query->formats, BINARY_RESULTS);
}

bool pipeline_send(pipeline_t *pipeline, db_batch_t *batch)
{
    pipeline->awaited = STAILQ_FIRST(&batch->queries);
    pipeline->outcome = DB_OK;
    pipeline->disk_full = false;
    pipeline->met_commit = false;
    for (db_query_t *query = pipeline->awaited; query; query = STAILQ_NEXT(query, next)) {
        if (!send_query(pipeline, query)) {
            return false;
        }
    }
    /* The Sync leaves with the batch: a server that waits for one holds its locks for ever. */
    return PQpipelineSync(pipeline->connection);
}

static db_outcome_t outcome_of(const char *state)
{
    /* Connection, resources, operator intervention, system; read-only standby; no schema yet;
     * a lock_timeout that the database or the role has been given. */
    static const char *const UNAVAILABLE[] = {"08",    "53",    "57",    "58",
                                              "25006", "25P03", "42P01", "55P03"};
    if (text_starts_with(state, "40") || text_equal(state, "23505")) {
        return DB_CONFLICT;
    }
    for (size_t i = 0; i < COUNT_OF(UNAVAILABLE); i++) {
        if (text_empty(state) || text_starts_with(state, UNAVAILABLE[i])) {
            return DB_UNAVAILABLE;
        }
    }
    return DB_REFUSED;
}

static void note_error(pipeline_t *pipeline, const PGresult *result)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    /* A migration has added a column to what a prepared statement returns; or the server has
     * become read-only, and another host may be the primary. */
    pipeline->outdated =
        text_equal(state, "0A000") &&
        text_equal(PQresultErrorField(result, PG_DIAG_SOURCE_FUNCTION), "RevalidateCachedQuery");
    pipeline->unusable |= pipeline->outdated || text_equal(state, "25006");
    pipeline->disk_full = text_equal(state, "53100");
    pipeline->outcome = outcome_of(state);
    /* The primary message only: the detail can quote a row, and so a prompt. */
    const char *message = text_or(PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), "");
    bool is_fault = pipeline->outcome == DB_REFUSED && !pipeline->outdated;
    log_level_t level = is_fault ? LOG_LEVEL_ERROR : LOG_LEVEL_DEBUG;
    log_write(text_starts_with(state, "53") ? LOG_LEVEL_WARNING : level, LOG_NO_SUBJECT,
              "the database answered %s: %s, to: %.100s", text_or(state, "nothing"), message,
              pipeline->awaited ? pipeline->awaited->statement->sql : "COMMIT");
}

static void take_result(pipeline_t *pipeline, PGresult *result)
{
    db_query_t *query = pipeline->awaited;
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_FATAL_ERROR && pipeline->outcome == DB_OK) {
        note_error(pipeline, result);
    }
    if (query && !query->preparing) {
        query->result = result;
        pipeline->met_commit |= query->statement == &DB_COMMIT;
        pipeline->awaited = STAILQ_NEXT(query, next);
        return;
    }
    if (query) {
        query->preparing = false;
        prepared_for(pipeline, query)->on_server = status == PGRES_COMMAND_OK;
    }
    PQclear(result);
}

pipeline_state_t pipeline_receive(pipeline_t *pipeline, db_outcome_t *outcome)
{
    while (PQstatus(pipeline->connection) == CONNECTION_OK && !pipeline->unusable) {
        if (PQisBusy(pipeline->connection)) {
            return PIPELINE_WAITING;
        }
        PGresult *result = PQgetResult(pipeline->connection);
        if (result && PQresultStatus(result) == PGRES_PIPELINE_SYNC) {
            PQclear(result);
            *outcome = pipeline->outcome;
            return pipeline->unusable ? PIPELINE_BROKEN : PIPELINE_FINISHED;
        }
        if (result) {
            take_result(pipeline, result);
        }
    }
    return pipeline->outdated && !pipeline->met_commit ? PIPELINE_OUTDATED : PIPELINE_BROKEN;
}

bool pipeline_found_disk_full(const pipeline_t *pipeline)
{
    return pipeline->disk_full;
}
