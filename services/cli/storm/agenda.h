/* Things to do, earliest first. */
#pragma once

#include "common/base/arena.h"

#include <stdint.h>

typedef struct {
    int64_t time_us;
    size_t index; /* the caller's; it also breaks ties */
} agenda_item_t;

typedef struct {
    agenda_item_t *heap; /* the first is the earliest */
    size_t count;
} agenda_t;

agenda_t agenda_new(arena_t *arena, size_t capacity);
void agenda_add(agenda_t *agenda, agenda_item_t item);
agenda_item_t agenda_take(agenda_t *agenda);
