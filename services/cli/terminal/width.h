/* How much of a terminal's line printable text takes. */
#pragma once

#include "common/base/arena.h"

#include <stdio.h>

size_t width_of(const char *text);
/* The text, or as much as fits in `columns` with an ellipsis after it. */
const char *width_fit(arena_t *arena, const char *text, size_t columns);
/* SIZE_MAX if the stream is no terminal. */
size_t width_of_terminal(FILE *stream);
