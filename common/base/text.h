/* UTF-8 text. The predicates treat NULL as empty. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

bool text_empty(const char *text);
bool text_blank(const char *text);
/* Whether it has a C0 or C1 control character, line breaks and tabs included. */
bool text_has_control(const char *text);
bool text_equal(const char *left, const char *right);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool text_in_list(const char *text, const char *const *list, size_t count);
/* `text`, or `fallback` if that is empty. */
const char *text_or(const char *text, const char *fallback);

const char *text_trim(arena_t *arena, const char *text);
/* At most `max_bytes`, cut between characters. */
const char *text_cut(arena_t *arena, const char *text, size_t max_bytes);
/* A whole decimal number, with nothing after it. */
MUST_CHECK bool text_to_integer(const char *text, int64_t *value);

/* The length of the longest prefix that is valid UTF-8 and has no NUL. */
size_t text_valid_prefix(const char *bytes, size_t size);
/* Any bytes as text, with U+FFFD for each byte that is invalid or NUL. */
char *text_repair(arena_t *arena, const char *bytes, size_t size);
/* Safe for a terminal or a log: control characters become U+FFFD, or spaces if they are white
 * space. With `keep_lines`, newlines and tabs stay. */
char *text_printable(arena_t *arena, const char *text, bool keep_lines);
