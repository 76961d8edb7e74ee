#include "common/base/buffer.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_CAPACITY = 200
};

void buffer_free(buffer_t *buffer)
{
    free(buffer->bytes);
    *buffer = (buffer_t){0};
}

char *buffer_extend(buffer_t *buffer, size_t size)
{
    size_t needed = buffer->size + size + 1;
    if (!buffer->bytes || needed > buffer->capacity) {
        buffer->capacity = needed + buffer->size + SMALLEST_CAPACITY;
        buffer->bytes = memory_resize(buffer->bytes, buffer->capacity);
    }
    char *added = buffer->bytes + buffer->size;
    buffer->size += size;
    added[size] = '\0';
    return added;
}

void buffer_append(buffer_t *buffer, const void *bytes, size_t size)
{
    if (size) {
        memcpy(buffer_extend(buffer, size), bytes, size);
    }
}

void buffer_append_text(buffer_t *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(buffer_t *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(buffer_extend(buffer, size), size + 1, format, arguments);
    va_end(arguments);
}

void buffer_truncate(buffer_t *buffer, size_t size)
{
    assert(size <= buffer->size);
    buffer->size = size;
    if (buffer->bytes) {
        buffer->bytes[size] = '\0';
    }
}

void buffer_consume(buffer_t *buffer, size_t size)
{
    assert(size <= buffer->size);
    if (size) {
        memmove(buffer->bytes, buffer->bytes + size, buffer->size - size);
        buffer_truncate(buffer, buffer->size - size);
    }
}

const char *buffer_text(const buffer_t *buffer)
{
    return buffer->bytes ? buffer->bytes : "";
}

char *buffer_finish(buffer_t *buffer, arena_t *arena)
{
    char *text = arena_copy(arena, buffer->bytes, buffer->size);
    buffer_free(buffer);
    return text;
}
