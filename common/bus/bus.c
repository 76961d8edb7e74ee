/* The peers, and sending to them. listener.c and dialler.c find them and hear them. */
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/bus/envelope.h"
#include "common/bus/peer.h"

#include <inttypes.h>

enum {
    FULL_FRAME_BYTES = 1 << 20,
    KEPT_OUTBOX_BYTES = 64 << 10,
    MAX_ADDRESSES = 256,
};

peer_t *peer_add(bus_t *bus, const char *name)
{
    static const unsigned char NO_KEY[crypto_shorthash_KEYBYTES] = {0};
    peer_t *peer = memory_new(sizeof *peer);
    peer->bus = bus;
    peer->name = memory_copy_text(name);
    crypto_shorthash(peer->affinity_seed, (const unsigned char *)name, strlen(name), NO_KEY);
    LIST_INSERT_HEAD(&bus->peers, peer, siblings);
    zhashx_insert(bus->by_name, name, peer);
    return peer;
}

/* False if a frame was dropped. */
static bool flush_peer(peer_t *peer)
{
    if (!peer->outbox.size) {
        return true;
    }
    bool sent = peer->channel &&
                channel_send(peer->channel, peer->route, peer->outbox.bytes, peer->outbox.size);
    if (!sent) {
        log_debug("dropped a frame for %s %s", peer->service, peer->name);
    }
    LIST_REMOVE(peer, unflushed);
    buffer_truncate(&peer->outbox, 0);
    if (peer->outbox.capacity > KEPT_OUTBOX_BYTES) {
        buffer_free(&peer->outbox);
    }
    return sent;
}

static void free_peer(peer_t *peer)
{
    flush_peer(peer);
    LIST_REMOVE(peer, siblings);
    zhashx_delete(peer->bus->by_name, peer->name);
    buffer_free(&peer->outbox);
    free(peer->route);
    free(peer->name);
    free(peer);
}

void peer_remove(peer_t *peer)
{
    peer->channel = NULL;
    peer_set_present(peer, false);
    free_peer(peer);
}

void peer_set_present(peer_t *peer, bool present)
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

static void flush_all(void *context)
{
    const bus_t *bus = context;
    while (!LIST_EMPTY(&bus->unflushed)) {
        flush_peer(LIST_FIRST(&bus->unflushed));
    }
}

void peer_post(peer_t *peer, const void *message)
{
    bool was_empty = peer->outbox.size == 0;
    if (!envelope_append(&peer->outbox, message)) {
        log_error("a message for %s %s is too large for the bus", peer->service, peer->name);
        return;
    }
    if (was_empty) {
        LIST_INSERT_HEAD(&peer->bus->unflushed, peer, unflushed);
        alarm_soon(peer->bus->flush);
    }
    if (peer->outbox.size >= FULL_FRAME_BYTES) {
        flush_peer(peer);
    }
}

void hello_send(channel_t *channel, const char *route, const Hello *hello)
{
    buffer_t frame = {0};
    if (envelope_append(&frame, hello)) {
        channel_send(channel, route, frame.bytes, frame.size);
    }
    buffer_free(&frame);
}

void bus_require_secret(const service_t *service)
{
    service_insist(service, strlen(service->settings.bus_secret) >= BUS_SECRET_LEAST_BYTES,
                   "bus-secret", "have 32 characters or more; `slipway secrets` makes one");
}

void bus_excuse_own_stall(bus_t *bus, int64_t period_ms)
{
    int64_t now_ms = clock_monotonic_ms();
    int64_t late_ms = now_ms - bus->kept_up_ms - period_ms;
    bus->kept_up_ms = now_ms;
    for (peer_t *peer = LIST_FIRST(&bus->peers); peer && late_ms > 0;
         peer = LIST_NEXT(peer, siblings)) {
        peer->heard_ms = MIN(now_ms, peer->heard_ms + late_ms);
    }
}

