/* Identifiers: version 7 UUIDs in lower case, which sort by the time they were made. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    ID_BYTES = 16,
    ID_TEXT_SIZE = 37
};

/* Bounds for a walk through ids: no id equals either. Macros, so that SQL can hold them. */
#define ID_BEFORE_ALL "00000000-0000-0000-0000-000000000000"
#define ID_AFTER_ALL "ffffffff-ffff-ffff-ffff-ffffffffffff"

const char *id_new(arena_t *arena);
/* The same arguments give the same id, for code that must be repeatable. It advances `seed`. */
const char *id_from_seed(arena_t *arena, int64_t now_us, uint64_t *seed);
/* Unpredictable and above zero: for epochs, nonces and seeds. */
int64_t id_random_number(void);

/* Accepts either letter case. */
MUST_CHECK bool id_parse(const char *text, uint8_t bytes[ID_BYTES]);
bool id_valid(const char *text);
const char *id_format(arena_t *arena, const uint8_t bytes[ID_BYTES]);
