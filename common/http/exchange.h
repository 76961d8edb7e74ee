/* What the files of this folder share. Nothing outside it includes this. */
#pragma once

#include "common/http/http.h"
#include "common/service/alarm.h"
#include "common/service/queue_meter.h"

#include <microhttpd.h>
#include <sys/queue.h>

typedef struct {
    http_stream_handlers_t handlers;
    buffer_t backlog;
    size_t sent_bytes;     /* of the backlog */
    queue_ticket_t ticket; /* while it has a backlog */
    struct event *departure;
    bool ended;
} stream_t;

typedef struct exchange {
    http_request_t request; /* first, so that each pointer is also the other */
    http_t *http;
    struct MHD_Connection *connection; /* or else */
    struct relay *relay;
    bool unserved; /* a relayed one that the handler never saw */
    LIST_ENTRY(exchange) answered;
    LIST_ENTRY(exchange) link;
    size_t received_bytes;
    const Problem *refusal; /* set while the rest of a body is being dropped */
    bool handled;
    int64_t handled_us;
    queue_ticket_t ticket;
    bool suspended;
    http_pair_t *headers;
    size_t header_count;
    int status; /* zero until it is answered */
    struct MHD_Response *response;
    stream_t *stream;
} exchange_t;

struct http {
    struct event_base *loop;
    struct MHD_Daemon *daemon;
    struct event *activity;
    alarm_t *resumption;
    alarm_t *timeout;
    http_handler_fn *handler;
    void *context;
    LIST_HEAD(, exchange) exchanges;
    LIST_HEAD(, exchange) answered_relays; /* the next run frees them */
    size_t waiting_count;                  /* handled and not yet answered */
    size_t held_body_bytes;
    bool measured;
    bool draining;
};

exchange_t *exchange_new(http_t *http);
void exchange_receive(exchange_t *exchange, const char *bytes, size_t size);
void exchange_handle(exchange_t *exchange);
/* Its headers or its parameters. */
http_pair_t *exchange_values(const exchange_t *exchange, enum MHD_ValueKind kind, size_t *count);

/* What stands in for libmicrohttpd in a relayed exchange. */
http_pair_t *relay_values(const exchange_t *exchange, enum MHD_ValueKind kind, size_t *count);
const char *relay_header(const exchange_t *exchange, const char *name);
void relay_answer(exchange_t *exchange, int status, const char *content_type, const char *bytes,
                  size_t size);

/* Counts it as answered. */
void exchange_settle(exchange_t *exchange, int status);
/* Takes the response. */
void exchange_answer(exchange_t *exchange, int status, const char *content_type,
                     struct MHD_Response *response);
void exchange_suspend(exchange_t *exchange);
/* Does nothing unless it is suspended. */
void exchange_resume(exchange_t *exchange);
/* Tells a stream's owner that it has closed, and frees it. */
void exchange_close_stream(exchange_t *exchange);
