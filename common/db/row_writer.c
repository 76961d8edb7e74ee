/* Messages as rows to write: one array parameter for each column, joined again by unnest(). A lone
 * row goes as plain parameters, since setting up its arrays would cost more than writing it. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/batch.h"
#include "common/db/wire.h"
#include "common/json/transcoder.h"

#include <assert.h>
#include <string.h>

enum {
    FIRST_DERIVED_FIELD = 100,
    MAX_COLUMNS = 64,
    MAX_STATEMENTS = 128,
    JSONB_VERSION = 1
};

typedef struct {
    const ProtobufCFieldDescriptor *field;
    wire_type_t type;
} column_t;

typedef struct {
    const db_statement_t *statement;
    size_t count;
    column_t columns[MAX_COLUMNS];
    /* A bit for each column in which this process has ever written a value. PostgreSQL pays for
     * each parameter, in every statement and every row, so the others are sent as constants. */
    uint64_t in_use;
} layout_t;

static bool names_include(const char *names, const char *name)
{
    size_t size = strlen(name);
    for (const char *found = names; (found = strstr(found, name)); found += size) {
        if ((found == names || found[-1] == ' ') && (found[size] == ' ' || !found[size])) {
            return true;
        }
    }
    return false;
}

static bool holds_uuid(const char *name)
{
    return text_equal(name, "id") ||
           (text_ends_with(name, "_id") && !text_equal(name, "external_id"));
}

static wire_type_t column_type(const ProtobufCFieldDescriptor *field)
{
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        return WIRE_JSONB;
    }
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        return holds_uuid(field->name) ? WIRE_UUID : WIRE_TEXT;
    case PROTOBUF_C_TYPE_ENUM:
        return WIRE_TEXT;
    case PROTOBUF_C_TYPE_BOOL:
        return WIRE_BOOL;
    case PROTOBUF_C_TYPE_INT32:
        return WIRE_INTEGER;
    case PROTOBUF_C_TYPE_INT64:
        return proto_field_is_time(field) ? WIRE_TIME : WIRE_BIGINT;
    case PROTOBUF_C_TYPE_BYTES:
        return WIRE_BYTEA;
    default:
        return WIRE_JSONB;
    }
}

static const char *type_name(wire_type_t type)
{
    switch (type) {
    case WIRE_BOOL:
        return "boolean";
    case WIRE_BYTEA:
        return "bytea";
    case WIRE_BIGINT:
        return "bigint";
    case WIRE_INTEGER:
        return "integer";
    case WIRE_TIME:
        return "timestamptz";
    case WIRE_UUID:
        return "uuid";
    case WIRE_JSONB:
        return "jsonb";
    default:
        return "text";
    }
}

/* Worked out once for each statement, since every batch needs it. */
static layout_t *layout_of(const db_statement_t *statement)
{
    static layout_t known[MAX_STATEMENTS];
    layout_t *layout = known;
    while (layout->statement && layout->statement != statement) {
        layout++;
        assert(layout < known + MAX_STATEMENTS);
    }
    for (size_t i = 0; !layout->statement && i < statement->row_type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &statement->row_type->fields[i];
        bool wanted = statement->only ? names_include(statement->only, field->name)
                                      : !names_include(text_or(statement->except, ""), field->name);
        if (wanted && field->id < FIRST_DERIVED_FIELD) {
            assert(layout->count < MAX_COLUMNS);
            layout->columns[layout->count++] = (column_t){field, column_type(field)};
        }
    }
    layout->statement = statement;
    return layout;
}

static const char *replace(arena_t *arena, const char *sql, const char *mark, const char *filling)
{
    buffer_t filled = {0};
    for (const char *found; (found = strstr(sql, mark)); sql = found + strlen(mark)) {
        buffer_append(&filled, sql, (size_t)(found - sql));
        buffer_append_text(&filled, filling);
    }
    buffer_append_text(&filled, sql);
    return buffer_finish(&filled, arena);
}

static const char *empty_constant(wire_type_t type)
{
    switch (type) {
    case WIRE_BOOL:
        return "false";
    case WIRE_BIGINT:
    case WIRE_INTEGER:
        return "0";
    case WIRE_TEXT:
    case WIRE_BYTEA:
        return "''";
    default:
        return "NULL";
    }
}

