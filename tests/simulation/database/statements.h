/* The product's statements as the model runs them. It does not parse SQL: each statement is known
 * by a piece of its text, which takes in its guard or lock where it has one. A statement that the
 * model does not know fails the run. */
#pragma once

#include "common/db/db.h"
#include "tests/simulation/database/tables.h"

enum {
    MAX_PARAMETERS = 16
};

typedef struct {
    int64_t integer;
    const char *text;
    const char **texts;
    size_t count;
} parameter_t;

/* A row of a result: a message, and the first columns that stand beside it. */
typedef struct {
    const void *message;
    int64_t integers[2];
    const char *texts[2];
} result_t;

struct db_query {
    arena_t *arena;
    const db_statement_t *statement;
    parameter_t parameters[MAX_PARAMETERS];
    size_t parameter_count;
    rows_t rows;
    result_t *results;
    size_t result_count;
};

struct db_batch {
    arena_t *arena;
    db_query_t **queries;
    size_t count;
    db_done_fn *done;
    void *context;
    int holders; /* the client, and the server while it runs the batch */
};

typedef progress_t statement_fn(transaction_t *transaction, db_query_t *query);

/* A list of these ends with an empty one. */
typedef struct {
    const char *text;
    statement_fn *run;
} model_t;

extern const model_t CATALOG_MODELS[];
extern const model_t LAUNCHER_MODELS[];
extern const model_t LINE_MODELS[];
extern const model_t PROJECTION_MODELS[];
extern const model_t READING_MODELS[];
extern const model_t STEP_MODELS[];
extern const model_t WRITING_MODELS[];

/* In reading.c */
/* The session and the prompt that the row holds. NULL holds none. */
const TaskAggregate *parts_on_row(const TaskRecord *row);
/* Those of the sessions or prompts that their tasks' rows do not hold. */
rows_t parts_beside_rows(const transaction_t *transaction, rows_t parts);

/* In queries.c */
progress_t query_run(transaction_t *transaction, db_query_t *query);
/* For a table that no guarantee rests on: it writes nothing, and finds nothing. */
statement_fn ignore_statement;
void query_give(db_query_t *query, result_t result);
void query_give_rows(db_query_t *query, rows_t rows);
/* `stored`, or an empty row for NULL, with those columns of `row` that the statement writes. */
void *query_assign(const db_query_t *query, const void *stored, const void *row);
/* Sorts by a comparison of two rows. Equal rows keep their order. */
rows_t rows_sorted(rows_t rows, bool (*precedes)(const void *left, const void *right));
/* The order of every line of tasks: by priority, then by age. */
bool queued_earlier(const void *left, const void *right);
