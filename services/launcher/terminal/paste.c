#include "services/launcher/terminal/paste.h"

#include "common/base/buffer.h"
#include "common/base/text.h"

#include <string.h>

/* Linux keeps 4,095 bytes of a line, and the paste's marks need room too. */
enum {
    MAX_LINE_MODE_BYTES = 4095 - (sizeof PASTE_START - 1) - (sizeof PASTE_END - 1)
};

const char *paste_clean(arena_t *arena, const char *prompt)
{
    buffer_t text = {0};
    for (; *prompt; prompt++) {
        if (!text_starts_with(prompt, "\r\n")) {
            buffer_append(&text, *prompt == '\r' ? "\n" : prompt, 1);
        }
    }
    while (text.size && text.bytes[text.size - 1] == '\n') {
        buffer_truncate(&text, text.size - 1);
    }
    return text_printable(arena, buffer_finish(&text, arena), true);
}

bool paste_fits_line_mode(const char *text)
{
    while (*text) {
        size_t size = strcspn(text, "\n");
        if (size > MAX_LINE_MODE_BYTES) {
            return false;
        }
        text += size + (text[size] != '\0');
    }
    return true;
}

static bool has_line(const char *text, const char *line)
{
    for (const char *place = text; (place = strstr(place, line)); place++) {
        const char *rest = place + strlen(line);
        rest += strspn(rest, " \t");
        if (*rest == '\n' || *rest == '\0') {
            return true;
        }
    }
    return false;
}

bool paste_is_echo(arena_t *arena, const char *output, const char *pasted, const char *shown)
{
    for (char *rest = arena_text(arena, output); rest;) {
        const char *line = text_trim(arena, strsep(&rest, "\n"));
        if (!strstr(pasted, line) && !has_line(shown, line)) {
            return false;
        }
    }
    return true;
}
