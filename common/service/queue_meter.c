#include "common/service/queue_meter.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"

enum {
    RATE_TICKS = 5
};

typedef struct {
    int64_t entered;
    int64_t left;
    int64_t refused;
} counts_t;

typedef struct {
    TAILQ_HEAD(, queue_ticket) tickets; /* oldest first; set up by the first to enter */
    int64_t capacity;
    counts_t counts;
    counts_t counts_at_tick[RATE_TICKS];
} meter_t;

static meter_t meters[QUEUE_COUNT];
static int64_t tick_times_ms[RATE_TICKS];
static size_t tick_count;

void queue_enter(queue_kind_t kind, queue_ticket_t *ticket)
{
    if (ticket->waiting && ticket->kind == kind) {
        return;
    }
    queue_leave(ticket);
    meter_t *meter = &meters[kind];
    if (TAILQ_EMPTY(&meter->tickets)) {
        TAILQ_INIT(&meter->tickets);
    }
    *ticket = (queue_ticket_t){.entered_ms = clock_monotonic_ms(), .kind = kind, .waiting = true};
    TAILQ_INSERT_TAIL(&meter->tickets, ticket, link);
    meter->counts.entered++;
}

void queue_leave(queue_ticket_t *ticket)
{
    if (ticket->waiting) {
        meter_t *meter = &meters[ticket->kind];
        TAILQ_REMOVE(&meter->tickets, ticket, link);
        ticket->waiting = false;
        meter->counts.left++;
    }
}

void queue_refuse(queue_kind_t kind)
{
    meters[kind].counts.refused++;
}

void queue_set_capacity(queue_kind_t kind, int64_t capacity)
{
    meters[kind].capacity = capacity;
}

void queue_count_entered(queue_kind_t kind, size_t count)
{
    meters[kind].counts.entered += (int64_t)count;
}

void queue_count_left(queue_kind_t kind, size_t count)
{
    meters[kind].counts.left += (int64_t)count;
}

void queues_tick(void)
{
    size_t slot = tick_count++ % RATE_TICKS;
    tick_times_ms[slot] = clock_monotonic_ms();
    for (queue_kind_t kind = 0; kind < QUEUE_COUNT; kind++) {
        meters[kind].counts_at_tick[slot] = meters[kind].counts;
    }
}

/* To a hundredth, which keeps the JSON short. */
static double per_second(int64_t count, int64_t span_ms)
{
    int64_t hundredths = count * 100 * 1000 / (span_ms > 1000 ? span_ms : 1000);
    return (double)hundredths / 100;
}

static Queue *read_meter(arena_t *arena, queue_kind_t kind, int64_t now_ms)
{
    const meter_t *meter = &meters[kind];
    Queue *queue = PROTO_NEW(arena, queue);
    queue->queue = QUEUES[kind].name;
    queue->shared = QUEUES[kind].shared_by != NULL;
    queue->entered = meter->counts.entered;
    queue->left = meter->counts.left;
    queue->refused = meter->counts.refused;

    size_t earliest = tick_count < RATE_TICKS ? 0 : tick_count % RATE_TICKS;
    const counts_t *then = &meter->counts_at_tick[earliest];
    int64_t span_ms = now_ms - tick_times_ms[earliest];
    queue->in_per_second = per_second(queue->entered - then->entered, span_ms);
    queue->out_per_second = per_second(queue->left - then->left, span_ms);
    queue->refused_per_second = per_second(queue->refused - then->refused, span_ms);

    if (meter->capacity) {
        queue->limit_case = QUEUE__LIMIT_CAPACITY;
        queue->capacity = meter->capacity;
    }
    if (!TAILQ_EMPTY(&meter->tickets)) {
        queue->depth = queue->entered - queue->left;
        queue->oldest_age_ms = now_ms - TAILQ_FIRST(&meter->tickets)->entered_ms;
    }
    return queue;
}

void queues_read(arena_t *arena, program_t program, Vitals *vitals)
{
    int64_t now_ms = clock_monotonic_ms();
    for (queue_kind_t kind = 0; kind < QUEUE_COUNT; kind++) {
        if (QUEUES[kind].programs & program) {
            PROTO_PUSH(arena, vitals, queues, read_meter(arena, kind, now_ms));
        }
    }
}

queue_kind_t queue_named(const char *name)
{
    queue_kind_t kind = 0;
    while (kind < QUEUE_COUNT && !text_equal(QUEUES[kind].name, name)) {
        kind++;
    }
    return kind;
}
