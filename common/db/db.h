/* One non-blocking connection to PostgreSQL, which reconnects by itself.
 *
 * A batch is a list of statements that costs one round trip, and is one transaction unless it
 * says BEGIN. Batches run one at a time, in order. A transaction may span batches if each is
 * submitted from the callback of the one before; one that fails, or is not continued, is rolled
 * back. */
#pragma once

#include "common/base/arena.h"

#include <event2/event.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct db db_t;
typedef struct db_batch db_batch_t;
typedef struct db_query db_query_t;

/* A statement is static, and is prepared once for each connection. Its plan is generic and avoids
 * sequential scans, so write one statement for each index that a query may need.
 *
 * With `row_type`, it writes many rows at once, and its SQL may use:
 *   {rows}         the rows, as a table named `r`
 *   {count}        how many there are
 *   {columns}      their column names
 *   {assignments}  `column = r.column` for each, but `id` and `task_id`
 * The columns are the type's fields (see proto/domain.proto): all of them, those in `only`, or
 * those not in `except`. Enums are text; nested messages, lists and maps are jsonb. */
typedef struct {
    const char *sql;
    const ProtobufCMessageDescriptor *row_type;
    const char *only;   /* names, separated by spaces */
    const char *except; /* likewise */
} db_statement_t;

/* Joins a table to a batch's rows by its index's first column: "t.id" DB_IS("r.id"). With a plain
 * `=`, a plan made while the table was empty walks the whole index, however large that has since
 * grown. */
#define DB_IS(value) " = ANY (ARRAY[" value "])"
#define DB_IS_ROW_ID DB_IS("r.id")
#define DB_IS_ROW_TASK_ID DB_IS("r.task_id")

extern const db_statement_t DB_BEGIN;
extern const db_statement_t DB_BEGIN_SNAPSHOT; /* read only; all statements see one moment */
extern const db_statement_t DB_COMMIT;
/* A commit can become visible before a synchronous standby has it. A transaction that writes
 * nothing adds this, so that what it read will survive a failover once it has committed. */
extern const db_statement_t DB_AWAIT_STANDBY;

typedef enum {
    DB_OK,
    DB_CONFLICT,    /* rolled back by a race: a failed require(), a duplicate key, a deadlock */
    DB_REFUSED,     /* rolled back for a reason that would recur; it is logged */
    DB_UNAVAILABLE, /* no server, no schema yet, or a lost connection: it may have committed */
} db_outcome_t;

/* The batch and its queries last until this returns. It is never called from db_submit. */
typedef void db_done_fn(void *context, db_outcome_t outcome);

db_t *db_new(struct event_base *loop, const char *url);
/* Drops unfinished batches without calling them back. */
void db_destroy(db_t **db);
/* Whether the batch that has just finished was rolled back for lack of disk space. Its outcome is
 * DB_UNAVAILABLE. */
bool db_is_full(const db_t *db);
/* Batches submitted and not yet done. */
size_t db_backlog(const db_t *db);

db_batch_t *db_batch_new(void);
/* For the caller's use too. It lasts as long as the batch. */
arena_t *db_batch_arena(db_batch_t *batch);
/* How long the server may stay silent over this batch before the connection counts as lost. The
 * default, 30 s, outlasts the locks of a frozen replica. */
void db_batch_set_patience(db_batch_t *batch, int64_t patience_ms);
/* For a batch that will not be submitted. */
void db_batch_destroy(db_batch_t **batch);
/* Takes the batch. */
void db_submit(db_t *db, db_batch_t **batch, db_done_fn *done, void *context);

db_query_t *db_add(db_batch_t *batch, const db_statement_t *statement);
/* `rows` is an array of pointers to messages. With none, it adds nothing and returns NULL. */
db_query_t *db_add_rows(db_batch_t *batch, const db_statement_t *statement, const void *rows,
                        size_t count);

/* Whether two rows differ in any column that the statement writes. */
bool db_rows_differ(const db_statement_t *statement, const void *left, const void *right);

/* Each binds the query's next parameter, and copies the value. */
void db_bind_text(db_query_t *query, const char *text);
void db_bind_id(db_query_t *query, const char *id); /* NULL unless it is a UUID */
void db_bind_integer(db_query_t *query, int64_t value);
void db_bind_bool(db_query_t *query, bool value);
void db_bind_time(db_query_t *query, int64_t time_us);
void db_bind_bytes(db_query_t *query, const void *bytes, size_t size);
void db_bind_ids(db_query_t *query, const char *const *ids, size_t count);     /* uuid[] */
void db_bind_texts(db_query_t *query, const char *const *texts, size_t count); /* text[] */

/* A NULL query has no rows. */
size_t db_row_count(const db_query_t *query);
/* Fills each field from the column of its name, and ignores other columns. */
void *db_row(const db_query_t *query, size_t row, arena_t *arena,
             const ProtobufCMessageDescriptor *type);
/* An array of db_row_count pointers. */
void *db_rows(const db_query_t *query, arena_t *arena, const ProtobufCMessageDescriptor *type);
/* An integer, boolean or time; 0 for NULL. */
int64_t db_integer(const db_query_t *query, size_t row, int column);
/* Text or a UUID; "" for NULL. */
const char *db_text(const db_query_t *query, size_t row, int column, arena_t *arena);
