#include "services/launcher/git/fiber.h"

#include "common/base/memory.h"
#include "common/service/alarm.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#define ANNOUNCE_SWITCH(saved, bottom, size) __sanitizer_start_switch_fiber(saved, bottom, size)
#define CONFIRM_SWITCH(saved, bottom, size) __sanitizer_finish_switch_fiber(saved, bottom, size)
#else
#define ANNOUNCE_SWITCH(saved, bottom, size) (void)(saved)
#define CONFIRM_SWITCH(saved, bottom, size) (void)(saved)
#endif

/* Only the pages that are touched take memory. The lowest ones fault, to catch an overflow. */
enum {
    STACK_BYTES = 512 * 1024,
    GUARD_BYTES = 64 * 1024,
    RETRY_MS = 100
};

struct fiber {
    ucontext_t own;
    ucontext_t loop;
    void *stack;
    const void *loop_stack;
    size_t loop_stack_bytes;
    alarm_t *turn;
    fiber_fn *body;
    fiber_fn *finished;
    void *context;
    bool returned;
    bool at_gate;
    fiber_t *next_waiting;
};

/* makecontext cannot pass a pointer. */
static fiber_t *starting;

static void run_body(void)
{
    fiber_t *fiber = starting;
    CONFIRM_SWITCH(NULL, &fiber->loop_stack, &fiber->loop_stack_bytes);
    fiber->body(fiber->context);
    fiber->returned = true;
    ANNOUNCE_SWITCH(NULL, fiber->loop_stack, fiber->loop_stack_bytes);
    setcontext(&fiber->loop);
}

static bool make_stack(fiber_t *fiber)
{
    getcontext(&fiber->own);
    void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED) {
        return false;
    }
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    fiber->stack = stack;
    fiber->own.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&fiber->own, run_body, 0);
    starting = fiber;
    return true;
}

static void take_turn(void *context)
{
    fiber_t *fiber = context;
    if (!fiber->stack && !make_stack(fiber)) {
        alarm_after(fiber->turn, RETRY_MS); /* others will finish, and free theirs */
        return;
    }
    void *sanitizer_state = NULL;
    ANNOUNCE_SWITCH(&sanitizer_state, fiber->stack, STACK_BYTES);
    swapcontext(&fiber->loop, &fiber->own);
    CONFIRM_SWITCH(sanitizer_state, NULL, NULL);
    if (fiber->returned) {
        alarm_stop(fiber->turn);
        fiber->finished(fiber->context);
    }
}

fiber_t *fiber_new(struct event_base *loop, fiber_fn *body, fiber_fn *finished, void *context)
{
    fiber_t *fiber = memory_new(sizeof *fiber);
    fiber->body = body;
    fiber->finished = finished;
    fiber->context = context;
    fiber->turn = alarm_new(loop, take_turn, fiber);
    fiber_wake(fiber);
    return fiber;
}

void fiber_destroy(fiber_t **fiber)
{
    if (!*fiber) {
        return;
    }
    alarm_destroy(&(*fiber)->turn);
    if ((*fiber)->stack) {
        munmap((*fiber)->stack, STACK_BYTES);
    }
    free(*fiber);
    *fiber = NULL;
}

void fiber_wait(fiber_t *fiber)
{
    void *sanitizer_state = NULL;
    ANNOUNCE_SWITCH(&sanitizer_state, fiber->loop_stack, fiber->loop_stack_bytes);
    swapcontext(&fiber->own, &fiber->loop);
    CONFIRM_SWITCH(sanitizer_state, &fiber->loop_stack, &fiber->loop_stack_bytes);
}

void fiber_wake(fiber_t *fiber)
{
    alarm_soon(fiber->turn);
}

void gate_enter(gate_t *gate, size_t capacity, fiber_t *fiber)
{
    if (gate->inside < capacity) {
        gate->inside++;
        return;
    }
    fiber->at_gate = true;
    fiber->next_waiting = NULL;
    if (gate->first_waiting) {
        gate->last_waiting->next_waiting = fiber;
    } else {
        gate->first_waiting = fiber;
    }
    gate->last_waiting = fiber;
    while (fiber->at_gate) {
        fiber_wait(fiber);
    }
}

void gate_leave(gate_t *gate)
{
    fiber_t *next = gate->first_waiting;
    if (!next) {
        gate->inside--;
        return;
    }
    /* The place is handed over, so that no newcomer can take it first. */
    gate->first_waiting = next->next_waiting;
    next->at_gate = false;
    fiber_wake(next);
}
