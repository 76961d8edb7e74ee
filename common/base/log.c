#include "common/base/log.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <stdio.h>

static char log_source[96] = "slipway";
static log_level_t least_level = LOG_LEVEL_INFO;

void log_configure(const char *source, log_level_t least)
{
    snprintf(log_source, sizeof log_source, "%s", source);
    least_level = least;
}

void log_write(log_level_t level, const char *format, ...)
{
    static const char *const NAMES[] = {"debug", "info", "warning", "error"};
    if (level < least_level) {
        return;
    }
    arena_t *arena = arena_new();
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_trim(arena, arena_vprintf(arena, format, arguments));
    va_end(arguments);
    /* One write, so that the lines of processes that share a log do not interleave. */
    fputs(arena_printf(arena, "%s %s %s: %s\n", clock_format(arena, clock_now_us()), NAMES[level],
                       log_source, text_printable(arena, message, false)),
          stderr);
    arena_destroy(&arena);
}
