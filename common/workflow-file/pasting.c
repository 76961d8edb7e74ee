#include "common/workflow-file/pasting.h"

#include "common/base/buffer.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/workflow-file/document.h"

#include <stdlib.h>
#include <string.h>

static const char NO_BREAK_SPACE[] = "\xC2\xA0";

/* NULL after the last. */
static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : NULL;
}

Problem *pasting_find_fence(arena_t *arena, const char *text)
{
    int number = 1;
    for (const char *line = text; line; line = next_line(line), number++) {
        /* A fence inside a prompt is indented. */
        if (text_starts_with(line, "```") || text_starts_with(line, "~~~")) {
            return problem_with_hint(
                document_problem(arena, number, "expected YAML or JSON, not a Markdown fence"),
                "Keep only what is between the fences.");
        }
    }
    return NULL;
}

static bool has_no_break_space_at_key(const char *line)
{
    line += strspn(line, " -");
    line += strspn(line, "\"abcdefghijklmnopqrstuvwxyz_");
    line += *line == ':';
    return text_starts_with(line, NO_BREAK_SPACE);
}

Problem *pasting_find_no_break_space(arena_t *arena, const char *text, int near_line)
{
    int nearest = 0;
    int number = 1;
    for (const char *line = text; line; line = next_line(line), number++) {
        if (has_no_break_space_at_key(line) &&
            (!nearest || abs(number - near_line) < abs(nearest - near_line))) {
            nearest = number;
        }
    }
    if (!nearest) {
        return NULL;
    }
    return problem_with_hint(
        document_problem(arena, nearest, "expected a plain space, not a no-break space (U+00A0)"),
        "Replace those in the indentation and after the keys. Copying from a web page adds them.");
}

const char *pasting_with_plain_spaces(arena_t *arena, const char *text)
{
    buffer_t mended = {0};
    for (const char *found; (found = strstr(text, NO_BREAK_SPACE));) {
        buffer_append(&mended, text, (size_t)(found - text));
        buffer_append_text(&mended, " ");
        text = found + strlen(NO_BREAK_SPACE);
    }
    buffer_append_text(&mended, text);
    return buffer_finish(&mended, arena);
}
