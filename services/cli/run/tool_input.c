#include "services/cli/run/tool_input.h"

#include "common/base/buffer.h"
#include "common/base/text.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* The margin keeps the agent's lines from passing for another field, or for one of the options. */
static void append_block(arena_t *arena, buffer_t *lines, const char *text)
{
    while (*text) {
        size_t size = strcspn(text, "\n");
        buffer_printf(lines, "\n    | %s",
                      text_printable(arena, arena_copy(arena, text, size), true));
        text += size + (text[size] == '\n');
    }
}

static void append_field(arena_t *arena, buffer_t *lines, const char *name, const json_t *value)
{
    buffer_printf(lines, "%s  %s:", lines->size > 0 ? "\n" : "",
                  text_printable(arena, name, false));
    const char *text = json_string_value(value);
    if (!text) {
        char *json = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        text = arena_text(arena, json);
        free(json);
    }
    if (strchr(text, '\n')) {
        append_block(arena, lines, text);
    } else {
        buffer_printf(lines, " %s", text_printable(arena, text, false));
    }
}

/* A title is shown on one line, which would hide where one command ends and the next begins. */
static bool only_repeats(json_t *fields, const char *title)
{
    const char *first = json_string_value(json_object_iter_value(json_object_iter(fields)));
    return json_object_size(fields) == 1 && first && text_equal(first, title) &&
           !strchr(first, '\n');
}

const char *tool_input_describe(arena_t *arena, const char *input, const char *title)
{
    if (text_blank(input)) {
        return "";
    }
    /* Of two fields with one name, parsing would keep only the second. */
    json_t *fields = json_loads(input, JSON_REJECT_DUPLICATES, NULL);
    buffer_t lines = {0};
    if (!json_is_object(fields)) {
        buffer_printf(&lines, "  %s", text_printable(arena, input, false));
    } else if (!only_repeats(fields, title)) {
        const char *name = NULL;
        json_t *value = NULL;
        json_object_foreach(fields, name, value)
        {
            append_field(arena, &lines, name, value);
        }
    }
    json_decref(fields);
    return buffer_finish(&lines, arena);
}