const char *db_query_sql(const db_query_t *query)
{
    const db_statement_t *statement = query->statement;
    arena_t *arena = query->arena;
    if (!statement->row_type) {
        return statement->sql;
    }
    const layout_t *layout = layout_of(statement);
    buffer_t arrays = {0};
    buffer_t names = {0};
    buffer_t assignments = {0};
    size_t parameter = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const char *name = layout->columns[i].field->name;
        const char *comma = i ? ", " : "";
        wire_type_t type = layout->columns[i].type;
        if (!(query->bound_columns >> i & 1)) {
            buffer_printf(&arrays, "%s%s::%s", comma, empty_constant(type), type_name(type));
        } else {
            /* In a select list, arrays unnest in step without each being stored first. */
            buffer_printf(&arrays, query->single_row ? "%s$%zu::%s" : "%sunnest($%zu::%s[])", comma,
                          ++parameter, type_name(type));
        }
        buffer_printf(&arrays, " AS \"%s\"", name);
        buffer_printf(&names, "%s\"%s\"", comma, name);
        if (!text_equal(name, "id") && !text_equal(name, "task_id")) {
            buffer_printf(&assignments, "%s\"%s\" = r.\"%s\"", assignments.size ? ", " : "", name,
                          name);
        }
    }
    const char *rows = arena_printf(arena, "(SELECT %s) AS r", buffer_finish(&arrays, arena));
    const char *sql = replace(arena, statement->sql, "{rows}", rows);
    sql = replace(arena, sql, "{count}", query->single_row ? "1" : "cardinality($1)");
    sql = replace(arena, sql, "{columns}", buffer_finish(&names, arena));
    return replace(arena, sql, "{assignments}", buffer_finish(&assignments, arena));
}

static void put_json(buffer_t *wire, const void *row, const ProtobufCFieldDescriptor *field)
{
    bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
    if (repeated ? *proto_field_count(row, field) == 0 : !*(void **)proto_field(row, field)) {
        wire_put_null(wire);
        return;
    }
    buffer_t json = {0};
    *buffer_extend(&json, 1) = JSONB_VERSION;
    transcode_write_field(&json, row, field);
    wire_put_bytes(wire, json.bytes, json.size);
    buffer_free(&json);
}

static void put_value(buffer_t *wire, arena_t *arena, const void *row, column_t column)
{
    const void *value = proto_field(row, column.field);
    switch (column.type) {
    case WIRE_BOOL:
        wire_put_integer(wire, *(const protobuf_c_boolean *)value != 0, 1);
        break;
    case WIRE_INTEGER:
        wire_put_integer(wire, *(const int32_t *)value, sizeof(int32_t));
        break;
    case WIRE_BIGINT:
        wire_put_integer(wire, *(const int64_t *)value, sizeof(int64_t));
        break;
    case WIRE_TIME:
        if (*(const int64_t *)value) {
            wire_put_integer(wire, *(const int64_t *)value - WIRE_EPOCH_US, sizeof(int64_t));
        } else {
            wire_put_null(wire);
        }
        break;
    case WIRE_UUID:
        wire_put_id(wire, *(const char *const *)value);
        break;
    case WIRE_TEXT:
        wire_put_text(wire, arena,
                      column.field->type == PROTOBUF_C_TYPE_ENUM
                          ? proto_enum_name(arena, column.field->descriptor, *(const int *)value)
                          : *(const char *const *)value);
        break;
    case WIRE_BYTEA:
        wire_put_bytes(wire, ((const ProtobufCBinaryData *)value)->data,
                       ((const ProtobufCBinaryData *)value)->len);
        break;
    case WIRE_JSONB:
        put_json(wire, row, column.field);
        break;
    }
}

/* An array's item is its size and then the bytes that a parameter would have. */
static void bind_item(db_query_t *query, const buffer_t *item)
{
    if (wire_get_integer(item->bytes, sizeof(int32_t)) < 0) {
        db_bind_binary(query, NULL, 0);
    } else {
        db_bind_bytes(query, item->bytes + sizeof(int32_t), item->size - sizeof(int32_t));
    }
}

static bool has_value(const void *const *rows, size_t count, const ProtobufCFieldDescriptor *field)
{
    for (size_t row = 0; row < count; row++) {
        if (proto_field_is_set(rows[row], field)) {
            return true;
        }
    }
    return false;
}

db_query_t *db_add_rows(db_batch_t *batch, const db_statement_t *statement, const void *rows,
                        size_t count)
{
    if (count == 0) {
        return NULL;
    }
    layout_t *layout = layout_of(statement);
    db_query_t *query = db_add(batch, statement);
    query->single_row = count == 1;
    buffer_t wire = {0};
    for (size_t i = 0; i < layout->count; i++) {
        const column_t *column = &layout->columns[i];
        /* The first always goes, since it says how many rows there are. */
        if (i > 0 && !(layout->in_use >> i & 1) && !has_value(rows, count, column->field)) {
            continue;
        }
        layout->in_use |= UINT64_C(1) << i;
        buffer_truncate(&wire, 0);
        if (!query->single_row) {
            wire_put_array(&wire, column->type, count);
        }
        for (size_t row = 0; row < count; row++) {
            put_value(&wire, batch->arena, ((const void *const *)rows)[row], *column);
        }
        if (query->single_row) {
            bind_item(query, &wire);
        } else {
            db_bind_bytes(query, wire.bytes, wire.size);
        }
    }
    query->bound_columns = layout->in_use;
    buffer_free(&wire);
    return query;
}

bool db_rows_differ(const db_statement_t *statement, const void *left, const void *right)
{
    const layout_t *layout = layout_of(statement);
    for (size_t i = 0; i < layout->count; i++) {
        if (!proto_fields_equal(layout->columns[i].field, left, right)) {
            return true;
        }
    }
    return false;
}
