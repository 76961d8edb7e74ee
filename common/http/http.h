/* An HTTP server on the service's loop. A handler may answer at once or later, but must answer. */
#pragma once

#include "common/base/buffer.h"
#include "proto/domain.pb-c.h"

#include <event2/event.h>
#include <stdbool.h>

#define HTTP_PLAIN_TEXT "text/plain; charset=utf-8"

enum {
    HTTP_MAX_BODY_BYTES = 1 << 20
};

typedef struct http http_t;

/* One request. It and its arena last until it is answered, or until its stream closes. */
typedef struct {
    arena_t *arena;
    const char *method; /* HEAD appears as GET */
    const char *path;   /* still percent-encoded, so that %2F does not split it */
    buffer_t body;
    /* NULL unless it came over the bus (relayed.h). Then other copies of it may come, with the same
     * id, and its answer cannot be a stream. */
    const char *relay_id;
    const char *operation; /* its name in the metrics; `other` until the handler knows better */
} http_request_t;

typedef struct {
    const char *name;
    const char *value;
} http_pair_t;

typedef void http_handler_fn(void *context, http_request_t *request);

/* Exits with a message if it cannot listen. */
http_t *http_new(struct event_base *loop, const char *address, http_handler_fn *handler,
                 void *context);
/* Counts its requests in the metrics, and as the queue `requests`. */
void http_measure(http_t *http);
/* The one that it listens on, which the system chooses if the address gave 0. */
int http_port(const http_t *http);
/* Refuses new requests and ends the streams. */
void http_drain(http_t *http);
/* No request waits for its answer. */
bool http_idle(const http_t *http);
/* Answers 503 to whatever still waits: its handler must not be resumed afterwards. */
void http_destroy(http_t **owner);

/* For a request that looks at the queues, so that it does not find itself in one. */
void http_leave_queue(const http_request_t *request);
/* "" if the request has none. */
const char *http_header(const http_request_t *request, const char *name);
/* The query's parameters, still percent-encoded. */
http_pair_t *http_parameters(const http_request_t *request, size_t *count);
/* Undoes percent-encoding. NULL unless the result is UTF-8 without NUL. */
const char *http_decode(arena_t *arena, const char *encoded, size_t size);

/* Adds a header to the coming answer. Neither text is copied. */
void http_add_header(http_request_t *request, const char *name, const char *value);
void http_answer(http_request_t *request, int status, const char *content_type, const char *body);
/* Answers 200 with bytes that last as long as the program, and so are not copied. */
void http_answer_constant(http_request_t *request, const char *content_type, const char *bytes,
                          size_t size);
void http_answer_json(http_request_t *request, int status, const void *message);
void http_answer_problem(http_request_t *request, const Problem *problem);

typedef struct {
    /* Everything written so far has gone to the socket. */
    void (*on_drained)(void *context);
    /* The client left or the stream ended. The request is gone once this returns. */
    void (*on_closed)(void *context);
    void *context;
} http_stream_handlers_t;

/* Answers 200 with a body that is written piece by piece. */
void http_stream_open(http_request_t *request, const char *content_type,
                      http_stream_handlers_t handlers);
/* Never refuses: the writer bounds the stream by watching its backlog. */
void http_stream_write(http_request_t *request, const char *bytes, size_t size);
size_t http_stream_backlog(const http_request_t *request);
/* Closes the stream once its backlog is sent. Later writes are dropped. */
void http_stream_end(http_request_t *request);
