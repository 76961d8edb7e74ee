/* A terminal's output as plain text. It follows the cursor within a line, and no further: a
 * program that repaints the screen leaves each painting behind. */
#pragma once

#include "common/base/buffer.h"

#include <stdbool.h>

typedef enum {
    PLAIN_IN_TEXT,
    PLAIN_IN_ESCAPE,
    PLAIN_IN_CONTROL_SEQUENCE,
    PLAIN_IN_STRING,
} plain_state_t;

/* Set `max_bytes`, and leave the rest zeroed. */
typedef struct {
    size_t max_bytes; /* only the end of the text is kept */
    bool wants_bracketed_paste;
    bool asks_for_cursor; /* set by each request for the cursor's position */

    buffer_t text;
    size_t dropped_bytes;
    size_t line_length; /* of the last line, in characters */
    size_t column;
    plain_state_t state;
    char parameters[32];
    size_t parameter_size;
} plain_text_t;

void plain_text_free(plain_text_t *plain);
/* The bytes may end anywhere, even inside a character or a sequence. */
void plain_text_feed(plain_text_t *plain, const char *bytes, size_t size);
void plain_text_clear(plain_text_t *plain);
void plain_text_keep_last_line(plain_text_t *plain);
/* Valid UTF-8. If its start was dropped, a first line says so. */
const char *plain_text_read(const plain_text_t *plain, arena_t *arena);
