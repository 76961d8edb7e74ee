#include "common/bus/bus.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/bus/channel.h"
#include "common/bus/door.h"
#include "common/bus/envelope.h"
#include "common/service/alarm.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    HELLO_PERIOD_MS = 1000,
    SILENCE_LIMIT_MS = 5000,
    /* Replicas start together, so a dialler looks often until soon after it has found the first. */
    EAGER_SCAN_MS = 25,
    EAGER_FOR_MS = 1000,
    FULL_FRAME_BYTES = 1 << 20,
    KEPT_OUTBOX_BYTES = 64 << 10,
};

typedef struct peer {
    LIST_ENTRY(peer) siblings;
    bus_t *bus;
    char *name;
    char service[32];
    channel_t *channel; /* a dialler has one for each peer */
    bool present;
    int64_t heard_ms;
    buffer_t outbox;
} peer_t;

struct bus {
    const service_t *service;
    char *name;
    bus_handlers_t handlers;
    door_t *door;
    channel_t *listening; /* NULL for a dialler */
    LIST_HEAD(, peer) peers;
    arena_t *scratch;
    alarm_t *flush;
    alarm_t *upkeep;
    int64_t eager_until_ms;
};

static peer_t *find_peer(const bus_t *bus, const char *name)
{
    peer_t *peer = LIST_FIRST(&bus->peers);
    while (peer && !text_equal(peer->name, name)) {
        peer = LIST_NEXT(peer, siblings);
    }
    return peer;
}

static peer_t *add_peer(bus_t *bus, const char *name)
{
    peer_t *peer = memory_new(sizeof *peer);
    peer->bus = bus;
    peer->name = memory_copy_text(name);
    LIST_INSERT_HEAD(&bus->peers, peer, siblings);
    return peer;
}

static void remove_peer(peer_t *peer)
{
    LIST_REMOVE(peer, siblings);
    channel_destroy(&peer->channel);
    buffer_free(&peer->outbox);
    free(peer->name);
    free(peer);
}

static void set_present(peer_t *peer, bool present)
{
    const bus_handlers_t *handlers = &peer->bus->handlers;
    if (peer->present != present) {
        peer->present = present;
        log_debug("%s %s %s", peer->service, peer->name, present ? "is present" : "has left");
        if (handlers->on_peer) {
            handlers->on_peer(handlers->context, peer->name, present);
        }
    }
}

static void flush_peer(peer_t *peer)
{
    channel_t *channel = peer->channel ? peer->channel : peer->bus->listening;
    if (peer->outbox.size && !channel_send(channel, peer->channel ? NULL : peer->name,
                                           peer->outbox.bytes, peer->outbox.size)) {
        log_debug("dropped a frame for %s %s", peer->service, peer->name);
    }
    buffer_truncate(&peer->outbox, 0);
    if (peer->outbox.capacity > KEPT_OUTBOX_BYTES) {
        buffer_free(&peer->outbox);
    }
}

static void flush_all(void *context)
{
    const bus_t *bus = context;
    for (peer_t *peer = LIST_FIRST(&bus->peers); peer; peer = LIST_NEXT(peer, siblings)) {
        flush_peer(peer);
    }
}

static void post(peer_t *peer, const void *message)
{
    if (!envelope_append(&peer->outbox, message)) {
        log_error("a message for %s %s is too large for the bus", peer->service, peer->name);
    }
    if (peer->outbox.size >= FULL_FRAME_BYTES) {
        flush_peer(peer);
    }
    alarm_soon(peer->bus->flush);
}

static void say_hello(peer_t *peer)
{
    Hello hello = HELLO__INIT;
    hello.service = peer->bus->service->name;
    post(peer, &hello);
}

static void receive(peer_t *peer, ProtobufCBinaryData frame)
{
    bus_t *bus = peer->bus;
    const Envelope *envelope = proto_unpack(bus->scratch, &envelope__descriptor, frame);
    if (envelope) {
        if (envelope->n_hellos) {
            snprintf(peer->service, sizeof peer->service, "%s", envelope->hellos[0]->service);
        }
        if (envelope->n_hellos && bus->listening) {
            say_hello(peer);
        }
        peer->heard_ms = clock_monotonic_ms();
        set_present(peer, true);
        bus->handlers.on_envelope(bus->handlers.context, peer->name, envelope);
    } else {
        log_warning("ignored a malformed frame from %s", peer->name);
    }
    arena_reset(bus->scratch);
}

static void on_frame_from_dialler(void *context, const char *sender, ProtobufCBinaryData frame)
{
    peer_t *peer = find_peer(context, sender);
    receive(peer ? peer : add_peer(context, sender), frame);
}

static void on_frame_from_listener(void *context, UNUSED const char *sender,
                                   ProtobufCBinaryData frame)
{
    receive(context, frame);
}

static void on_connection(void *context, bool connected)
{
    if (connected) {
        say_hello(context);
    } else {
        set_present(context, false);
    }
}

