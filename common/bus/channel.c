#include "common/bus/channel.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/bus/bus.h"
#include "common/service/alarm.h"

#include <czmq.h>

enum {
    MAX_FRAME_BYTES = 2 * BUS_MAX_MESSAGE_BYTES,
    MAX_QUEUED_FRAMES = 1000,
    MAX_ROUTE_BYTES = 255,
    FRAMES_PER_TURN = 64,
    RECONNECT_MS = 20,
    LINGER_MS = 200, /* lets a stopping service's last replies out */
    LONGEST_TCP_RECONNECT_MS = 250,
    TCP_CONNECT_TIMEOUT_MS = 1000,
    /* A connection on which nothing gets through is dropped, since TCP's own retries soon come
     * minutes apart. */
    TCP_STALL_LIMIT_MS = 5000,
    OPTION_ZAP_ENFORCE_DOMAIN = 93, /* libzmq has it, but declares it only as a draft */
};

static const char ZAP_DOMAIN[] = "slipway";

struct channel {
    zsock_t *socket;
    void *handle; /* the socket as libzmq knows it */
    bool bound;
    bool asks_zap;
    bool writable;
    struct event *signalled;
    alarm_t *recheck;
    channel_handlers_t handlers;
};

static void receive_frame(channel_t *channel)
{
    char route[MAX_ROUTE_BYTES + 1] = "";
    int size = channel->bound ? zmq_recv(channel->handle, route, MAX_ROUTE_BYTES, ZMQ_DONTWAIT) : 0;
    if (size < 0) {
        return;
    }
    bool sound = strlen(route) == (size_t)size;
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    bool more = true;
    while (more && zmq_msg_recv(&frame, channel->handle, ZMQ_DONTWAIT) >= 0) {
        more = zmq_msg_more(&frame);
        ProtobufCBinaryData bytes = {.len = zmq_msg_size(&frame), .data = zmq_msg_data(&frame)};
        sender_t sender = {channel, route, ""};
        if (channel->asks_zap) {
            sender.user = text_or(zmq_msg_gets(&frame, "User-Id"), "");
        }
        if (sound) {
            channel->handlers.on_frame(channel->handlers.context, &sender, bytes);
        }
    }
    zmq_msg_close(&frame);
}

/* ZeroMQ's descriptor only says that the socket's state may have changed. */
static void check_socket(void *context)
{
    channel_t *channel = context;
    for (int turn = 0; turn < FRAMES_PER_TURN; turn++) {
        int events = zsock_events(channel->socket);
        bool writable = events & ZMQ_POLLOUT;
        if (writable != channel->writable && channel->handlers.on_writable) {
            channel->writable = writable;
            channel->handlers.on_writable(channel->handlers.context, writable);
        }
        if (!(events & ZMQ_POLLIN)) {
            return;
        }
        receive_frame(channel);
    }
    alarm_after(channel->recheck, 0);
}

static void on_signalled(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    check_socket(context);
}

static channel_t *channel_new(struct event_base *loop, int type, channel_handlers_t handlers)
{
    channel_t *channel = memory_new(sizeof *channel);
    channel->handlers = handlers;
    channel->bound = type == ZMQ_ROUTER;
    channel->socket = zsock_new(type);
    channel->handle = zsock_resolve(channel->socket);
    zsock_set_maxmsgsize(channel->socket, MAX_FRAME_BYTES);
    zsock_set_sndhwm(channel->socket, MAX_QUEUED_FRAMES);
    zsock_set_rcvhwm(channel->socket, MAX_QUEUED_FRAMES);
    zsock_set_linger(channel->socket, LINGER_MS);
    channel->signalled =
        event_new(loop, zsock_fd(channel->socket), EV_READ | EV_PERSIST, on_signalled, channel);
    event_add(channel->signalled, NULL);
    channel->recheck = alarm_new(loop, check_socket, channel);
    alarm_soon(channel->recheck);
    return channel;
}

/* A socket that could not be secured must not be used at all. */
static void require_option(const channel_t *channel, int option, const void *value, size_t size)
{
    if (zmq_setsockopt(channel->handle, option, value, size) != 0) {
        log_error("cannot run the bus over TCP: this ZeroMQ lacks CURVE, or is older than 4.3");
        exit(EXIT_FAILURE);
    }
}

