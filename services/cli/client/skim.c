#include "services/cli/client/skim.h"

#include "common/base/buffer.h"

#include <stdbool.h>
#include <string.h>

#define WHITE_SPACE " \t\r\n"

static const char *past_string(const char *quote)
{
    const char *at = quote + 1;
    for (at += strcspn(at, "\"\\"); *at == '\\'; at += strcspn(at, "\"\\")) {
        at += at[1] ? 2 : 1;
    }
    return at + (*at == '"');
}

/* Returns the comma or the bracket that follows it. */
static const char *past_value(const char *at)
{
    for (int depth = 0; *(at += strcspn(at, "\"{}[],"));) {
        if (*at == '"') {
            at = past_string(at);
        } else if (*at == '{' || *at == '[') {
            depth++;
            at++;
        } else if (depth == 0) {
            break;
        } else {
            depth -= *at++ != ',';
        }
    }
    return at;
}

static bool is_listed(const char *const *names, const char *name, size_t size)
{
    for (; *names; names++) {
        if (**names == *name && strncmp(*names, name, size) == 0 && !(*names)[size]) {
            return true;
        }
    }
    return false;
}

json_t *skim_json(const char *text, const char *const *names)
{
    buffer_t kept = {0};
    for (const char *at = text; *(at += strspn(at, WHITE_SPACE));) {
        const char *end = *at == '"' ? past_string(at) : at + 1;
        bool is_name = *at == '"' && end[strspn(end, WHITE_SPACE)] == ':';
        if (is_name && !is_listed(names, at + 1, (size_t)(end - at) - 2)) {
            end = past_value(end);
            end += *end == ',';
        } else {
            /* The members that followed this comma were all left out. */
            if (*at == '}' && kept.size && kept.bytes[kept.size - 1] == ',') {
                buffer_truncate(&kept, kept.size - 1);
            }
            buffer_append(&kept, at, (size_t)(end - at));
        }
        at = end;
    }
    json_t *value = json_loads(buffer_text(&kept), 0, NULL);
    buffer_free(&kept);
    return value;
}
