/* What people have typed and the program has yet to get, divided at each Enter. */
#pragma once

#include "common/base/buffer.h"

#include <stdbool.h>
#include <sys/queue.h>

typedef struct keys keys_t;

typedef struct {
    STAILQ_HEAD(, keys) waiting;
    size_t waiting_bytes; /* with what it costs to keep them */
    char latest[8];       /* the bytes that were last taken, the newest at the end */
    bool in_paste;
} keyboard_t;

void keyboard_init(keyboard_t *keyboard);
void keyboard_free(keyboard_t *keyboard);
void keyboard_add(keyboard_t *keyboard, const char *author, const void *bytes, size_t size);
/* Moves what precedes the next Enter to `taken`, and returns who pressed that Enter; NULL if nobody
 * did. A line break inside a bracketed paste, or after an escape, submits nothing. */
const char *keyboard_take_until_enter(keyboard_t *keyboard, buffer_t *taken);
/* Moves the Enter at which the function above stopped. */
void keyboard_take_enter(keyboard_t *keyboard, buffer_t *taken);
