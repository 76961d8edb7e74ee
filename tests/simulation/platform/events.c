/* The queue of events, and common/service/alarm.h on top of it. */
#include "tests/simulation/platform/events.h"

#include "common/service/alarm.h"
#include "tests/simulation/platform/nodes.h"

#include <sys/param.h>

enum {
    MAX_EVENTS_IN_A_RUN = 2000000
};

typedef struct {
    int64_t time_us;
    int64_t number;
    node_t *node;
    event_fn *run;
    void *context;
} event_t;

struct alarm {
    node_t *node;
    alarm_fn *ring;
    void *context;
    int64_t period_ms;
    int64_t event_number; /* of the one event that may ring it, or 0 */
};

/* A binary heap whose root is next. */
static event_t *heap;
static size_t count;
static int64_t last_number;
static int64_t running_number;

static bool precedes(const event_t *left, const event_t *right)
{
    return left->time_us != right->time_us ? left->time_us < right->time_us
                                           : left->number < right->number;
}

static void push(event_t event)
{
    ARENA_PUSH(simulation.arena, heap, count, event);
    size_t at = count - 1;
    for (; at && precedes(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = event;
}

static event_t pop(void)
{
    event_t first = heap[0];
    event_t last = heap[--count];
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &last)) {
            break;
        }
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return first;
}

void event_after(node_t *node, int64_t delay_us, event_fn *run, void *context)
{
    push((event_t){simulation.now_us + delay_us, ++last_number, node, run, context});
}

static void run_next(void)
{
    event_t event = pop();
    simulation.now_us = event.time_us;
    if (event.node && !event.node->alive) {
        return;
    }
    if (event.node && event.time_us < event.node->frozen_until_us) {
        /* A process that thaws finds its timers and its sockets ready in no particular order. */
        event.time_us = event.node->frozen_until_us + between(0, 500);
        push(event);
        return;
    }
    simulation.event_count++;
    simulation.digest = simulation.digest * 31 + (uint64_t)event.time_us;
    simulation.node = event.node;
    running_number = event.number;
    event.run(event.context);
    simulation.node = NULL;
}

void events_run_for(int64_t duration_ms)
{
    int64_t end_us = simulation.now_us + MS(duration_ms);
    while (count && heap[0].time_us <= end_us && !simulation.violation[0]) {
        run_next();
        expect(simulation.event_count < MAX_EVENTS_IN_A_RUN, "a service is in a busy loop");
    }
    simulation.now_us = end_us;
}

void events_drop_all(void)
{
    heap = NULL;
    count = 0;
}

void events_run_all(void)
{
    while (count) {
        run_next();
    }
    events_drop_all();
}

static void on_due(void *context);

static void schedule(alarm_t *alarm, int64_t delay_ms)
{
    int64_t delay_us = delay_ms ? machine_true_us(alarm->node->machine, MS(delay_ms)) : 0;
    event_after(alarm->node, delay_us, on_due, alarm);
    alarm->event_number = last_number;
}

static void on_due(void *context)
{
    alarm_t *alarm = context;
    if (alarm->event_number != running_number) {
        return;
    }
    alarm->event_number = 0;
    if (alarm->period_ms) {
        schedule(alarm, alarm->period_ms);
    }
    alarm->ring(alarm->context);
}

alarm_t *alarm_new(UNUSED struct event_base *loop, alarm_fn *ring, void *context)
{
    alarm_t *alarm = ARENA_NEW(simulation.arena, alarm_t);
    *alarm = (alarm_t){.node = simulation.node, .ring = ring, .context = context};
    return alarm;
}

void alarm_destroy(alarm_t **alarm)
{
    if (*alarm) {
        alarm_stop(*alarm);
        *alarm = NULL;
    }
}

void alarm_soon(alarm_t *alarm)
{
    schedule(alarm, 0);
}

void alarm_after(alarm_t *alarm, int64_t delay_ms)
{
    alarm->period_ms = 0;
    schedule(alarm, MAX(delay_ms, 0));
}

void alarm_every(alarm_t *alarm, int64_t period_ms)
{
    alarm->period_ms = period_ms;
    schedule(alarm, period_ms);
}

void alarm_stop(alarm_t *alarm)
{
    alarm->event_number = 0;
}

bool alarm_is_set(const alarm_t *alarm)
{
    return alarm->event_number != 0;
}
