#include "common/bus/zap.h"

#include <czmq.h>
#include <sodium.h>

/* The frames of a request, as RFC 27 of ZeroMQ orders them. */
enum {
    FRAME_VERSION,
    FRAME_REQUEST_ID,
    FRAME_DOMAIN,
    FRAME_ADDRESS,
    FRAME_ROUTE,
    FRAME_MECHANISM,
    FRAME_KEY,
    FRAME_COUNT
};

struct zap {
    zsock_t *socket;
    struct event *signalled;
    bus_key_t service_key;
    bool admits_others;
};

/* Leaves `user` empty to refuse. */
static void identify(const zap_t *zap, zframe_t *const *frames, char user[KEY_TEXT_SIZE])
{
    if (!frames[FRAME_KEY] || zframe_size(frames[FRAME_KEY]) != KEY_BYTES ||
        !zframe_streq(frames[FRAME_MECHANISM], "CURVE")) {
        return;
    }
    const uint8_t *key = zframe_data(frames[FRAME_KEY]);
    if (sodium_memcmp(key, zap->service_key.bytes, KEY_BYTES) == 0) {
        snprintf(user, KEY_TEXT_SIZE, ZAP_USER_SERVICE);
    } else if (zap->admits_others) {
        sodium_bin2hex(user, KEY_TEXT_SIZE, key, KEY_BYTES);
    }
}

static void answer(const zap_t *zap, zmsg_t *request)
{
    zframe_t *frames[FRAME_COUNT] = {zmsg_first(request)};
    for (size_t i = 1; i < FRAME_COUNT && frames[i - 1]; i++) {
        frames[i] = zmsg_next(request);
    }
    char user[KEY_TEXT_SIZE] = "";
    identify(zap, frames, user);
    zsock_send(zap->socket, "sfsssz", "1.0", frames[FRAME_REQUEST_ID], *user ? "200" : "400",
               *user ? "OK" : "unknown key", user);
}

static void on_signalled(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    const zap_t *zap = context;
    while (zsock_events(zap->socket) & ZMQ_POLLIN) {
        zmsg_t *request = zmsg_recv(zap->socket);
        if (request) {
            answer(zap, request);
        }
        zmsg_destroy(&request);
    }
}

zap_t *zap_new(struct event_base *loop, const bus_key_t *service_key, bool admits_others)
{
    zap_t *zap = memory_new(sizeof *zap);
    zap->service_key = *service_key;
    zap->admits_others = admits_others;
    zap->socket = zsock_new_rep("inproc://zeromq.zap.01");
    assert(zap->socket);
    zap->signalled =
        event_new(loop, zsock_fd(zap->socket), EV_READ | EV_PERSIST, on_signalled, zap);
    event_add(zap->signalled, NULL);
    event_active(zap->signalled, EV_READ, 0);
    return zap;
}

void zap_destroy(zap_t **zap)
{
    if (*zap) {
        event_free((*zap)->signalled);
        zsock_destroy(&(*zap)->socket);
        free(*zap);
        *zap = NULL;
    }
}
