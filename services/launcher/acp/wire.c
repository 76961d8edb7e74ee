#include "services/launcher/acp/wire.h"

#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "common/json/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_VALUES_PER_LINE = 500 * 1000,
    ESCAPE_SIZE = sizeof "\\u0000" - 1
};

bool wire_is_too_intricate(const char *line, size_t size)
{
    return values_exceed(line, size, MAX_VALUES_PER_LINE);
}

/* The code unit of the \uXXXX at `text`, or -1. */
static long escaped_unit(const char *text)
{
    char digits[5] = "";
    if (text[0] != '\\' || text[1] != 'u' || strnlen(text + 2, 4) < 4) {
        return -1;
    }
    memcpy(digits, text + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

/* JavaScript agents cut strings between the halves of a pair, and pass on the NULs of files. */
static void mend_escapes(char *text)
{
    while ((text = strchr(text, '\\')) && text[1]) {
        long unit = escaped_unit(text);
        if (unit >> 10 == 0xD800 >> 10 && escaped_unit(text + ESCAPE_SIZE) >> 10 == 0xDC00 >> 10) {
            text += ESCAPE_SIZE;
        } else if (unit == 0 || (unit >= 0xD800 && unit <= 0xDFFF)) {
            memcpy(text, "\\ufffd", ESCAPE_SIZE); /* NOLINT(*not-null-terminated-result) */
        }
        text += 2;
    }
}

static json_t *parse_mended(const char *line, size_t size)
{
    arena_t *arena = arena_new();
    char *text = text_repair(arena, line, size);
    mend_escapes(text);
    json_error_t error;
    json_t *message = json_loads(text, 0, &error);
    if (!message && json_error_code(&error) == json_error_numeric_overflow) {
        message = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    }
    arena_destroy(&arena);
    return message;
}

json_t *wire_parse(const char *line, size_t size)
{
    while (size && (*line == ' ' || *line == '\t' || *line == '\r')) {
        line++;
        size--;
    }
    if (size == 0 || *line != '{') {
        return NULL;
    }
    json_t *message = values_parse(line, size, 0, NULL);
    return message ? message : parse_mended(line, size);
}

static int append(const char *bytes, size_t size, void *buffer)
{
    buffer_append(buffer, bytes, size);
    return 0;
}

static void write_pattern(buffer_t *json, const char *pattern, size_t size)
{
    char *copy = buffer_extend(json, size);
    for (size_t i = 0; i < size; i++) {
        copy[i] = (char)(pattern[i] == '\'' ? '"' : pattern[i]);
    }
}

void wire_vwrite(buffer_t *json, const char *pattern, va_list values)
{
    for (const char *mark; (mark = strchr(pattern, '%')); pattern = mark + 2) {
        write_pattern(json, pattern, (size_t)(mark - pattern));
        if (mark[1] == 's') {
            transcode_write_text(json, va_arg(values, const char *));
        } else if (mark[1] == 'i') {
            transcode_write_integer(json, va_arg(values, int64_t));
        } else if (mark[1] == 'j') {
            buffer_append_text(json, va_arg(values, const char *));
        } else {
            json_dump_callback(va_arg(values, const json_t *), append, json,
                               JSON_COMPACT | JSON_ENCODE_ANY);
        }
    }
    write_pattern(json, pattern, strlen(pattern));
}

void wire_write(buffer_t *json, const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    wire_vwrite(json, pattern, values);
    va_end(values);
}

const char *wire_text(const json_t *object, const char *key)
{
    return text_or(json_string_value(json_object_get(object, key)), "");
}

int64_t wire_integer(const json_t *object, const char *key)
{
    double value = json_number_value(json_object_get(object, key));
    return fabs(value) < 0x1p62 ? (int64_t)value : 0;
}

bool wire_has(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return member && !json_is_null(member) && !json_is_false(member);
}

json_t *wire_find(const json_t *array, const char *key, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (text_equal(wire_text(json_array_get(array, i), key), text)) {
            return json_array_get(array, i);
        }
    }
    return NULL;
}

const char *wire_show(arena_t *arena, const json_t *value)
{
    if (json_is_string(value)) {
        return json_string_value(value);
    }
    if (!value || json_is_null(value)) {
        return "";
    }
    buffer_t text = {0};
    json_dump_callback(value, append, &text, JSON_COMPACT | JSON_ENCODE_ANY);
    return buffer_finish(&text, arena);
}
