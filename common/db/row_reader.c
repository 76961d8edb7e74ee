/* Results, which arrive in binary, as messages and values. */
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/db/batch.h"
#include "common/db/wire.h"
#include "common/json/transcoder.h"

size_t db_row_count(const db_query_t *query)
{
    return query ? (size_t)PQntuples(query->result) : 0;
}

static ProtobufCBinaryData cell(const db_query_t *query, size_t row, int column)
{
    return (ProtobufCBinaryData){
        .len = (size_t)PQgetlength(query->result, (int)row, column),
        .data = (uint8_t *)PQgetvalue(query->result, (int)row, column),
    };
}

int64_t db_integer(const db_query_t *query, size_t row, int column)
{
    ProtobufCBinaryData bytes = cell(query, row, column);
    int64_t value = wire_get_integer((const char *)bytes.data, bytes.len);
    bool is_time = bytes.len && PQftype(query->result, column) == WIRE_TIME;
    return is_time ? value + WIRE_EPOCH_US : value;
}

const char *db_text(const db_query_t *query, size_t row, int column, arena_t *arena)
{
    ProtobufCBinaryData bytes = cell(query, row, column);
    if (bytes.len == 0) {
        return "";
    }
    if (PQftype(query->result, column) == WIRE_UUID) {
        return id_format(arena, bytes.data);
    }
    return arena_copy(arena, bytes.data, bytes.len);
}

static void read_json(arena_t *arena, ProtobufCBinaryData jsonb, void *message,
                      const ProtobufCFieldDescriptor *field)
{
    /* The first byte is the format's version. */
    json_t *value = json_loadb((const char *)jsonb.data + 1, jsonb.len - 1, JSON_DECODE_ANY, NULL);
    const Problem *problem =
        value ? transcode_read_field(arena, value, TRANSCODE_LENIENT, message, field) : NULL;
    if (problem) {
        log_warning("could not read the column \"%s\" whole: %s", field->name, problem->detail);
    }
    json_decref(value);
}

static void read_cell(const db_query_t *query, size_t row, int column, arena_t *arena,
                      void *message, const ProtobufCFieldDescriptor *field)
{
    ProtobufCBinaryData bytes = cell(query, row, column);
    void *value = proto_field(message, field);
    if (bytes.len == 0) {
        return;
    }
    if (PQftype(query->result, column) == WIRE_JSONB) {
        read_json(arena, bytes, message, field);
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        *(const char **)value = db_text(query, row, column, arena);
    } else if (field->type == PROTOBUF_C_TYPE_ENUM) {
        *(int *)value = proto_enum_value(field->descriptor, (const char *)bytes.data);
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        bytes.data = arena_copy(arena, bytes.data, bytes.len);
        *(ProtobufCBinaryData *)value = bytes;
    } else if (field->type == PROTOBUF_C_TYPE_INT64) {
        *(int64_t *)value = db_integer(query, row, column);
    } else {
        *(int32_t *)value = (int32_t)db_integer(query, row, column);
    }
}

static void **read_rows(const db_query_t *query, size_t first, size_t count, arena_t *arena,
                        const ProtobufCMessageDescriptor *type)
{
    void **messages = ARENA_ARRAY(arena, void *, count);
    for (size_t i = 0; i < count; i++) {
        messages[i] = proto_new(arena, type);
    }
    for (int column = 0; count && column < PQnfields(query->result); column++) {
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field_by_name(type, PQfname(query->result, column));
        for (size_t i = 0; field && i < count; i++) {
            read_cell(query, first + i, column, arena, messages[i], field);
        }
    }
    return messages;
}

void *db_row(const db_query_t *query, size_t row, arena_t *arena,
             const ProtobufCMessageDescriptor *type)
{
    return read_rows(query, row, 1, arena, type)[0];
}

void *db_rows(const db_query_t *query, arena_t *arena, const ProtobufCMessageDescriptor *type)
{
    return read_rows(query, 0, db_row_count(query), arena, type);
}
