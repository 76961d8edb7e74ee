#include "common/base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef SLIPWAY_SANITIZE
/* A block of the exact size for each allocation lets the sanitizer see overruns. */
enum {
    FIRST_BLOCK_BYTES = 0,
    SECOND_BLOCK_BYTES = 0,
    LARGEST_BLOCK_BYTES = 0,
    PADDING_MASK = 0
};
#else
enum {
    FIRST_BLOCK_BYTES = 960,
    SECOND_BLOCK_BYTES = 3840,
    LARGEST_BLOCK_BYTES = 60 * 1024,
    PADDING_MASK = 7
};
#endif

typedef struct block {
    struct block *previous;
    size_t used;
    size_t capacity;
    char bytes[];
} block_t;

/* Each allocation knows its size, which is how arrays grow without a capacity beside them. */
typedef struct {
    size_t size;
    char bytes[];
} allocation_t;

/* Its first block follows it, so a small arena costs one allocation. */
struct arena {
    block_t *newest;
    size_t next_block_bytes;
};

static block_t *first_block(arena_t *arena)
{
    return (block_t *)(arena + 1);
}

arena_t *arena_new_sized(size_t first_bytes)
{
    size_t capacity = first_bytes > LARGEST_BLOCK_BYTES ? LARGEST_BLOCK_BYTES : first_bytes;
    arena_t *arena = memory_resize(NULL, sizeof *arena + sizeof(block_t) + capacity);
    *arena = (arena_t){.newest = first_block(arena), .next_block_bytes = SECOND_BLOCK_BYTES};
    *arena->newest = (block_t){.capacity = capacity};
    return arena;
}

arena_t *arena_new(void)
{
    return arena_new_sized(FIRST_BLOCK_BYTES);
}

void arena_reset(arena_t *arena)
{
    while (arena->newest != first_block(arena)) {
        block_t *block = arena->newest;
        arena->newest = block->previous;
        free(block);
    }
    arena->newest->used = 0;
}

size_t arena_size(const arena_t *arena)
{
    size_t size = 0;
    for (const block_t *block = arena->newest; block; block = block->previous) {
        size += sizeof *block + block->capacity;
    }
    return size;
}

void arena_destroy(arena_t **arena)
{
    if (*arena) {
        arena_reset(*arena);
        free(*arena);
        *arena = NULL;
    }
}

static block_t *add_block(arena_t *arena, size_t needed)
{
    size_t capacity = needed > arena->next_block_bytes ? needed : arena->next_block_bytes;
    block_t *block = memory_resize(NULL, sizeof *block + capacity);
    *block = (block_t){.previous = arena->newest, .capacity = capacity};
    arena->newest = block;
    if (arena->next_block_bytes * 4 <= LARGEST_BLOCK_BYTES) {
        arena->next_block_bytes *= 4;
    }
    return block;
}

static void *reserve(arena_t *arena, size_t size)
{
    size_t needed = sizeof(allocation_t) + ((size + PADDING_MASK) & ~(size_t)PADDING_MASK);
    block_t *block = arena->newest;
    if (block->capacity - block->used < needed) {
        block = add_block(arena, needed);
    }
    allocation_t *allocation = (allocation_t *)(block->bytes + block->used);
    block->used += needed;
    allocation->size = size;
    return allocation->bytes;
}

void *arena_alloc(arena_t *arena, size_t size)
{
    return memset(reserve(arena, size), 0, size);
}

void *arena_copy(arena_t *arena, const void *bytes, size_t size)
{
    char *copy = reserve(arena, size + 1);
    copy[size] = '\0';
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_text(arena_t *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_vprintf(arena_t *arena, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    char draft[256];
    size_t size = (size_t)vsnprintf(draft, sizeof draft, format, measured) + 1;
    va_end(measured);
    if (size <= sizeof draft) {
        return arena_copy(arena, draft, size - 1);
    }
    char *text = arena_alloc(arena, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_printf(arena_t *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(arena_t *arena, void *items, size_t count, size_t item_size)
{
    if (count == 0) {
        return arena_alloc(arena, 2 * item_size);
    }
    const allocation_t *allocation = (allocation_t *)((char *)items - sizeof(allocation_t));
    if (allocation->size >= (count + 1) * item_size) {
        return items;
    }
    return memcpy(arena_alloc(arena, 2 * count * item_size), items, count * item_size);
}
