#include "services/gateway/rest/json_body.h"

#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/json/values.h"

#include <string.h>

enum {
    MAX_VALUES = 50000,
    MAX_PATH_DEPTH = 8,
    MAX_PATH_BYTES = 200
};

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

/* An object or array that is open. */
typedef struct {
    bool is_array;
    size_t index;
    const char *key; /* NULL between an object's members */
    int key_size;
} level_t;

static const char *join_path(arena_t *arena, const level_t *levels, size_t depth)
{
    buffer_t path = {0};
    for (size_t i = 0; i < depth && i < MAX_PATH_DEPTH; i++) {
        if (levels[i].is_array) {
            buffer_printf(&path, "[%zu]", levels[i].index);
        } else if (levels[i].key) {
            buffer_printf(&path, "%s%.*s", i ? "." : "", levels[i].key_size, levels[i].key);
        }
    }
    return text_printable(arena, text_cut(arena, buffer_finish(&path, arena), MAX_PATH_BYTES),
                          false);
}

/* The path of the field in which the text stops. jansson only gives the position of a mistake. */
static const char *field_at_end(arena_t *arena, const char *text, size_t size)
{
    level_t levels[MAX_PATH_DEPTH + 1] = {0}; /* the last stands for all that are deeper */
    size_t depth = 0;
    for (size_t at = 0; at < size; at++) {
        level_t *open = &levels[depth && depth <= MAX_PATH_DEPTH ? depth - 1 : MAX_PATH_DEPTH];
        if (text[at] == '{' || text[at] == '[') {
            levels[depth < MAX_PATH_DEPTH ? depth : MAX_PATH_DEPTH] =
                (level_t){.is_array = text[at] == '['};
            depth++;
        } else if (depth && (text[at] == '}' || text[at] == ']')) {
            depth--;
        } else if (text[at] == ',') {
            open->index++;
            open->key = NULL;
        } else if (text[at] == '"') {
            size_t start = ++at;
            while (at < size && text[at] != '"') {
                at += text[at] == '\\' ? 2 : 1;
            }
            if (!open->key && at < size) {
                open->key = text + start;
                open->key_size = (int)(at - start);
            }
        }
    }
    return join_path(arena, levels, depth);
}

static Problem *explain(arena_t *arena, const char *text, size_t size, const json_error_t *error)
{
    size_t position = (size_t)error->position < size ? (size_t)error->position : size;
    const char *field = field_at_end(arena, text, position);
    Problem *problem = NULL;
    if (json_error_code(error) == json_error_duplicate_key) {
        problem = problem_new(arena, 400, "duplicate_field", "\"%s\" is given twice", field);
    } else if (json_error_code(error) == json_error_invalid_utf8) {
        problem = problem_new(arena, 400, "invalid_utf8", "the body is not UTF-8, from byte %zu on",
                              position + 1);
    } else {
        problem = problem_new(arena, 400, "malformed_json",
                              "the body is not JSON: %s, at line %d, column %d", error->text,
                              error->line, error->column);
    }
    problem->field = field;
    problem->line_number = error->line > 0 ? error->line : 0;
    return problem;
}

Problem *json_body_parse(arena_t *arena, const buffer_t *body, json_t **object)
{
    const char *text = buffer_text(body);
    size_t skipped = text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    size_t size = body->size - skipped;
    text += skipped;
    if (text_blank(text) && strlen(text) == size) {
        *object = json_object();
        return NULL;
    }
    if (values_exceed(text, size, MAX_VALUES)) {
        return problem_new(arena, 413, "body_too_large", "the body has more than %d JSON values",
                           MAX_VALUES);
    }
    /* NUL is let through so that the transcoder, which refuses it, can name the field. */
    json_error_t error;
    *object =
        values_parse(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    return *object ? NULL : explain(arena, text, size, &error);
}
