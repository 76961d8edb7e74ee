/* The side that is dialled. A peer is whoever has lately been heard under a name that it may use.
 */
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/bus/envelope.h"
#include "common/bus/peer.h"

enum {
    UPKEEP_PERIOD_MS = 500,
    MAX_STRANGER_FRAME_BYTES = 4096
};

static bool admits(const bus_t *bus, const char *name, const char *key)
{
    return !bus->guard.admits || bus->guard.admits(bus->guard.context, name, key);
}

static Hello own_hello(const bus_t *bus)
{
    Hello hello = HELLO__INIT;
    hello.service = bus->service->name;
    return hello;
}

static peer_t *meet(bus_t *bus, const char *name, const sender_t *sender)
{
    peer_t *peer = zhashx_lookup(bus->by_name, name);
    if (!peer) {
        peer = peer_add(bus, name);
    }
    if (!text_equal(peer->route, sender->route)) {
        free(peer->route);
        peer->route = memory_copy_text(sender->route);
        snprintf(peer->key, sizeof peer->key, "%s", sender->user);
    }
    peer->channel = sender->channel;
    peer->heard_ms = clock_monotonic_ms();
    return peer;
}

static void hear_member(bus_t *bus, const char *name, const sender_t *sender,
                        const Envelope *envelope)
{
    peer_t *peer = meet(bus, name, sender);
    if (envelope->n_hellos) {
        snprintf(peer->service, sizeof peer->service, "%s", envelope->hellos[0]->service);
        Hello hello = own_hello(bus);
        hello.listeners = bus->addresses;
        hello.n_listeners = bus->address_count;
        peer_post(peer, &hello);
    }
    peer_set_present(peer, true);
    bus->handlers.on_envelope(bus->handlers.context, peer->name, envelope);
}

static void hear_stranger(bus_t *bus, const char *name, const sender_t *sender,
                          const Envelope *envelope)
{
    Hello hello = own_hello(bus);
    hello.refusal = bus->guard.on_stranger(bus->guard.context, name, sender->user, envelope);
    if (hello.refusal) {
        hello_send(sender->channel, sender->route, &hello);
    }
}

/* It makes no peer, since the dialler may find that it has another connection to this listener. */
static void introduce(const bus_t *bus, const sender_t *sender)
{
    Hello hello = own_hello(bus);
    hello.introduction = true;
    hello.instance = bus->name;
    hello_send(sender->channel, sender->route, &hello);
}

static const Envelope *unpack(const bus_t *bus, ProtobufCBinaryData frame, bool admitted)
{
    if (!admitted && frame.len > MAX_STRANGER_FRAME_BYTES) {
        return NULL;
    }
    return bus->guard.admits ? envelope_unpack_warily(bus->scratch, frame)
                             : proto_unpack(bus->scratch, &envelope__descriptor, frame);
}

void listener_take_frame(void *context, const sender_t *sender, ProtobufCBinaryData frame)
{
    bus_t *bus = context;
    const char *end = strrchr(sender->route, ROUTE_SEPARATOR);
    if (!end) {
        return;
    }
    const char *name = arena_copy(bus->scratch, sender->route, (size_t)(end - sender->route));
    bool admitted = admits(bus, name, sender->user);
    const Envelope *envelope = unpack(bus, frame, admitted);
    if (envelope && envelope->n_hellos && envelope->hellos[0]->introduction) {
        introduce(bus, sender);
    } else if (envelope && admitted) {
        hear_member(bus, name, sender, envelope);
    } else if (envelope) {
        hear_stranger(bus, name, sender, envelope);
    } else if (admitted) {
        log_warning("ignored a malformed frame from %s", name);
    }
    arena_reset(bus->scratch);
}

void bus_review_peers(bus_t *bus)
{
    for (peer_t *peer = LIST_FIRST(&bus->peers), *next = NULL; peer; peer = next) {
        next = LIST_NEXT(peer, siblings);
        if (!admits(bus, peer->name, peer->key)) {
            peer_remove(peer);
        }
    }
}

static void forget_the_silent(void *context)
{
    bus_t *bus = context;
    bus_excuse_own_stall(bus, UPKEEP_PERIOD_MS);
    for (peer_t *peer = LIST_FIRST(&bus->peers), *next = NULL; peer; peer = next) {
        next = LIST_NEXT(peer, siblings);
        if (bus->kept_up_ms - peer->heard_ms > SILENCE_LIMIT_MS) {
            peer_remove(peer);
        }
    }
    alarm_after(bus->upkeep, UPKEEP_PERIOD_MS);
}

bus_t *bus_listen(const service_t *service, bus_door_t door, bus_handlers_t handlers)
{
    bus_t *bus = bus_new(service, door, service->settings.instance, handlers, forget_the_silent);
    if (!bus->door) {
        return bus;
    }
    if (!door_claim(bus->door, bus->name)) {
        log_error("cannot listen on the bus: the folder is not writable, or another %s is named "
                  "\"%s\"",
                  service->name, bus->name);
        exit(EXIT_FAILURE);
    }
    bus->local_channel =
        channel_bind(service->loop, door_endpoint(bus->door, bus->scratch, bus->name), NULL,
                     (channel_handlers_t){.on_frame = listener_take_frame, .context = bus});
    if (!bus->local_channel) {
        exit(EXIT_FAILURE);
    }
    return bus;
}

void bus_guard(bus_t *bus, bus_guard_t guard)
{
    bus->guard = guard;
}
