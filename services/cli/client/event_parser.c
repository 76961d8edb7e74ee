#include "services/cli/client/event_parser.h"

#include "common/base/text.h"

#include <string.h>

static void take_line(arena_t *arena, const char *line, size_t size, server_event_t *event)
{
    const char *colon = memchr(line, ':', size);
    if (!colon) {
        return;
    }
    const char *value = colon[1] == ' ' ? colon + 2 : colon + 1;
    value = arena_copy(arena, value, size - (size_t)(value - line));
    if (text_starts_with(line, "event:")) {
        event->name = value;
    } else if (text_starts_with(line, "data:")) {
        event->data = event->data ? arena_printf(arena, "%s\n%s", event->data, value) : value;
    }
}

bool event_parse(arena_t *arena, const buffer_t *bytes, size_t *offset, server_event_t *event)
{
    const server_event_t unnamed = {.name = "message"};
    const char *start = buffer_text(bytes);
    const char *line = start + *offset;
    const char *newline = NULL;
    *event = unnamed;
    while ((newline = memchr(line, '\n', bytes->size - (size_t)(line - start)))) {
        size_t size = (size_t)(newline - line);
        size -= size > 0 && line[size - 1] == '\r';
        take_line(arena, line, size, event);
        line = newline + 1;
        if (size == 0) {
            *offset = (size_t)(line - start);
            if (event->data) {
                return true;
            }
            *event = unnamed;
        }
    }
    return false;
}
