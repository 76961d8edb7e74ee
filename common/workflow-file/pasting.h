/* What copying from a chat or a web page does to a file. A parser only sees the consequences. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

/* Each is NULL if the text has no such damage. */
Problem *pasting_find_fence(arena_t *arena, const char *text);
/* Of the no-break spaces in an indentation or after a key, the one nearest to the line. */
Problem *pasting_find_no_break_space(arena_t *arena, const char *text, int near_line);

const char *pasting_with_plain_spaces(arena_t *arena, const char *text);
