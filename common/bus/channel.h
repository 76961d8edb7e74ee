/* One ZeroMQ socket on the event loop. */
#pragma once

#include <event2/event.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

typedef struct channel channel_t;

typedef struct {
    /* `sender` is the dialler's name on a bound channel, and NULL on a connected one. */
    void (*on_frame)(void *context, const char *sender, ProtobufCBinaryData frame);
    /* Optional: a connected channel has gained or lost its connection, or is full. */
    void (*on_writable)(void *context, bool writable);
    void *context;
} channel_handlers_t;

/* Both give NULL, and log why, if the endpoint cannot be used. */
channel_t *channel_bind(struct event_base *loop, const char *endpoint, channel_handlers_t handlers);
channel_t *channel_connect(struct event_base *loop, const char *endpoint, const char *name,
                           channel_handlers_t handlers);
void channel_destroy(channel_t **channel);

/* `recipient` is NULL on a connected channel. False if the peer is absent or full. */
bool channel_send(channel_t *channel, const char *recipient, const void *bytes, size_t size);
