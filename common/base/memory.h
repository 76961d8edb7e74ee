/* Heap allocation that cannot fail: a process that is out of memory aborts and is restarted. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define UNUSED __attribute__((unused))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Zeroed. Release with free(). */
void *memory_new(size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t size) __attribute__((returns_nonnull));
char *memory_copy_text(const char *text) __attribute__((returns_nonnull));

/* For a process that runs for long: a large block goes back to the system when it is freed. The C
 * library would come to take such blocks from the heap, where small ones pin the holes. */
void memory_keep_large_blocks_apart(void);
