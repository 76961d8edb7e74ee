/* Bytes that grow on the heap. A zeroed buffer is empty; its owner calls buffer_free. */
#pragma once

#include "common/base/arena.h"

typedef struct {
    char *bytes; /* followed by a NUL; NULL until something is appended */
    size_t size;
    size_t capacity;
} buffer_t;

void buffer_free(buffer_t *buffer);
/* Adds `size` bytes at the end, and returns them for the caller to fill. */
char *buffer_extend(buffer_t *buffer, size_t size) __attribute__((returns_nonnull));
void buffer_append(buffer_t *buffer, const void *bytes, size_t size);
void buffer_append_text(buffer_t *buffer, const char *text);
void buffer_printf(buffer_t *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Keeps the first `size` bytes. */
void buffer_truncate(buffer_t *buffer, size_t size);
/* Drops the first `size` bytes. */
void buffer_consume(buffer_t *buffer, size_t size);
/* Never NULL. */
const char *buffer_text(const buffer_t *buffer);
/* Moves the contents into the arena, and frees the buffer. */
char *buffer_finish(buffer_t *buffer, arena_t *arena);
