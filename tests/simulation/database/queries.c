/* Building batches and reading their results, as common/db/db.h declares it. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/simulation/database/statements.h"

#include <assert.h>
#include <string.h>

enum {
    FIRST_DERIVED_FIELD = 100,
    MAX_COLUMNS = 100,
    MAX_STATEMENTS = 256
};

typedef struct {
    const db_statement_t *statement;
    statement_fn *run;
    const ProtobufCFieldDescriptor *columns[MAX_COLUMNS];
    size_t column_count;
} plan_t;

static statement_fn *find_model(const char *sql)
{
    static const model_t *const LISTS[] = {LINE_MODELS,    PROJECTION_MODELS, WRITING_MODELS,
                                           READING_MODELS, STEP_MODELS,       LAUNCHER_MODELS,
                                           CATALOG_MODELS};
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        for (const model_t *model = LISTS[i]; model->text; model++) {
            if (strstr(sql, model->text)) {
                return model->run;
            }
        }
    }
    return NULL;
}

static bool names_include(const char *names, const char *name)
{
    return strstr(arena_printf(simulation.arena, " %s ", text_or(names, "")),
                  arena_printf(simulation.arena, " %s ", name));
}

static const plan_t *plan_of(const db_statement_t *statement)
{
    static plan_t plans[MAX_STATEMENTS];
    plan_t *plan = plans;
    for (; plan->statement; plan++) {
        if (plan->statement == statement) {
            return plan;
        }
    }
    assert(plan < plans + MAX_STATEMENTS - 1);
    plan->statement = statement;
    plan->run = find_model(statement->sql);
    for (size_t i = 0; statement->row_type && i < statement->row_type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &statement->row_type->fields[i];
        bool wanted = statement->only ? names_include(statement->only, field->name)
                                      : !names_include(statement->except, field->name);
        if (wanted && field->id < FIRST_DERIVED_FIELD) {
            plan->columns[plan->column_count++] = field;
        }
    }
    return plan;
}

progress_t query_run(transaction_t *transaction, db_query_t *query)
{
    statement_fn *run = plan_of(query->statement)->run;
    expect(run, "tests/simulation/database has no model of: %s", query->statement->sql);
    query->result_count = 0;
    return run ? run(transaction, query) : STATEMENT_CONFLICT;
}

void *query_assign(const db_query_t *query, const void *stored, const void *row)
{
    const plan_t *plan = plan_of(query->statement);
    void *result = stored ? proto_copy_shallow(simulation.arena, stored)
                          : proto_new(simulation.arena, query->statement->row_type);
    for (size_t i = 0; i < plan->column_count; i++) {
        const ProtobufCFieldDescriptor *field = plan->columns[i];
        bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
        memcpy(proto_field(result, field), proto_field(row, field),
               repeated ? sizeof(void *) : proto_item_size(field));
        if (repeated) {
            *proto_field_count(result, field) = *proto_field_count(row, field);
        }
    }
    return result;
}

progress_t ignore_statement(UNUSED transaction_t *transaction, UNUSED db_query_t *query)
{
    return STATEMENT_DONE;
}

void query_give(db_query_t *query, result_t result)
{
    ARENA_PUSH(query->arena, query->results, query->result_count, result);
}

void query_give_rows(db_query_t *query, rows_t rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        query_give(query, (result_t){.message = rows.items[i]});
    }
}

rows_t rows_sorted(rows_t rows, bool (*precedes)(const void *left, const void *right))
{
    for (size_t i = 1; i < rows.count; i++) {
        const void *row = rows.items[i];
        size_t at = i;
        for (; at && precedes(row, rows.items[at - 1]); at--) {
            rows.items[at] = rows.items[at - 1];
        }
        rows.items[at] = row;
    }
    return rows;
}

bool queued_earlier(const void *left, const void *right)
{
    const TaskRecord *one = left;
    const TaskRecord *other = right;
    return one->priority != other->priority ? one->priority > other->priority
                                            : one->queued_at < other->queued_at;
}

db_batch_t *db_batch_new(void)
{
    arena_t *arena = arena_new();
    db_batch_t *batch = ARENA_NEW(arena, db_batch_t);
    batch->arena = arena;
    batch->holders = 1;
    return batch;
}

void db_batch_destroy(db_batch_t **batch)
{
    if (*batch && --(*batch)->holders == 0) {
        arena_t *arena = (*batch)->arena;
        arena_destroy(&arena);
    }
    *batch = NULL;
}

arena_t *db_batch_arena(db_batch_t *batch)
{
    return batch->arena;
}

void db_batch_set_patience(UNUSED db_batch_t *batch, UNUSED int64_t patience_ms)
{
}

db_query_t *db_add(db_batch_t *batch, const db_statement_t *statement)
{
    db_query_t *query = ARENA_NEW(batch->arena, db_query_t);
    query->arena = batch->arena;
    query->statement = statement;
    ARENA_PUSH(batch->arena, batch->queries, batch->count, query);
    return query;
}

db_query_t *db_add_rows(db_batch_t *batch, const db_statement_t *statement, const void *rows,
                        size_t count)
{
    db_query_t *query = count ? db_add(batch, statement) : NULL;
    for (size_t i = 0; i < count; i++) {
        const void *row = query_assign(query, NULL, ((const void *const *)rows)[i]);
        ARENA_PUSH(batch->arena, query->rows.items, query->rows.count,
                   proto_copy(simulation.arena, row));
    }
    return query;
}

static parameter_t *bind_next(db_query_t *query)
{
    assert(query->parameter_count < MAX_PARAMETERS);
    return &query->parameters[query->parameter_count++];
}

void db_bind_text(db_query_t *query, const char *text)
{
    bind_next(query)->text = arena_text(simulation.arena, text);
}

void db_bind_id(db_query_t *query, const char *id)
{
    db_bind_text(query, id);
}

void db_bind_integer(db_query_t *query, int64_t value)
{
    bind_next(query)->integer = value;
}

void db_bind_bool(db_query_t *query, bool value)
{
    db_bind_integer(query, value);
}

void db_bind_time(db_query_t *query, int64_t time_us)
{
    db_bind_integer(query, time_us);
}

void db_bind_bytes(db_query_t *query, const void *bytes, size_t size)
{
    *bind_next(query) = (parameter_t){.text = arena_copy(query->arena, bytes, size), .count = size};
}

void db_bind_texts(db_query_t *query, const char *const *texts, size_t count)
{
    parameter_t *parameter = bind_next(query);
    for (size_t i = 0; i < count; i++) {
        ARENA_PUSH(query->arena, parameter->texts, parameter->count,
                   arena_text(query->arena, texts[i]));
    }
}

void db_bind_ids(db_query_t *query, const char *const *ids, size_t count)
{
    db_bind_texts(query, ids, count);
}

size_t db_row_count(const db_query_t *query)
{
    return query ? query->result_count : 0;
}

void *db_row(const db_query_t *query, size_t row, arena_t *arena,
             const ProtobufCMessageDescriptor *type)
{
    const ProtobufCMessage *message = query->results[row].message;
    assert(!message || message->descriptor == type);
    return message ? proto_copy(arena, message) : proto_new(arena, type);
}

void *db_rows(const db_query_t *query, arena_t *arena, const ProtobufCMessageDescriptor *type)
{
    void **rows = ARENA_ARRAY(arena, void *, db_row_count(query));
    for (size_t row = 0; row < db_row_count(query); row++) {
        rows[row] = db_row(query, row, arena, type);
    }
    return rows;
}

int64_t db_integer(const db_query_t *query, size_t row, int column)
{
    return query->results[row].integers[column];
}

const char *db_text(const db_query_t *query, size_t row, int column, arena_t *arena)
{
    return arena_text(arena, query->results[row].texts[column]);
}
