/* One ZeroMQ socket on the event loop. */
#pragma once

#include "common/bus/keys.h"

#include <event2/event.h>
#include <protobuf-c/protobuf-c.h>

typedef struct channel channel_t;

/* Where a frame came from. On a connected channel both texts are "". */
typedef struct {
    channel_t *channel;
    const char *route; /* chosen by the dialler */
    const char *user;  /* given by ZAP; "" over ipc */
} sender_t;

typedef struct {
    void (*on_frame)(void *context, const sender_t *sender, ProtobufCBinaryData frame);
    /* Optional: a connected channel has gained or lost its connection, or is full. */
    void (*on_writable)(void *context, bool writable);
    void *context;
} channel_handlers_t;

/* Both give NULL, and log why, if the endpoint cannot be used. The keys are NULL for ipc alone.
 * A channel bound with keys admits nobody unless a ZAP handler runs. */
channel_t *channel_bind(struct event_base *loop, const char *endpoint, const key_pair_t *keys,
                        channel_handlers_t handlers);
channel_t *channel_connect(struct event_base *loop, const char *endpoint, const char *route,
                           const bus_credentials_t *credentials, channel_handlers_t handlers);
void channel_destroy(channel_t **channel);

/* `route` is NULL on a connected channel. False if the peer is absent or full. */
bool channel_send(channel_t *channel, const char *route, const void *bytes, size_t size);
