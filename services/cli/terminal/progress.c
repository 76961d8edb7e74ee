#include "services/cli/terminal/progress.h"

#include "common/base/text.h"
#include "services/cli/terminal/output.h"
#include "services/cli/terminal/width.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    CLOCK_COLUMNS = 12,
    MAX_LINE_COLUMNS = 120
};

static bool shown;

void progress_show(arena_t *arena, const char *text, int64_t elapsed_ms)
{
    static const char *const FRAMES[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
    size_t columns = width_of_terminal(stderr);
    if (!output_is_terminal(stderr) || columns <= CLOCK_COLUMNS) {
        return;
    }
    /* A line that wrapped could not be erased. */
    const char *words = width_fit(arena, text_printable(arena, text, false),
                                  MIN(columns, MAX_LINE_COLUMNS) - CLOCK_COLUMNS);
    const char *frame = FRAMES[(size_t)(elapsed_ms / PROGRESS_FRAME_MS) % COUNT_OF(FRAMES)];
    int64_t elapsed_s = elapsed_ms / 1000;
    fputc('\r', stderr);
    output_text(arena, stderr, STYLE_DIM,
                arena_printf(arena, "%s %s %" PRId64 ":%02" PRId64, frame, words, elapsed_s / 60,
                             elapsed_s % 60));
    fputs("\033[K", stderr);
    shown = true;
}

void progress_clear(void)
{
    if (shown) {
        fputs("\r\033[K", stderr);
        shown = false;
    }
}
