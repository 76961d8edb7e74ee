#include "services/launcher/execution/outbox.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/service/queue_meter.h"

enum {
    WINDOW_BYTES = 1 << 20,
    /* Roughly what keeping a report costs, however small it is. */
    LETTER_OVERHEAD_BYTES = 1024,
    REPEAT_AFTER_MS = 1000,
    /* An engine can be present and yet cut off from the database. */
    REPEATS_PER_ENGINE = 3,
};

struct letter {
    arena_t *arena;
    Report report;
    Stamp stamp;
    size_t size;
    queue_ticket_t ticket;
    STAILQ_ENTRY(letter) link;
};

void outbox_init(outbox_t *outbox, const host_t *host, const char *task_id, const Stamp *stamp)
{
    *outbox = (outbox_t){.host = host, .task_id = task_id, .stamp = stamp};
    STAILQ_INIT(&outbox->letters);
}

static const char *choose_engine(const outbox_t *outbox)
{
    if (outbox->detours == 0) {
        return bus_route(outbox->host->bus, outbox->task_id);
    }
    char key[ID_TEXT_SIZE + 16];
    snprintf(key, sizeof key, "%s/%u", outbox->task_id, outbox->detours);
    return bus_route(outbox->host->bus, key);
}

static void transmit(outbox_t *outbox)
{
    /* An agent that the guardian killed for a lapsed lease must not be reported as having failed.
     */
    if (outbox->held || !outbox->first_unsent || !lease_holds(outbox->host->lease)) {
        return;
    }
    if (outbox->sent_bytes == 0) {
        outbox->waiting_since_ms = clock_monotonic_ms();
    }
    const char *engine = choose_engine(outbox);
    while (engine && outbox->first_unsent && outbox->sent_bytes < WINDOW_BYTES) {
        const letter_t *letter = outbox->first_unsent;
        bus_send(outbox->host->bus, engine, &letter->report);
        outbox->sent_bytes += letter->size;
        outbox->first_unsent = STAILQ_NEXT(letter, link);
    }
}

void outbox_send(outbox_t *outbox, arena_t **arena, void *fact, int64_t generation)
{
    if (outbox->discarding) {
        arena_destroy(arena);
        return;
    }
    letter_t *letter = ARENA_NEW(*arena, letter_t);
    letter->arena = *arena;
    *arena = NULL;
    letter->stamp = *outbox->stamp;
    letter->stamp.prompt_generation = generation;
    report__init(&letter->report);
    letter->report.task_id = outbox->task_id;
    letter->report.stamp = &letter->stamp;
    letter->report.number = ++outbox->last_number;
    proto_oneof_set(&letter->report, fact);
    letter->size = protobuf_c_message_get_packed_size(fact) + LETTER_OVERHEAD_BYTES;

    queue_enter(QUEUE_REPORTS, &letter->ticket);
    STAILQ_INSERT_TAIL(&outbox->letters, letter, link);
    outbox->kept_bytes += letter->size;
    if (!outbox->first_unsent) {
        outbox->first_unsent = letter;
    }
    transmit(outbox);
}

void outbox_hold(outbox_t *outbox, bool held)
{
    outbox->held = held;
    transmit(outbox);
}

void outbox_acknowledge(outbox_t *outbox, int64_t number)
{
    letter_t *letter = NULL;
    while ((letter = STAILQ_FIRST(&outbox->letters)) && letter->report.number <= number) {
        if (letter == outbox->first_unsent) {
            outbox->first_unsent = STAILQ_NEXT(letter, link);
        } else {
            outbox->sent_bytes -= letter->size;
        }
        outbox->kept_bytes -= letter->size;
        outbox->waiting_since_ms = clock_monotonic_ms();
        outbox->repeats = 0;
        queue_leave(&letter->ticket);
        STAILQ_REMOVE_HEAD(&outbox->letters, link);
        arena_t *arena = letter->arena;
        arena_destroy(&arena);
    }
    transmit(outbox);
}

void outbox_discard(outbox_t *outbox)
{
    outbox->discarding = true;
    outbox_acknowledge(outbox, outbox->last_number);
}

static void repeat(outbox_t *outbox)
{
    outbox->first_unsent = STAILQ_FIRST(&outbox->letters);
    outbox->sent_bytes = 0;
    transmit(outbox);
}

void outbox_repeat_if_late(outbox_t *outbox, int64_t now_ms)
{
    if (!outbox->held && !outbox_is_empty(outbox) &&
        now_ms - outbox->waiting_since_ms >= REPEAT_AFTER_MS) {
        outbox->repeats++;
        outbox->detours += outbox->repeats >= REPEATS_PER_ENGINE;
        repeat(outbox);
    }
}

void outbox_reroute(outbox_t *outbox)
{
    outbox->repeats = 0;
    outbox->detours = 0;
    repeat(outbox);
}

bool outbox_is_empty(const outbox_t *outbox)
{
    return STAILQ_EMPTY(&outbox->letters);
}

bool outbox_is_full(const outbox_t *outbox)
{
    return outbox->kept_bytes >= WINDOW_BYTES;
}
