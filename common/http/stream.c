/* Bodies that are written piece by piece. A stream with nothing to send is suspended. */
#include "common/http/exchange.h"
#include "common/service/metrics.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

/* Used only for HTTP/1.0: chunks are built in the connection's own memory. */
enum {
    BLOCK_BYTES = 1024
};

size_t http_stream_backlog(const http_request_t *request)
{
    const stream_t *stream = ((const exchange_t *)request)->stream;
    return stream->backlog.size - stream->sent_bytes;
}

static ssize_t give_bytes(void *context, UNUSED uint64_t position, char *into, size_t capacity)
{
    exchange_t *exchange = context;
    stream_t *stream = exchange->stream;
    size_t size = http_stream_backlog(&exchange->request);
    if (size == 0 && stream->ended) {
        return MHD_CONTENT_READER_END_OF_STREAM;
    }
    if (size == 0) {
        exchange_suspend(exchange);
        return 0;
    }
    size = size < capacity ? size : capacity;
    memcpy(into, stream->backlog.bytes + stream->sent_bytes, size);
    stream->sent_bytes += size;
    if (stream->sent_bytes == stream->backlog.size) {
        queue_leave(&stream->ticket);
        buffer_free(&stream->backlog);
        stream->sent_bytes = 0;
        stream->handlers.on_drained(stream->handlers.context);
    } else if (stream->sent_bytes > stream->backlog.size / 2) {
        buffer_consume(&stream->backlog, stream->sent_bytes);
        stream->sent_bytes = 0;
    }
    return (ssize_t)size;
}

/* libmicrohttpd does not notice that a suspended connection's client has left. */
static void on_readable(evutil_socket_t socket, UNUSED short what, void *context)
{
    exchange_t *exchange = context;
    char byte = 0;
    ssize_t peeked = recv(socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    if (peeked < 0 && (errno == EAGAIN || errno == EINTR)) {
        return;
    }
    /* Pipelined data would ring for ever. Such a client's leaving shows at the next write. */
    event_del(exchange->stream->departure);
    if (peeked <= 0) {
        http_stream_end(&exchange->request);
    }
}

void http_stream_open(http_request_t *request, const char *content_type,
                      http_stream_handlers_t handlers)
{
    exchange_t *exchange = (exchange_t *)request;
    int socket = MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                     ->connect_fd;
    stream_t *stream = exchange->stream = ARENA_NEW(request->arena, stream_t);
    stream->handlers = handlers;
    metric_add(METRIC_EVENT_STREAMS, NO_LABELS, 1);
    stream->ended = exchange->http->draining;
    stream->departure =
        event_new(exchange->http->loop, socket, EV_READ | EV_PERSIST, on_readable, exchange);
    event_add(stream->departure, NULL);
    http_add_header(request, "X-Accel-Buffering", "no"); /* or nginx would hold events back */
    exchange_answer(exchange, MHD_HTTP_OK, content_type,
                    MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, give_bytes,
                                                      exchange, NULL));
}

void http_stream_write(http_request_t *request, const char *bytes, size_t size)
{
    exchange_t *exchange = (exchange_t *)request;
    if (size && !exchange->stream->ended) {
        queue_enter(QUEUE_EVENT_STREAMS, &exchange->stream->ticket);
        buffer_append(&exchange->stream->backlog, bytes, size);
        exchange_resume(exchange);
    }
}

void http_stream_end(http_request_t *request)
{
    exchange_t *exchange = (exchange_t *)request;
    exchange->stream->ended = true;
    exchange_resume(exchange);
}

void exchange_close_stream(exchange_t *exchange)
{
    stream_t *stream = exchange->stream;
    stream->ended = true;
    stream->handlers.on_closed(stream->handlers.context);
    metric_add(METRIC_EVENT_STREAMS, NO_LABELS, -1);
    queue_leave(&stream->ticket);
    event_free(stream->departure);
    buffer_free(&stream->backlog);
}
