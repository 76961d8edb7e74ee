/* A prompt as a paste, and how to tell the program's answer from its echo. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"

/* The prompt with no control character but tabs and line feeds, and no line break at its end. */
const char *paste_clean(arena_t *arena, const char *prompt);
/* A terminal in line mode silently drops the end of a line that is too long for it. */
bool paste_fits_line_mode(const char *text);
/* Whether each line of `output` is part of the pasted text, or repeats a line that was shown while
 * it was pasted. */
bool paste_is_echo(arena_t *arena, const char *output, const char *pasted, const char *shown);
