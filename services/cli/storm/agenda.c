#include "services/cli/storm/agenda.h"

#include <stdbool.h>

static bool comes_before(agenda_item_t left, agenda_item_t right)
{
    return left.time_us != right.time_us ? left.time_us < right.time_us : left.index < right.index;
}

agenda_t agenda_new(arena_t *arena, size_t capacity)
{
    return (agenda_t){.heap = ARENA_ARRAY(arena, agenda_item_t, capacity)};
}

void agenda_add(agenda_t *agenda, agenda_item_t item)
{
    size_t place = agenda->count++;
    for (; place > 0 && comes_before(item, agenda->heap[(place - 1) / 2]);
         place = (place - 1) / 2) {
        agenda->heap[place] = agenda->heap[(place - 1) / 2];
    }
    agenda->heap[place] = item;
}

agenda_item_t agenda_take(agenda_t *agenda)
{
    agenda_item_t *heap = agenda->heap;
    agenda_item_t first = heap[0];
    agenda_item_t last = heap[--agenda->count];
    size_t place = 0;
    for (size_t child = 1; child < agenda->count; child = 2 * place + 1) {
        child += child + 1 < agenda->count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], last)) {
            break;
        }
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = last;
    return first;
}
