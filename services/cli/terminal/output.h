/* Everything that a command prints. Results go to standard output, the rest to standard error.
 * Text is made printable here, so callers pass what users and agents wrote as it is. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_ALERT,
    STYLE_ERROR
} style_t;

/* The stream is a terminal that understands escape sequences. */
bool output_is_terminal(FILE *stream);
/* Writes the text alone, in colour if the stream is a terminal and NO_COLOR is not set. */
void output_text(arena_t *arena, FILE *stream, style_t style, const char *text);
/* The text and a newline, unless the text is empty. */
void output_styled_line(arena_t *arena, FILE *stream, style_t style, const char *text);
/* A line of a short label and its text, which lines up with others of its kind. */
void output_labelled(arena_t *arena, FILE *stream, const char *label, const char *text);
/* A line on standard output. */
void output_line(arena_t *arena, const char *format, ...) PRINTF_LIKE(2);
/* A line on standard error. */
void output_note(arena_t *arena, style_t style, const char *format, ...) PRINTF_LIKE(3);
/* A line of JSON on standard output. */
void output_json(const char *json);
void output_message_json(const void *message);
/* As JSON on standard output, or as words on standard error. */
void output_problem(arena_t *arena, const Problem *problem, bool json);
