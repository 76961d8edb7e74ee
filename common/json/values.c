#include "common/json/values.h"

#include <string.h>

bool values_exceed(const char *json, size_t size, size_t most)
{
    if (size <= most) {
        return false;
    }
    size_t values = 0;
    bool in_string = false;
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '"') {
            in_string = !in_string;
        } else if (in_string) {
            i += json[i] == '\\';
        } else {
            values += json[i] == ',' || json[i] == '[' || json[i] == '{';
        }
    }
    return values > most;
}

static json_error_t error_at(const char *json, const char *nul)
{
    json_error_t error = {.line = 1, .column = 1, .text = "unexpected NUL byte"};
    for (; json < nul; json++) {
        error.position++;
        error.line += *json == '\n';
        error.column = *json == '\n' ? 1 : error.column + 1;
    }
    return error;
}

json_t *values_parse(const char *json, size_t size, size_t flags, json_error_t *error)
{
    json_t *value = json_loadb(json, size, flags, error);
    const char *nul = value ? memchr(json, '\0', size) : NULL;
    if (!nul) {
        return value;
    }
    json_decref(value);
    if (error) {
        *error = error_at(json, nul);
    }
    return NULL;
}
