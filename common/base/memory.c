#include "common/base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE_BLOCK_BYTES = 1024 * 1024
};

static void *checked(void *memory)
{
    if (!memory) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *memory_new(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

void *memory_resize(void *memory, size_t size)
{
    return checked(realloc(memory, size ? size : 1));
}

char *memory_copy_text(const char *text)
{
    return checked(strdup(text));
}

void memory_keep_large_blocks_apart(void)
{
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
    /* This one then stops adapting too, and its default would shrink the heap too often. */
    mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BLOCK_BYTES);
}
