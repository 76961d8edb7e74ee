/* A function that can wait in the middle, on a stack of its own, while the loop goes on.
 * There are no threads: between two waits, nothing else runs. */
#pragma once

#include <event2/event.h>
#include <stddef.h>

typedef struct fiber fiber_t;
typedef void fiber_fn(void *context);

/* The loop runs `body` soon. Once that has returned it calls `finished`, on its own stack. */
fiber_t *fiber_new(struct event_base *loop, fiber_fn *body, fiber_fn *finished, void *context);
/* Not from the fiber's own body. An unfinished body is simply never resumed. */
void fiber_destroy(fiber_t **fiber);

/* From the fiber's own body: returns after a fiber_wake. Call it in a loop over a condition. */
void fiber_wait(fiber_t *fiber);
void fiber_wake(fiber_t *fiber);

/* Lets a limited number of fibers through at once, in order of arrival. Zeroed, it is open. */
typedef struct {
    size_t inside;
    fiber_t *first_waiting;
    fiber_t *last_waiting;
} gate_t;

void gate_enter(gate_t *gate, size_t capacity, fiber_t *fiber);
void gate_leave(gate_t *gate);
