/* Single HTTP exchanges on the event loop, through libcurl's multi-socket interface. It follows no
 * redirect and sets no time limit: both are the caller's. */
#pragma once

#include "common/base/buffer.h"

#include <event2/event.h>
#include <stdbool.h>

enum {
    /* A page of 100 pull requests is about 2 MB. */
    TRANSPORT_MAX_REPLY_BYTES = 8 << 20
};

typedef struct transport transport_t;
typedef struct transfer transfer_t;

typedef struct {
    const char *url;
    const char *const *headers;
    size_t header_count;
    const char *body; /* to POST, or NULL to GET */
    /* Only the status and headers matter: the exchange ends, whole, with the body's first bytes. */
    bool ignore_body;
} http_request_t;

/* Text that is absent is empty. */
typedef struct {
    long status;       /* 0 if there was no whole reply */
    const char *error; /* why, in libcurl's fixed words */
    bool too_large;
    const char *body;
    size_t body_size;
    const char *etag;
    const char *link;
    const char *location;
    const char *retry_after;
    const char *limit_remaining;
    const char *limit_size;
    const char *limit_reset;
} http_reply_t;

/* `reply` lasts for the call, and the transfer is gone. */
typedef void transfer_fn(void *context, const http_reply_t *reply);

/* This sets up libcurl and TLS, which costs memory. Destroy it only once no transfer is left. */
transport_t *transport_new(struct event_base *loop);
void transport_destroy(transport_t **transport);

/* Copies the request. `done` is called later, unless the transfer is cancelled. */
transfer_t *transfer_start(transport_t *transport, const http_request_t *request, transfer_fn *done,
                           void *context);
void transfer_cancel(transfer_t **transfer);
