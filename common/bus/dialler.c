/* The side that dials: one link for each address. A link asks who is there whenever it connects,
 * since an address may come to be another listener's, and one listener may have several. */
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/bus/peer.h"
#include "common/bus/resolver.h"

#include <inttypes.h>

enum {
    UPKEEP_PERIOD_MS = 150,
    HELLO_PERIOD_MS = 280,
    /* Work leaves a listener that is silent for this long, but only for one that is not. */
    SUSPICION_MS = 1200,
    /* ZeroMQ gives a connection up for good after some failed handshakes. */
    REDIAL_MS = 3000,
    /* Replicas start together, so a dialler looks often until soon after it has found the first. */
    EAGER_SCAN_MS = 25,
    EAGER_FOR_MS = 1000,
};

typedef struct link {
    LIST_ENTRY(link) siblings;
    bus_t *bus;
    char *address; /* numeric, or a socket's name */
    channel_t *channel;
    peer_t *peer; /* whom it last reached */
    char *alias;  /* of a peer that another link reaches; it rests while that one is present */
    bool connected;
    bool introduced;
    bool ever_reached;
    bool failure_logged;
    int64_t redial_ms;
    int64_t greeted_ms;
} link_t;

typedef struct dialler {
    bus_remote_t remote;
    resolver_t *resolver;
    LIST_HEAD(, link) links;
    int64_t eager_until_ms;
} dialler_t;

static void greet(link_t *link)
{
    const bus_t *bus = link->bus;
    Hello hello = HELLO__INIT;
    hello.service = bus->service->name;
    link->greeted_ms = clock_monotonic_ms();
    peer_t *peer = link->introduced ? link->peer : NULL;
    if (!peer) {
        hello.introduction = true;
        hello_send(link->channel, NULL, &hello);
        return;
    }
    if (!peer->present) {
        hello.instance = bus->service->settings.instance;
        hello.join_token = text_or(bus->dialler->remote.join_token, "");
    }
    peer_post(peer, &hello);
}

static void drop_peer(link_t *link)
{
    peer_t *peer = link->peer;
    link->peer = NULL;
    link->introduced = false;
    if (peer) {
        peer_remove(peer);
    }
}

static void take_introduction(link_t *link, const Hello *hello)
{
    link->ever_reached = true;
    link_t *other = LIST_FIRST(&link->bus->dialler->links);
    while (other && !(other->peer && text_equal(other->peer->name, hello->instance))) {
        other = LIST_NEXT(other, siblings);
    }
    if (other != link) {
        drop_peer(link);
        if (other && other->introduced &&
            clock_monotonic_ms() - other->peer->heard_ms < SUSPICION_MS) {
            link->alias = memory_copy_text(hello->instance);
            return;
        }
        if (other) {
            drop_peer(other);
        }
        link->peer = peer_add(link->bus, hello->instance);
    }
    snprintf(link->peer->service, sizeof link->peer->service, "%s", hello->service);
    link->peer->channel = link->channel;
    link->peer->heard_ms = clock_monotonic_ms();
    link->introduced = true;
    link->failure_logged = false;
    greet(link);
}

static void hear(link_t *link, const Envelope *envelope)
{
    bus_t *bus = link->bus;
    const bus_remote_t *remote = &bus->dialler->remote;
    const Hello *hello = envelope->n_hellos ? envelope->hellos[0] : NULL;
    if (hello && hello->introduction) {
        if (link->connected && !link->introduced && !link->alias) {
            take_introduction(link, hello);
        }
    } else if (hello && hello->refusal) {
        if (remote->on_refused) {
            remote->on_refused(bus->handlers.context, hello->refusal);
        }
    } else if (link->peer) {
        if (hello && hello->n_listeners) {
            bus_set_addresses(bus, hello->listeners, hello->n_listeners);
        }
        link->peer->heard_ms = clock_monotonic_ms();
        peer_set_present(link->peer, link->introduced);
        bus->handlers.on_envelope(bus->handlers.context, link->peer->name, envelope);
    }
}

static void on_frame(void *context, UNUSED const sender_t *sender, ProtobufCBinaryData frame)
{
    link_t *link = context;
    const Envelope *envelope = proto_unpack(link->bus->scratch, &envelope__descriptor, frame);
    if (envelope) {
        hear(link, envelope);
    } else {
        log_warning("ignored a malformed frame from %s", link->address);
    }
    arena_reset(link->bus->scratch);
}

static void on_connection(void *context, bool connected)
{
    link_t *link = context;
    link->connected = connected;
    link->introduced = false;
    if (connected) {
        greet(link);
        return;
    }
    link->redial_ms = clock_monotonic_ms() + REDIAL_MS;
    if (link->peer) {
        link->peer->channel = NULL;
        peer_set_present(link->peer, false);
    }
}

static void hang_up(link_t *link)
{
    drop_peer(link);
    channel_destroy(&link->channel);
    link->connected = false;
}

static void dial(link_t *link)
{
    bus_t *bus = link->bus;
    hang_up(link);
    const char *route = arena_printf(bus->scratch, "%s%c%" PRIx64 "%" PRIx64, bus->name,
                                     ROUTE_SEPARATOR, id_random_number(), id_random_number());
    const char *endpoint = bus->door ? door_endpoint(bus->door, bus->scratch, link->address)
                                     : arena_printf(bus->scratch, "tcp://%s", link->address);
    link->channel = channel_connect(bus->service->loop, endpoint, route,
                                    bus->door ? NULL : &bus->dialler->remote.credentials,
                                    (channel_handlers_t){on_frame, on_connection, link});
    link->redial_ms = clock_monotonic_ms() + REDIAL_MS;
}

