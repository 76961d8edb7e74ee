#include "services/cli/terminal/output.h"

#include "common/base/text.h"
#include "common/json/transcoder.h"

#include <stdlib.h>
#include <unistd.h>

bool output_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && !text_equal(getenv("TERM"), "dumb");
}

void output_text(arena_t *arena, FILE *stream, style_t style, const char *text)
{
    static const char *const CODES[] = {[STYLE_BOLD] = "1",
                                        [STYLE_DIM] = "2",
                                        [STYLE_GOOD] = "32",
                                        [STYLE_ALERT] = "33",
                                        [STYLE_ERROR] = "31"};
    /* Keeps the two streams in order when they go to the same place. */
    if (stream == stderr) {
        fflush(stdout);
    }
    const char *printable = text_printable(arena, text, true);
    if (style != STYLE_PLAIN && text_empty(getenv("NO_COLOR")) && output_is_terminal(stream)) {
        fprintf(stream, "\033[%sm%s\033[0m", CODES[style], printable);
    } else {
        fputs(printable, stream);
    }
}

void output_styled_line(arena_t *arena, FILE *stream, style_t style, const char *text)
{
    if (!text_empty(text)) {
        output_text(arena, stream, style, text);
        fputc('\n', stream);
    }
}

void output_labelled(arena_t *arena, FILE *stream, const char *label, const char *text)
{
    output_text(arena, stream, STYLE_DIM, arena_printf(arena, "%-10s", label));
    output_styled_line(arena, stream, STYLE_PLAIN, text);
}

void output_line(arena_t *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    output_text(arena, stdout, STYLE_PLAIN, arena_vprintf(arena, format, arguments));
    va_end(arguments);
    putchar('\n');
}

void output_note(arena_t *arena, style_t style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    output_text(arena, stderr, style, arena_vprintf(arena, format, arguments));
    va_end(arguments);
    fputc('\n', stderr);
}

void output_json(const char *json)
{
    /* JSON may hold U+0080 to U+009F as they are, and terminals obey those. */
    for (const unsigned char *byte = (const unsigned char *)json; *byte; byte++) {
        if (byte[0] == 0xC2 && byte[1] >= 0x80 && byte[1] <= 0x9F) {
            printf("\\u%04x", *++byte);
        } else if (*byte >= ' ') {
            putchar(*byte);
        }
    }
    putchar('\n');
    fflush(stdout);
}

void output_message_json(const void *message)
{
    buffer_t json = {0};
    transcode_write(&json, message);
    output_json(buffer_text(&json));
    buffer_free(&json);
}

void output_problem(arena_t *arena, const Problem *problem, bool json)
{
    if (json) {
        output_message_json(problem);
        return;
    }
    output_text(arena, stderr, STYLE_ERROR, "error: ");
    output_note(arena, STYLE_PLAIN, "%s", text_or(problem->detail, problem->title));
    if (!text_empty(problem->hint)) {
        output_note(arena, STYLE_PLAIN, "%s", problem->hint);
    }
}
