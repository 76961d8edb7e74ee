/* Waiting tasks by priority, then by age. */
#pragma once

#include "common/base/id.h"
#include "proto/records.pb-c.h"

typedef struct {
    int32_t priority;
    int64_t queued_at;
    char task_id[ID_TEXT_SIZE];
} waiter_t;

/* A zeroed heap is empty. */
typedef struct {
    waiter_t *waiters;
    size_t count;
    size_t capacity;
} heap_t;

waiter_t waiter_of(const TaskRecord *task);
/* NULL comes after every waiter. */
bool waiter_precedes(const waiter_t *left, const waiter_t *right);

void heap_push(heap_t *heap, const waiter_t *waiter);
/* NULL if it is empty. */
const waiter_t *heap_first(const heap_t *heap);
/* It must not be empty. */
waiter_t heap_pop(heap_t *heap);
void heap_free(heap_t *heap);
