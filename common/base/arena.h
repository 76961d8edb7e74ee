/* Memory that is freed all at once: one arena for each request, batch or execution. */
#pragma once

#include "common/base/memory.h"

#include <stdarg.h>

typedef struct arena arena_t;

arena_t *arena_new(void);
/* For one that lives long, and whose needs are roughly known. */
arena_t *arena_new_sized(size_t first_bytes);
void arena_destroy(arena_t **arena);
/* Frees everything that was allocated, and keeps the arena. */
void arena_reset(arena_t *arena);
/* The memory that it holds, used or not. */
size_t arena_size(const arena_t *arena);

/* Zeroed, and aligned to 8 bytes. */
void *arena_alloc(arena_t *arena, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* The copy is followed by a NUL, so that it can serve as text. */
void *arena_copy(arena_t *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
char *arena_text(arena_t *arena, const char *text) __attribute__((returns_nonnull));
char *arena_printf(arena_t *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(arena_t *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Returns `items`, or a copy, with room for one more. `items` is empty or came from an arena. */
void *arena_grow(arena_t *arena, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

/* Appends to an array that is empty or came from an arena. Amortised constant time. */
#define ARENA_PUSH(arena, items, count, item)                                                      \
    do {                                                                                           \
        (items) = arena_grow(arena, (void *)(items), count, sizeof(__typeof__(*(items))));         \
        (items)[count] = (item);                                                                   \
        (count)++;                                                                                 \
    } while (0)
