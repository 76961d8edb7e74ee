/* Envelopes between services, over ZeroMQ.
 *
 * A listener binds one socket in a door's folder, and a dialler connects to every socket that it
 * finds there. Each door has a folder of its own so that access can be given door by door.
 * Sending never blocks and promises nothing: what is sent to one peer during a turn of the loop
 * leaves as one frame, and is dropped if the peer is absent or full. */
#pragma once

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

/* Both exit with a message if the door cannot be used. They start ZeroMQ's threads.
 * `name` is what the other side sees as `peer`, and must be unique behind the door. */
bus_t *bus_listen(const service_t *service, bus_door_t door, bus_handlers_t handlers);
bus_t *bus_dial(const service_t *service, bus_door_t door, const char *name,
                bus_handlers_t handlers);
void bus_destroy(bus_t **bus);

/* `message` is of any type that an Envelope holds. False if the peer is absent. */
bool bus_send(bus_t *bus, const char *peer, const void *message);
/* To every present peer that is of this service, such as "gateway". */
void bus_broadcast(bus_t *bus, const char *service_name, const void *message);

/* The present peer that every dialler picks for this key, or NULL if none is present. Routing a
 * task's messages to one engine keeps that engine's cache warm; nothing depends on it.
 * The name lasts until the loop's next callback. */
const char *bus_route(bus_t *bus, const char *key);
