/* Writes JSON straight into a buffer: every reply passes through here, so it builds no tree. */
#include "common/json/transcoder.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/fields.h"

#include <ctype.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static void write_byte(buffer_t *json, char byte)
{
    *buffer_extend(json, 1) = byte;
}

static void write_escape(buffer_t *json, unsigned char byte)
{
    static const char SPECIAL[] = "\"\\\n\r\t";
    static const char LETTERS[] = "\"\\nrt";
    const char *special = strchr(SPECIAL, byte);
    if (special) {
        write_byte(json, '\\');
        write_byte(json, LETTERS[special - SPECIAL]);
    } else {
        buffer_printf(json, "\\u%04x", byte);
    }
}

static void write_valid_text(buffer_t *json, const char *text, size_t size)
{
    size_t written = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte == '"' || byte == '\\' || byte == 0x7F) {
            buffer_append(json, text + written, i - written);
            write_escape(json, byte);
            written = i + 1;
        }
    }
    buffer_append(json, text + written, size - written);
}

void transcode_write_text(buffer_t *json, const char *text)
{
    size_t size = text ? strlen(text) : 0;
    write_byte(json, '"');
    for (size_t at = 0; at < size; at++) {
        size_t valid = text_valid_prefix(text + at, size - at);
        write_valid_text(json, text + at, valid);
        at += valid;
        if (at < size) {
            buffer_append_text(json, "\xEF\xBF\xBD");
        }
    }
    write_byte(json, '"');
}

void transcode_write_integer(buffer_t *json, int64_t value)
{
    char digits[24];
    char *end = digits + sizeof digits;
    char *first = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0) {
        *--first = '-';
    }
    buffer_append(json, first, (size_t)(end - first));
}

static void write_double(buffer_t *json, double value)
{
    /* JSON has no infinity, and readers take "-0" for the integer. */
    value = isfinite(value) && value != 0 ? value : 0;
    size_t start = json->size;
    buffer_printf(json, "%.15g", value);
    if (strtod(json->bytes + start, NULL) != value) {
        buffer_truncate(json, start);
        buffer_printf(json, "%.17g", value);
    }
}

static void write_time(buffer_t *json, int64_t time_us)
{
    arena_t *arena = arena_new();
    transcode_write_text(json, clock_format(arena, time_us));
    arena_destroy(&arena);
}

static void write_bytes(buffer_t *json, const ProtobufCBinaryData *bytes)
{
    size_t capacity = sodium_base64_encoded_len(bytes->len, sodium_base64_VARIANT_ORIGINAL);
    write_byte(json, '"');
    char *text = buffer_extend(json, capacity);
    sodium_bin2base64(text, capacity, bytes->data, bytes->len, sodium_base64_VARIANT_ORIGINAL);
    text[capacity - 1] = '"'; /* over the encoder's NUL */
}

static void write_enum(buffer_t *json, const ProtobufCEnumDescriptor *type, int value)
{
    const ProtobufCEnumValue *known = protobuf_c_enum_descriptor_get_value(type, value);
    size_t start = json->size;
    transcode_write_text(json, known && value ? known->name : "");
    for (size_t i = start; i < json->size; i++) {
        json->bytes[i] = (char)tolower((unsigned char)json->bytes[i]);
    }
}

/* NOLINTBEGIN(misc-no-recursion): no message contains itself, so the schema bounds the depth. */
static void write_value(buffer_t *json, const ProtobufCFieldDescriptor *field, const void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        transcode_write_text(json, *(const char *const *)value);
        break;
    case PROTOBUF_C_TYPE_MESSAGE:
        transcode_write(json, *(void *const *)value);
        break;
    case PROTOBUF_C_TYPE_BYTES:
        write_bytes(json, value);
        break;
    case PROTOBUF_C_TYPE_ENUM:
        write_enum(json, field->descriptor, *(const int *)value);
        break;
    case PROTOBUF_C_TYPE_BOOL:
        buffer_append_text(json, *(const protobuf_c_boolean *)value ? "true" : "false");
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        write_double(json, *(const double *)value);
        break;
    case PROTOBUF_C_TYPE_INT64:
        if (proto_field_is_time(field)) {
            write_time(json, *(const int64_t *)value);
        } else {
            transcode_write_integer(json, *(const int64_t *)value);
        }
        break;
    default:
        transcode_write_integer(json, *(const int32_t *)value);
    }
}

static void write_map_entry(buffer_t *json, const ProtobufCMessage *entry)
{
    transcode_write_field(json, entry, &entry->descriptor->fields[MAP_KEY_FIELD]);
    write_byte(json, ':');
    transcode_write_field(json, entry, &entry->descriptor->fields[MAP_VALUE_FIELD]);
}

void transcode_write_field(buffer_t *json, const void *message,
                           const ProtobufCFieldDescriptor *field)
{
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        write_value(json, field, proto_field(message, field));
        return;
    }
    bool map = field_is_map(field);
    const char *items = *(const char **)proto_field(message, field);
    write_byte(json, map ? '{' : '[');
    for (size_t i = 0; i < *proto_field_count(message, field); i++) {
        const void *item = items + i * proto_item_size(field);
        if (i) {
            write_byte(json, ',');
        }
        if (map) {
            write_map_entry(json, *(void *const *)item);
        } else {
            write_value(json, field, item);
        }
    }
    write_byte(json, map ? '}' : ']');
}

void transcode_write(buffer_t *json, const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    bool first = true;
    write_byte(json, '{');
    for (size_t i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if (field_present(message, field)) {
            buffer_append_text(json, first ? "\"" : ",\"");
            buffer_append_text(json, field->name);
            buffer_append_text(json, "\":");
            transcode_write_field(json, message, field);
            first = false;
        }
    }
    write_byte(json, '}');
}
/* NOLINTEND(misc-no-recursion) */