static void require_number(const channel_t *channel, int option, int value)
{
    require_option(channel, option, &value, sizeof value);
}

static void prepare_tcp(const channel_t *channel, const char *endpoint, const key_pair_t *keys)
{
    require_option(channel, ZMQ_CURVE_PUBLICKEY, keys->public_key.bytes, KEY_BYTES);
    require_option(channel, ZMQ_CURVE_SECRETKEY, keys->secret_key.bytes, KEY_BYTES);
    require_number(channel, ZMQ_IPV6, strchr(endpoint, '[') != NULL);
    require_number(channel, ZMQ_TCP_MAXRT, TCP_STALL_LIMIT_MS);
    require_number(channel, ZMQ_HANDSHAKE_IVL, TCP_STALL_LIMIT_MS);
    require_number(channel, ZMQ_TCP_KEEPALIVE, 1);
    require_number(channel, ZMQ_TCP_KEEPALIVE_IDLE, TCP_STALL_LIMIT_MS / 1000);
}

channel_t *channel_bind(struct event_base *loop, const char *endpoint, const key_pair_t *keys,
                        channel_handlers_t handlers)
{
    channel_t *channel = channel_new(loop, ZMQ_ROUTER, handlers);
    if (keys) {
        channel->asks_zap = true;
        prepare_tcp(channel, endpoint, keys);
        require_number(channel, ZMQ_CURVE_SERVER, 1);
        require_option(channel, ZMQ_ZAP_DOMAIN, ZAP_DOMAIN, strlen(ZAP_DOMAIN));
        require_number(channel, OPTION_ZAP_ENFORCE_DOMAIN, 1);
    }
    /* Report an absent peer instead of dropping silently, and let one that connects again keep its
     * route. */
    zsock_set_router_mandatory(channel->socket, 1);
    zsock_set_router_handover(channel->socket, 1);
    if (zsock_bind(channel->socket, "%s", endpoint) < 0) {
        log_error("could not listen on the bus at %s: %s", endpoint, zmq_strerror(errno));
        channel_destroy(&channel);
    }
    return channel;
}

channel_t *channel_connect(struct event_base *loop, const char *endpoint, const char *route,
                           const bus_credentials_t *credentials, channel_handlers_t handlers)
{
    channel_t *channel = channel_new(loop, ZMQ_DEALER, handlers);
    zsock_set_identity(channel->socket, route);
    if (credentials) {
        prepare_tcp(channel, endpoint, &credentials->own);
        require_option(channel, ZMQ_CURVE_SERVERKEY, credentials->listener.bytes, KEY_BYTES);
        require_number(channel, ZMQ_CONNECT_TIMEOUT, TCP_CONNECT_TIMEOUT_MS);
        require_number(channel, ZMQ_RECONNECT_IVL_MAX, LONGEST_TCP_RECONNECT_MS);
    }
    /* Queue nothing for an absent peer. This also makes "writable" mean "connected". */
    zsock_set_immediate(channel->socket, 1);
    zsock_set_reconnect_ivl(channel->socket, RECONNECT_MS);
    if (zsock_connect(channel->socket, "%s", endpoint) < 0) {
        log_error("could not dial on the bus: %s", zmq_strerror(errno));
        channel_destroy(&channel);
    }
    return channel;
}

void channel_destroy(channel_t **channel)
{
    if (*channel) {
        event_free((*channel)->signalled);
        alarm_destroy(&(*channel)->recheck);
        zsock_destroy(&(*channel)->socket);
        free(*channel);
        *channel = NULL;
    }
}

bool channel_send(channel_t *channel, const char *route, const void *bytes, size_t size)
{
    /* A send can swallow the signal for input that is already queued. */
    alarm_soon(channel->recheck);
    if (route && zmq_send(channel->handle, route, strlen(route), ZMQ_DONTWAIT | ZMQ_SNDMORE) < 0) {
        return false;
    }
    return zmq_send(channel->handle, bytes, size, ZMQ_DONTWAIT) >= 0;
}
