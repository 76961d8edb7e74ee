#include "services/workflow-engine/line/heap.h"

#include "common/base/memory.h"

#include <stdio.h>
#include <stdlib.h>

waiter_t waiter_of(const TaskRecord *task)
{
    waiter_t waiter = {.priority = task->priority, .queued_at = task->queued_at};
    snprintf(waiter.task_id, sizeof waiter.task_id, "%s", task->id);
    return waiter;
}

bool waiter_precedes(const waiter_t *left, const waiter_t *right)
{
    if (!left || !right) {
        return left != NULL;
    }
    return left->priority != right->priority ? left->priority > right->priority
                                             : left->queued_at < right->queued_at;
}

void heap_push(heap_t *heap, const waiter_t *waiter)
{
    if (heap->count == heap->capacity) {
        heap->capacity = 2 * heap->capacity + 16;
        heap->waiters = memory_resize(heap->waiters, heap->capacity * sizeof *waiter);
    }
    size_t at = heap->count++;
    for (; at && waiter_precedes(waiter, &heap->waiters[(at - 1) / 2]); at = (at - 1) / 2) {
        heap->waiters[at] = heap->waiters[(at - 1) / 2];
    }
    heap->waiters[at] = *waiter;
}

const waiter_t *heap_first(const heap_t *heap)
{
    return heap->count ? heap->waiters : NULL;
}

waiter_t heap_pop(heap_t *heap)
{
    waiter_t *waiters = heap->waiters;
    waiter_t first = waiters[0];
    waiter_t last = waiters[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
        if (child + 1 < heap->count && waiter_precedes(&waiters[child + 1], &waiters[child])) {
            child++;
        }
        if (!waiter_precedes(&waiters[child], &last)) {
            break;
        }
        waiters[at] = waiters[child];
        at = child;
    }
    waiters[at] = last;
    return first;
}

void heap_free(heap_t *heap)
{
    free(heap->waiters);
    *heap = (heap_t){0};
}