static void free_link(link_t *link)
{
    LIST_REMOVE(link, siblings);
    channel_destroy(&link->channel);
    free(link->address);
    free(link->alias);
    free(link);
}

static void link_to(bus_t *bus, const char *address)
{
    link_t *link = LIST_FIRST(&bus->dialler->links);
    while (link && !text_equal(link->address, address)) {
        link = LIST_NEXT(link, siblings);
    }
    if (!link) {
        link = memory_new(sizeof *link);
        link->bus = bus;
        link->address = memory_copy_text(address);
        LIST_INSERT_HEAD(&bus->dialler->links, link, siblings);
        dial(link);
    }
}

static const char **wanted_addresses(bus_t *bus, size_t *count)
{
    if (bus->door) {
        return door_listeners(bus->door, bus->scratch, count);
    }
    const bus_remote_t *remote = &bus->dialler->remote;
    const char **names = NULL;
    size_t name_count = 0;
    for (size_t i = 0; i < remote->seed_count; i++) {
        ARENA_PUSH(bus->scratch, names, name_count, remote->seeds[i]);
    }
    for (size_t i = 0; i < bus->address_count; i++) {
        ARENA_PUSH(bus->scratch, names, name_count, bus->addresses[i]);
    }
    return resolver_addresses(bus->dialler->resolver, bus->scratch, names, name_count, count);
}

static void judge_silence(bus_t *bus)
{
    int64_t limit_ms = SILENCE_LIMIT_MS;
    for (const peer_t *peer = LIST_FIRST(&bus->peers); peer; peer = LIST_NEXT(peer, siblings)) {
        if (peer->present && bus->kept_up_ms - peer->heard_ms < SUSPICION_MS / 2) {
            limit_ms = SUSPICION_MS;
        }
    }
    for (peer_t *peer = LIST_FIRST(&bus->peers); peer; peer = LIST_NEXT(peer, siblings)) {
        if (peer->present && bus->kept_up_ms - peer->heard_ms > limit_ms) {
            log_info("%s %s has gone silent", peer->service, peer->name);
            peer_set_present(peer, false);
        }
    }
}

static void tend(link_t *link, bool alone)
{
    const bus_t *bus = link->bus;
    if (link->alias) {
        const peer_t *peer = zhashx_lookup(bus->by_name, link->alias);
        hang_up(link);
        if (!peer || !peer->channel || bus->kept_up_ms - peer->heard_ms > SUSPICION_MS) {
            free(link->alias);
            link->alias = NULL;
            dial(link);
        }
    } else if (link->connected) {
        bool admitted = link->peer && link->peer->present;
        if (bus->kept_up_ms - link->greeted_ms >= (admitted ? HELLO_PERIOD_MS : UPKEEP_PERIOD_MS)) {
            greet(link);
        }
    } else if (bus->kept_up_ms >= link->redial_ms) {
        /* One that was never reached may advertise a wrong address, or be behind a firewall. */
        if ((alone || !link->ever_reached) && !bus->door && !link->failure_logged) {
            link->failure_logged = true;
            log_warning("could not reach %s on the bus: it is down or out of reach, or its bus "
                        "secret is another; trying again",
                        link->address);
        }
        dial(link);
    }
}

/* A link in use outlives its listing, so that the bus needs neither the database nor DNS. */
static void keep_up(void *context)
{
    bus_t *bus = context;
    dialler_t *dialler = bus->dialler;
    bus_excuse_own_stall(bus, UPKEEP_PERIOD_MS);
    judge_silence(bus);
    bool alone = !bus_route(bus, "");
    if (alone) {
        dialler->eager_until_ms = bus->kept_up_ms + EAGER_FOR_MS;
    }
    size_t count = 0;
    const char **addresses = wanted_addresses(bus, &count);
    for (size_t i = 0; i < count; i++) {
        link_to(bus, addresses[i]);
    }
    for (link_t *link = LIST_FIRST(&dialler->links), *next = NULL; link; link = next) {
        next = LIST_NEXT(link, siblings);
        if ((link->peer && link->peer->present) || text_in_list(link->address, addresses, count)) {
            tend(link, alone);
        } else {
            drop_peer(link);
            free_link(link);
        }
    }
    arena_reset(bus->scratch);
    alarm_after(bus->upkeep,
                bus->kept_up_ms < dialler->eager_until_ms ? EAGER_SCAN_MS : UPKEEP_PERIOD_MS);
}

bus_t *bus_dial_with(const service_t *service, bus_door_t door, const char *name,
                     bus_handlers_t handlers, const bus_remote_t *remote)
{
    bus_t *bus = bus_new(service, door, name, handlers, keep_up);
    bus->dialler = memory_new(sizeof *bus->dialler);
    bus->dialler->remote = *remote;
    bus->dialler->resolver = resolver_new(service->loop);
    return bus;
}

bus_t *bus_dial(const service_t *service, bus_door_t door, const char *name,
                bus_handlers_t handlers)
{
    bus_remote_t remote = {0};
    if (text_empty(service->settings.bus_dir)) {
        bus_require_secret(service);
        remote.credentials = keys_of_services(service->settings.bus_secret);
    }
    return bus_dial_with(service, door, name, handlers, &remote);
}

void dialler_destroy(dialler_t **dialler)
{
    dialler_t *self = *dialler;
    if (!self) {
        return;
    }
    for (link_t *link = LIST_FIRST(&self->links), *next = NULL; link; link = next) {
        next = LIST_NEXT(link, siblings);
        free_link(link);
    }
    resolver_destroy(&self->resolver);
    free(self);
    *dialler = NULL;
}
