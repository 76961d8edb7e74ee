/* Envelopes between services, over ZeroMQ.
 *
 * With --bus-dir, a listener binds one socket in a door's folder, and a dialler connects to every
 * socket that it finds there. Each door has a folder of its own so that access can be given door
 * by door. Otherwise a dialler connects over TCP to the addresses that it is given, where a port
 * (port.h) leads it to the door that its key is for. A listener may serve both ways.
 *
 * Sending never blocks and promises nothing: what is sent to one peer during a turn of the loop
 * leaves as one frame, and is dropped if the peer is absent or full. */
#pragma once

#include "common/bus/keys.h"
#include "common/service/service.h"
#include "proto/bus.pb-c.h"

typedef enum {
    BUS_DOOR_COMMANDS,    /* engines listen; gateways and projectors dial */
    BUS_DOOR_LAUNCHERS,   /* engines listen; launchers dial, each under its launcher id */
    BUS_DOOR_PROJECTIONS, /* projectors listen; gateways dial */
} bus_door_t;

/* The largest single message. Split anything that could be larger. */
enum {
    BUS_MAX_MESSAGE_BYTES = 8 << 20
};

typedef struct bus bus_t;

typedef struct {
    /* `peer` and `envelope` last only for the call. */
    void (*on_envelope)(void *context, const char *peer, const Envelope *envelope);
    /* Optional. Whatever was sent to a peer that left may be lost: send it to another. */
    void (*on_peer)(void *context, const char *peer, bool present);
    void *context;
} bus_handlers_t;

/* How a dialler without the bus secret gets in over TCP. Its texts must last as long as the bus. */
typedef struct {
    bus_credentials_t credentials;
    const char **seeds; /* HOST:PORT; each listener tells of the others */
    size_t seed_count;
    const char *join_token; /* or NULL */
    /* Optional. It gets the handlers' context, and may be called again and again. */
    void (*on_refused)(void *context, const Problem *refusal);
} bus_remote_t;

/* Decides who may speak under a name. `key` is in hexadecimal, or "" for one in the folder. */
typedef struct {
    bool (*admits)(void *context, const char *name, const char *key);
    /* Hears the small frames of those that it does not admit. Returns what to tell them, or NULL.
     */
    Problem *(*on_stranger)(void *context, const char *name, const char *key,
                            const Envelope *envelope);
    void *context;
} bus_guard_t;

/* These exit with a message if the door cannot be used. They start ZeroMQ's threads.
 * `name` is what the other side sees as `peer`, and must be unique behind the door. */
bus_t *bus_listen(const service_t *service, bus_door_t door, bus_handlers_t handlers);
bus_t *bus_dial(const service_t *service, bus_door_t door, const char *name,
                bus_handlers_t handlers);
bus_t *bus_dial_with(const service_t *service, bus_door_t door, const char *name,
                     bus_handlers_t handlers, const bus_remote_t *remote);
void bus_destroy(bus_t **bus);

/* The HOST:PORT of the door's listeners: a dialler dials them, and a listener tells its peers.
 * `context` is the bus, so that this can follow a membership. */
void bus_set_addresses(void *context, const char *const *addresses, size_t count);
void bus_guard(bus_t *bus, bus_guard_t guard);
/* Drops the peers that the guard no longer admits. */
void bus_review_peers(bus_t *bus);

/* `message` is of any type that an Envelope holds. False if there is no connection to the peer. */
bool bus_send(bus_t *bus, const char *peer, const void *message);
/* Without waiting for the end of the turn, so that it can also tell of a closed connection. */
bool bus_send_now(bus_t *bus, const char *peer, const void *message);
/* To every present peer that is of this service, such as "gateway". */
void bus_broadcast(bus_t *bus, const char *service_name, const void *message);

/* The present peer that every dialler picks for this key, or NULL if none is present. Routing a
 * task's messages to one engine keeps that engine's cache warm; nothing depends on it.
 * The name lasts until the loop's next callback. */
const char *bus_route(bus_t *bus, const char *key);
/* Any present peer, of this service unless that is NULL, so that a repeat may find another. */
const char *bus_route_at_random(bus_t *bus, const char *service_name);