bus_t *bus_new(const service_t *service, bus_door_t door, const char *name, bus_handlers_t handlers,
               alarm_fn *keep_up)
{
    bus_t *bus = memory_new(sizeof *bus);
    bus->service = service;
    bus->name = memory_copy_text(name);
    bus->handlers = handlers;
    if (!text_empty(service->settings.bus_dir)) {
        bus->door = door_open(service->settings.bus_dir, door);
    }
    bus->by_name = table_new();
    bus->scratch = arena_new();
    bus->address_arena = arena_new();
    bus->flush = alarm_new(service->loop, flush_all, bus);
    bus->upkeep = alarm_new(service->loop, keep_up, bus);
    alarm_soon(bus->upkeep);
    return bus;
}

void bus_destroy(bus_t **bus)
{
    bus_t *self = *bus;
    if (!self) {
        return;
    }
    for (peer_t *peer = LIST_FIRST(&self->peers), *next = NULL; peer; peer = next) {
        next = LIST_NEXT(peer, siblings);
        free_peer(peer);
    }
    dialler_destroy(&self->dialler);
    channel_destroy(&self->local_channel);
    alarm_destroy(&self->flush);
    alarm_destroy(&self->upkeep);
    arena_destroy(&self->scratch);
    arena_destroy(&self->address_arena);
    zhashx_destroy(&self->by_name);
    door_close(&self->door);
    free(self->name);
    free(self);
    *bus = NULL;
}

void bus_set_addresses(void *context, const char *const *addresses, size_t count)
{
    bus_t *bus = context;
    bool grew = count > bus->address_count;
    arena_reset(bus->address_arena);
    bus->address_count = MIN(count, (size_t)MAX_ADDRESSES);
    bus->addresses = ARENA_ARRAY(bus->address_arena, const char *, bus->address_count);
    for (size_t i = 0; i < bus->address_count; i++) {
        bus->addresses[i] = arena_text(bus->address_arena, addresses[i]);
    }
    if (grew && count <= MAX_ADDRESSES) {
        alarm_soon(bus->upkeep);
    }
}

bool bus_send(bus_t *bus, const char *peer, const void *message)
{
    peer_t *recipient = zhashx_lookup(bus->by_name, peer);
    if (!recipient || !recipient->channel) {
        return false;
    }
    peer_post(recipient, message);
    return true;
}

bool bus_send_now(bus_t *bus, const char *peer, const void *message)
{
    return bus_send(bus, peer, message) && flush_peer(zhashx_lookup(bus->by_name, peer));
}

void bus_broadcast(bus_t *bus, const char *service_name, const void *message)
{
    for (peer_t *peer = LIST_FIRST(&bus->peers); peer; peer = LIST_NEXT(peer, siblings)) {
        if (peer->present && text_equal(peer->service, service_name)) {
            peer_post(peer, message);
        }
    }
}

/* Rendezvous hashing: when a peer comes or goes, only its own keys move. */
static const char *choose(const bus_t *bus, const char *service_name, const char *key)
{
    const peer_t *best = NULL;
    uint64_t best_score = 0;
    for (const peer_t *peer = LIST_FIRST(&bus->peers); peer; peer = LIST_NEXT(peer, siblings)) {
        if (!peer->present || (service_name && !text_equal(peer->service, service_name))) {
            continue;
        }
        uint64_t score = 0;
        crypto_shorthash((unsigned char *)&score, (const unsigned char *)key, strlen(key),
                         peer->affinity_seed);
        if (!best || score > best_score) {
            best = peer;
            best_score = score;
        }
    }
    return best ? best->name : NULL;
}

const char *bus_route(bus_t *bus, const char *key)
{
    return choose(bus, NULL, key);
}

const char *bus_route_at_random(bus_t *bus, const char *service_name)
{
    char key[sizeof "ffffffffffffffff"];
    snprintf(key, sizeof key, "%" PRIx64, id_random_number());
    return choose(bus, service_name, key);
}
