#include "tests/support/agent-wire.h"

#include <stdio.h>
#include <string.h>

static const char *skip_space(const char *cursor)
{
    return cursor + strspn(cursor, " \t\r\n");
}

static const char *skip_string(const char *cursor)
{
    for (cursor++; *cursor && *cursor != '"'; cursor++) {
        if (*cursor == '\\' && cursor[1]) {
            cursor++;
        }
    }
    return *cursor ? cursor + 1 : cursor;
}

static span_t value_at(const char *start)
{
    const char *cursor = start;
    if (*cursor == '"') {
        cursor = skip_string(cursor);
    } else if (*cursor == '{' || *cursor == '[') {
        int depth = 0;
        do {
            depth += (*cursor == '{' || *cursor == '[') - (*cursor == '}' || *cursor == ']');
            cursor = *cursor == '"' ? skip_string(cursor) : cursor + 1;
        } while (*cursor && depth > 0);
    } else {
        cursor += strcspn(cursor, ",}] \t\r\n");
    }
    return (span_t){start, (int)(cursor - start)};
}

bool is_string(span_t value, const char *text)
{
    if (!value.start || *value.start != '"') {
        return false;
    }
    const char *cursor = value.start + 1;
    for (; *text; text++, cursor++) {
        if (cursor[0] == '\\' && cursor[1] == '/') {
            cursor++;
        }
        if (*cursor != *text) {
            return false;
        }
    }
    return *cursor == '"';
}

span_t member(const char *object, const char *name)
{
    if (!object || *skip_space(object) != '{') {
        return (span_t){0};
    }
    const char *cursor = skip_space(skip_space(object) + 1);
    while (*cursor == '"') {
        span_t key = value_at(cursor);
        cursor = skip_space(cursor + key.length);
        if (*cursor != ':') {
            break;
        }
        span_t value = value_at(skip_space(cursor + 1));
        if (is_string(key, name)) {
            return value;
        }
        cursor = skip_space(value.start + value.length);
        if (*cursor != ',') {
            break;
        }
        cursor = skip_space(cursor + 1);
    }
    return (span_t){0};
}

void answer(span_t id, const char *outcome)
{
    printf("{\"jsonrpc\":\"2.0\",\"id\":%.*s,%s}\n", id.length, id.start, outcome);
    fflush(stdout);
}
