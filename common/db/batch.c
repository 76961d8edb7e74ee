#include "common/db/batch.h"

#include "common/base/id.h"
#include "common/base/text.h"
#include "common/db/wire.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

enum {
    FORMAT_TEXT = 0,
    FORMAT_BINARY = 1,
    DEFAULT_PATIENCE_MS = 30000
};

const db_statement_t DB_BEGIN = {.sql = "BEGIN"};
const db_statement_t DB_BEGIN_SNAPSHOT = {.sql = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"};
const db_statement_t DB_COMMIT = {.sql = "COMMIT"};

db_batch_t *db_batch_new(void)
{
    arena_t *arena = arena_new();
    db_batch_t *batch = ARENA_NEW(arena, db_batch_t);
    batch->arena = arena;
    batch->patience_ms = DEFAULT_PATIENCE_MS;
    STAILQ_INIT(&batch->queries);
    return batch;
}

void db_batch_rewind(db_batch_t *batch)
{
    for (db_query_t *query = STAILQ_FIRST(&batch->queries); query;
         query = STAILQ_NEXT(query, next)) {
        PQclear(query->result);
        query->result = NULL;
    }
}

void db_batch_destroy(db_batch_t **batch)
{
    if (!*batch) {
        return;
    }
    queue_leave(&(*batch)->ticket);
    arena_t *arena = (*batch)->arena;
    db_batch_rewind(*batch);
    arena_destroy(&arena);
    *batch = NULL;
}

arena_t *db_batch_arena(db_batch_t *batch)
{
    return batch->arena;
}

void db_batch_set_patience(db_batch_t *batch, int64_t patience_ms)
{
    batch->patience_ms = patience_ms;
}

db_query_t *db_add(db_batch_t *batch, const db_statement_t *statement)
{
    db_query_t *query = ARENA_NEW(batch->arena, db_query_t);
    query->arena = batch->arena;
    query->statement = statement;
    STAILQ_INSERT_TAIL(&batch->queries, query, next);
    return query;
}

static void add_parameter(db_query_t *query, const char *value, size_t size, int format)
{
    size_t index = query->count++;
    query->values = arena_grow(query->arena, (void *)query->values, index, sizeof(char *));
    query->sizes = arena_grow(query->arena, query->sizes, index, sizeof(int));
    query->formats = arena_grow(query->arena, query->formats, index, sizeof(int));
    query->values[index] = value;
    query->sizes[index] = (int)size;
    query->formats[index] = format;
}

void db_bind_binary(db_query_t *query, const void *bytes, size_t size)
{
    add_parameter(query, bytes, size, FORMAT_BINARY);
}

void db_bind_text(db_query_t *query, const char *text)
{
    add_parameter(query, text_repair(query->arena, text, strlen(text)), 0, FORMAT_TEXT);
}

void db_bind_id(db_query_t *query, const char *id)
{
    add_parameter(query, id_valid(id) ? arena_text(query->arena, id) : NULL, 0, FORMAT_TEXT);
}

void db_bind_integer(db_query_t *query, int64_t value)
{
    add_parameter(query, arena_printf(query->arena, "%" PRId64, value), 0, FORMAT_TEXT);
}

void db_bind_bool(db_query_t *query, bool value)
{
    add_parameter(query, value ? "true" : "false", 0, FORMAT_TEXT);
}

void db_bind_bytes(db_query_t *query, const void *bytes, size_t size)
{
    db_bind_binary(query, arena_copy(query->arena, bytes, size), size);
}

void db_bind_time(db_query_t *query, int64_t time_us)
{
    uint64_t word = htobe64((uint64_t)(time_us - WIRE_EPOCH_US));
    db_bind_bytes(query, &word, sizeof word);
}

static void bind_array(db_query_t *query, wire_type_t type, const char *const *items, size_t count)
{
    buffer_t wire = {0};
    wire_put_array(&wire, type, count);
    for (size_t i = 0; i < count; i++) {
        if (type == WIRE_UUID) {
            wire_put_id(&wire, items[i]);
        } else {
            wire_put_text(&wire, query->arena, items[i]);
        }
    }
    db_bind_bytes(query, wire.bytes, wire.size);
    buffer_free(&wire);
}

void db_bind_ids(db_query_t *query, const char *const *ids, size_t count)
{
    bind_array(query, WIRE_UUID, ids, count);
}

void db_bind_texts(db_query_t *query, const char *const *texts, size_t count)
{
    bind_array(query, WIRE_TEXT, texts, count);
}
