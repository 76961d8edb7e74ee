#include "tests/simulation/platform/network.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/bus/bus.h"
#include "tests/simulation/checker/checker.h"
#include "tests/simulation/platform/events.h"
#include "tests/simulation/platform/nodes.h"

enum {
    LONGEST_DELAY_MS = 6000
};

/* What one bus sends to another during one event. */
typedef struct {
    bus_t *from;
    bus_t *to;
    int64_t event_count;
    Envelope *envelope;
} frame_t;

struct bus {
    node_t *node;
    bus_door_t door;
    bool listens;
    const char *name;
    bus_handlers_t handlers;
    bool closed;
    bool reviewing;
    /* By machine. A peer may be dead or cut off without this bus having noticed. */
    bus_t *peers[MAX_MACHINES];
    frame_t *last_sent[MAX_MACHINES];
    int64_t last_received[MAX_MACHINES];
};

static bus_t **buses;
static size_t bus_count;
static size_t fault_percent;

void network_open(void)
{
    static const size_t PERCENTS[] = {0, 2, 5, 12};
    buses = NULL;
    bus_count = 0;
    fault_percent = PERCENTS[pick(COUNT_OF(PERCENTS))];
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++) {
        hash = (hash ^ (unsigned char)*text) * 0x100000001B3U;
    }
    return hash ^ hash >> 29;
}

static bool is_open(const bus_t *bus)
{
    return bus->node->alive && !bus->closed;
}

static bool is_cut(const bus_t *from, const bus_t *to)
{
    return simulation.now_us < from->node->machine->cut_from_until_us[to->node->machine->index];
}

static void set_peer(bus_t *bus, size_t machine, bus_t *peer)
{
    const bus_t *changed = peer ? peer : bus->peers[machine];
    bus->peers[machine] = peer;
    if (bus->handlers.on_peer) {
        bus->handlers.on_peer(bus->handlers.context, changed->name, peer != NULL);
    }
}

static void review_peers(void *context)
{
    bus_t *bus = context;
    bus->reviewing = false;
    for (size_t i = 0; i < bus_count && is_open(bus); i++) {
        bus_t *other = buses[i];
        size_t machine = other->node->machine->index;
        bool heard = other->door == bus->door && other->listens != bus->listens && is_open(other) &&
                     !is_cut(other, bus) && other->node->frozen_until_us <= simulation.now_us;
        if (heard != (bus->peers[machine] == other)) {
            set_peer(bus, machine, heard ? other : NULL);
        }
    }
}

void network_changed(void)
{
    for (size_t i = 0; i < bus_count; i++) {
        if (is_open(buses[i]) && !buses[i]->reviewing) {
            buses[i]->reviewing = true;
            int64_t delay_ms = between(1, mishap(20) ? 2000 : 50);
            event_after(buses[i]->node, MS(delay_ms), review_peers, buses[i]);
        }
    }
}

static bus_t *open_bus(bus_door_t door, bool listens, const char *name, bus_handlers_t handlers)
{
    bus_t *bus = ARENA_NEW(simulation.arena, bus_t);
    *bus = (bus_t){.node = simulation.node, .door = door, .listens = listens, .handlers = handlers};
    bus->name = arena_text(simulation.arena, name);
    ARENA_PUSH(simulation.arena, buses, bus_count, bus);
    network_changed();
    return bus;
}

bus_t *bus_listen(const service_t *service, bus_door_t door, bus_handlers_t handlers)
{
    return open_bus(door, true, service->settings.instance, handlers);
}

bus_t *bus_dial(UNUSED const service_t *service, bus_door_t door, const char *name,
                bus_handlers_t handlers)
{
    return open_bus(door, false, name, handlers);
}

bus_t *bus_dial_with(const service_t *service, bus_door_t door, const char *name,
                     bus_handlers_t handlers, UNUSED const bus_remote_t *remote)
{
    return bus_dial(service, door, name, handlers);
}

void bus_destroy(bus_t **bus)
{
    if (*bus) {
        (*bus)->closed = true;
        *bus = NULL;
    }
}

static void deliver(void *context)
{
    const frame_t *frame = context;
    bus_t *bus = frame->to;
    int64_t *last_received = &bus->last_received[frame->from->node->machine->index];
    REACHED_IF(frame->event_count < *last_received, FRAME_OVERTAKEN);
    *last_received = frame->event_count;
    trace_message(frame->from->node->machine->name, frame->envelope);
    for (size_t i = 0; i < frame->envelope->n_reports; i++) {
        checker_note_report(frame->envelope->reports[i]);
    }
    if (!bus->closed) {
        bus->handlers.on_envelope(bus->handlers.context, frame->from->name, frame->envelope);
    }
}

static void transmit(frame_t *frame)
{
    node_t *node = frame->to->node;
    if (is_cut(frame->from, frame->to)) {
        REACHED(FRAME_CUT_OFF);
        return;
    }
    if (mishap(fault_percent)) {
        REACHED(FRAME_LOST);
        return;
    }
    int64_t longest_ms = mishap(fault_percent) ? LONGEST_DELAY_MS >> pick(8) : 2;
    event_after(node, between(100, MS(longest_ms)), deliver, frame);
    if (mishap(2 * fault_percent)) {
        REACHED(FRAME_REPEATED);
        event_after(node, between(100, MS(LONGEST_DELAY_MS >> pick(8))), deliver, frame);
    }
}

static void enclose(Envelope *envelope, const ProtobufCMessage *message)
{
    const ProtobufCFieldDescriptor *field = envelope__descriptor.fields;
    while (field->descriptor != message->descriptor) {
        field++;
    }
    void ***items = proto_field(envelope, field);
    size_t *count = proto_field_count(envelope, field);
    ARENA_PUSH(simulation.arena, *items, *count, proto_copy(simulation.arena, message));
}

static void send_to(bus_t *bus, size_t machine, const void *message)
{
    frame_t *frame = bus->last_sent[machine];
    if (!is_open(bus)) {
        return;
    }
    if (!frame || frame->event_count != simulation.event_count) {
        frame = bus->last_sent[machine] = ARENA_NEW(simulation.arena, frame_t);
        *frame = (frame_t){bus, bus->peers[machine], simulation.event_count,
                           PROTO_NEW(simulation.arena, envelope)};
        transmit(frame);
    }
    enclose(frame->envelope, message);
}

bool bus_send(bus_t *bus, const char *peer, const void *message)
{
    for (size_t i = 0; bus && i < machine_count; i++) {
        if (bus->peers[i] && text_equal(bus->peers[i]->name, peer)) {
            send_to(bus, i, message);
            return true;
        }
    }
    return false;
}

/* The model gateways have no event streams, so hints for them are dropped. */
void bus_broadcast(bus_t *bus, const char *service_name, const void *message)
{
    for (size_t i = 0; i < machine_count && !text_equal(service_name, "gateway"); i++) {
        if (bus->peers[i] && text_equal(bus->peers[i]->node->service.name, service_name)) {
            send_to(bus, i, message);
        }
    }
}

const char *bus_route(bus_t *bus, const char *key)
{
    const char *best = NULL;
    uint64_t best_score = 0;
    for (size_t i = 0; i < machine_count; i++) {
        uint64_t score = bus->peers[i] ? hash_text(hash_text(0, bus->peers[i]->name), key) : 0;
        if (score > best_score) {
            best = bus->peers[i]->name;
            best_score = score;
        }
    }
    return best;
}
