/* A spinner, a few words and a clock on the last line of a terminal. Elsewhere it shows nothing. */
#pragma once

#include "common/base/arena.h"

#include <stdint.h>

enum {
    PROGRESS_FRAME_MS = 100
};

/* The cursor must be at the start of a line, or on the progress line. */
void progress_show(arena_t *arena, const char *text, int64_t elapsed_ms);
/* Call it before printing anything else. */
void progress_clear(void);
