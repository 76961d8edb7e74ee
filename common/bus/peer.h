/* What the files of this folder share. Nothing outside it includes this. */
#pragma once

#include "common/base/buffer.h"
#include "common/bus/bus.h"
#include "common/bus/channel.h"
#include "common/bus/door.h"
#include "common/service/alarm.h"
#include "common/service/table.h"

#include <sodium.h>
#include <sys/queue.h>

/* A dialler's route is its name, this, and a random number. A listener lets a new connection take
 * over a route, so nobody else must be able to guess one. */
#define ROUTE_SEPARATOR '#'

enum {
    SILENCE_LIMIT_MS = 5000
};

typedef struct peer {
    LIST_ENTRY(peer) siblings;
    LIST_ENTRY(peer) unflushed; /* linked while its outbox is not empty */
    bus_t *bus;
    char *name;
    char service[32];
    unsigned char affinity_seed[crypto_shorthash_KEYBYTES];
    channel_t *channel;      /* not its own; NULL while it cannot be reached */
    char *route;             /* for a listener's peers */
    char key[KEY_TEXT_SIZE]; /* likewise */
    bool present;
    int64_t heard_ms;
    buffer_t outbox;
} peer_t;

struct bus {
    const service_t *service;
    char *name;
    bus_handlers_t handlers;
    door_t *door; /* NULL without --bus-dir */
    zhashx_t *by_name;
    LIST_HEAD(, peer) peers;
    LIST_HEAD(, peer) unflushed;
    arena_t *scratch;
    alarm_t *flush;
    alarm_t *upkeep;
    int64_t kept_up_ms;
    arena_t *address_arena;
    const char **addresses;
    size_t address_count;
    /* A listener's. */
    channel_t *local_channel;
    bus_guard_t guard;
    /* A dialler's. */
    struct dialler *dialler;
};

bus_t *bus_new(const service_t *service, bus_door_t door, const char *name, bus_handlers_t handlers,
               alarm_fn *keep_up);
/* Exits with a message if the bus secret is missing or short. */
void bus_require_secret(const service_t *service);
/* Call it at each upkeep. Time in which this process did not run is no silence of its peers. */
void bus_excuse_own_stall(bus_t *bus, int64_t period_ms);

peer_t *peer_add(bus_t *bus, const char *name);
/* Tells the handlers that it has left, and frees it. */
void peer_remove(peer_t *peer);
void peer_set_present(peer_t *peer, bool present);
void peer_post(peer_t *peer, const void *message);
/* Sends a Hello at once, on a connection that has no peer. */
void hello_send(channel_t *channel, const char *route, const Hello *hello);

/* `context` is the bus. */
void listener_take_frame(void *context, const sender_t *sender, ProtobufCBinaryData frame);
void dialler_destroy(struct dialler **dialler);
