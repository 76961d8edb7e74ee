#include "common/base/log.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <stdio.h>
#include <strings.h>

static const char *const NAMES[] = {"debug", "info", "warning", "error"};

static char log_source[96] = "slipway";
static log_level_t least_level = LOG_LEVEL_INFO;

bool log_level_parse(const char *name, log_level_t *level)
{
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (strcasecmp(name, NAMES[i]) == 0) {
            *level = (log_level_t)i;
            return true;
        }
    }
    return false;
}

void log_configure(const char *source, log_level_t least)
{
    snprintf(log_source, sizeof log_source, "%s", source);
    least_level = least;
}

void log_write(log_level_t level, const char *format, ...)
{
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