static void dial(bus_t *bus, const char *name)
{
    peer_t *peer = add_peer(bus, name);
    channel_handlers_t handlers = {on_frame_from_listener, on_connection, peer};
    peer->channel = channel_connect(
        bus->service->loop, door_endpoint(bus->door, bus->scratch, name), bus->name, handlers);
    if (!peer->channel) {
        remove_peer(peer);
    }
}

/* Dials new listeners, greets the known ones, and forgets the silent. */
static void keep_up(void *context)
{
    bus_t *bus = context;
    if (!bus->listening && !bus_route(bus, "")) {
        bus->eager_until_ms = clock_monotonic_ms() + EAGER_FOR_MS;
    }
    size_t count = 0;
    const char **listeners =
        bus->listening ? NULL : door_listeners(bus->door, bus->scratch, &count);
    for (size_t i = 0; i < count; i++) {
        if (!find_peer(bus, listeners[i])) {
            dial(bus, listeners[i]);
        }
    }
    for (peer_t *peer = LIST_FIRST(&bus->peers), *next = NULL; peer; peer = next) {
        next = LIST_NEXT(peer, siblings);
        if (clock_monotonic_ms() - peer->heard_ms > SILENCE_LIMIT_MS) {
            set_present(peer, false);
        }
        if (!peer->present && !text_in_list(peer->name, listeners, count)) {
            remove_peer(peer);
        } else if (!bus->listening) {
            say_hello(peer);
        }
    }
    arena_reset(bus->scratch);
    alarm_after(bus->upkeep,
                clock_monotonic_ms() < bus->eager_until_ms ? EAGER_SCAN_MS : HELLO_PERIOD_MS);
}

bus_t *bus_dial(const service_t *service, bus_door_t door, const char *name,
                bus_handlers_t handlers)
{
    service_require(service, service->settings.bus_dir, "bus-dir");
    bus_t *bus = memory_new(sizeof *bus);
    bus->service = service;
    bus->name = memory_copy_text(name);
    bus->handlers = handlers;
    bus->door = door_open(service->settings.bus_dir, door);
    bus->scratch = arena_new();
    bus->flush = alarm_new(service->loop, flush_all, bus);
    bus->upkeep = alarm_new(service->loop, keep_up, bus);
    alarm_soon(bus->upkeep);
    return bus;
}

bus_t *bus_listen(const service_t *service, bus_door_t door, bus_handlers_t handlers)
{
    bus_t *bus = bus_dial(service, door, service->settings.instance, handlers);
    if (!door_claim(bus->door, bus->name)) {
        log_error("cannot listen on the bus: the folder is not writable, or another %s is named "
                  "\"%s\"",
                  service->name, bus->name);
        exit(EXIT_FAILURE);
    }
    bus->listening =
        channel_bind(service->loop, door_endpoint(bus->door, bus->scratch, bus->name),
                     (channel_handlers_t){.on_frame = on_frame_from_dialler, .context = bus});
    if (!bus->listening) {
        exit(EXIT_FAILURE);
    }
    return bus;
}

void bus_destroy(bus_t **bus)
{
    bus_t *self = *bus;
    if (!self) {
        return;
    }
    flush_all(self);
    for (peer_t *peer = LIST_FIRST(&self->peers), *next = NULL; peer; peer = next) {
        next = LIST_NEXT(peer, siblings);
        remove_peer(peer);
    }
    channel_destroy(&self->listening);
    alarm_destroy(&self->flush);
    alarm_destroy(&self->upkeep);
    arena_destroy(&self->scratch);
    door_close(&self->door);
    free(self->name);
    free(self);
    *bus = NULL;
}

bool bus_send(bus_t *bus, const char *peer, const void *message)
{
    peer_t *recipient = find_peer(bus, peer);
    if (!recipient || !recipient->present) {
        return false;
    }
    post(recipient, message);
    return true;
}

void bus_broadcast(bus_t *bus, const char *service_name, const void *message)
{
    for (peer_t *peer = LIST_FIRST(&bus->peers); peer; peer = LIST_NEXT(peer, siblings)) {
        if (peer->present && text_equal(peer->service, service_name)) {
            post(peer, message);
        }
    }
}

/* Rendezvous hashing: when a peer comes or goes, only its own keys move. */
static uint64_t affinity(const peer_t *peer, const char *key)
{
    unsigned char seed[crypto_shorthash_KEYBYTES] = {0};
    uint64_t score = 0;
    crypto_shorthash(seed, (const unsigned char *)peer->name, strlen(peer->name), seed);
    crypto_shorthash((unsigned char *)&score, (const unsigned char *)key, strlen(key), seed);
    return score;
}

const char *bus_route(bus_t *bus, const char *key)
{
    const peer_t *best = NULL;
    for (const peer_t *peer = LIST_FIRST(&bus->peers); peer; peer = LIST_NEXT(peer, siblings)) {
        if (peer->present && (!best || affinity(peer, key) > affinity(best, key))) {
            best = peer;
        }
    }
    return best ? best->name : NULL;
}
