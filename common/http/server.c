/* libmicrohttpd on the service's loop. A request that waits is suspended, and libmicrohttpd never
 * ends a suspended one, so whoever holds it may rely on it until they answer. */
#include "common/http/exchange.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/http/listener.h"
#include "common/service/metrics.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 20000,
    /* These two are the last resort: a gateway shares out less than this among workspaces. */
    MAX_WAITING_REQUESTS = 16384,
    MAX_HELD_BODY_BYTES = 64 << 20,
    /* Bodies up to this size are always taken, so that stalled uploads cannot shut everyone out. */
    SMALL_BODY_BYTES = 4096,
    /* A client that is cut off while it sends never sees the refusal, so this much is read first.
     */
    MAX_DROPPED_BODY_BYTES = 64 << 20,
    IDLE_TIMEOUT_S = 120,
};

static Problem *too_large(arena_t *arena)
{
    return problem_new(arena, MHD_HTTP_CONTENT_TOO_LARGE, "body_too_large",
                       "the body is larger than %d bytes", HTTP_MAX_BODY_BYTES);
}

static Problem *refuse_as_busy(arena_t *arena)
{
    queue_refuse(QUEUE_REQUESTS);
    return problem_new(arena, MHD_HTTP_TOO_MANY_REQUESTS, "too_many_requests",
                       "the gateway has too many requests in flight; nothing was changed");
}

exchange_t *exchange_new(http_t *http)
{
    arena_t *arena = arena_new();
    exchange_t *exchange = ARENA_NEW(arena, exchange_t);
    exchange->request.arena = arena;
    exchange->request.operation = "other";
    exchange->http = http;
    LIST_INSERT_HEAD(&http->exchanges, exchange, link);
    return exchange;
}

static exchange_t *begin(http_t *http, struct MHD_Connection *connection, const char *method,
                         const char *path)
{
    exchange_t *exchange = exchange_new(http);
    exchange->request.method = text_equal(method, "HEAD") ? "GET" : method;
    exchange->request.path = path;
    exchange->connection = connection;

    int64_t announced = 0;
    if (text_to_integer(http_header(&exchange->request, "Content-Length"), &announced) &&
        announced > HTTP_MAX_BODY_BYTES &&
        (announced > MAX_DROPPED_BODY_BYTES || *http_header(&exchange->request, "Expect"))) {
        http_answer_problem(&exchange->request, too_large(exchange->request.arena));
    }
    return exchange;
}

static void drop_body(exchange_t *exchange)
{
    exchange->http->held_body_bytes -= exchange->request.body.size;
    buffer_free(&exchange->request.body);
}

void exchange_receive(exchange_t *exchange, const char *bytes, size_t size)
{
    http_t *http = exchange->http;
    exchange->received_bytes += size;
    if (exchange->refusal) {
        return;
    }
    if (exchange->received_bytes > HTTP_MAX_BODY_BYTES) {
        exchange->refusal = too_large(exchange->request.arena);
        drop_body(exchange);
    } else if (exchange->received_bytes > SMALL_BODY_BYTES &&
               http->held_body_bytes + size > MAX_HELD_BODY_BYTES) {
        exchange->refusal = refuse_as_busy(exchange->request.arena);
        drop_body(exchange);
    } else {
        http->held_body_bytes += size;
        buffer_append(&exchange->request.body, bytes, size);
    }
}

void exchange_handle(exchange_t *exchange)
{
    http_t *http = exchange->http;
    http_request_t *request = &exchange->request;
    exchange->handled = true;
    http->waiting_count++;
    if (http->measured) {
        exchange->handled_us = clock_monotonic_us();
        queue_enter(QUEUE_REQUESTS, &exchange->ticket);
    }
    if (exchange->refusal) {
        http_answer_problem(request, exchange->refusal);
    } else if (http->draining) {
        http_add_header(request, "Connection", "close");
        http_answer_problem(request, problem_new(request->arena, MHD_HTTP_SERVICE_UNAVAILABLE,
                                                 "unavailable", "the gateway is stopping"));
    } else if (http->waiting_count > MAX_WAITING_REQUESTS) {
        http_answer_problem(request, refuse_as_busy(request->arena));
    } else {
        http->handler(http->context, request);
    }
}

/* Called for the headers, for each piece of the body, at its end, and again after a resumption. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, UNUSED const char *version,
                                  const char *bytes, size_t *size, void **state)
{
    exchange_t *exchange = *state;
    if (!exchange) {
        *state = exchange = begin(context, connection, method, path);
    } else if (*size) {
        exchange_receive(exchange, bytes, *size);
        *size = 0;
        return exchange->received_bytes > MAX_DROPPED_BODY_BYTES ? MHD_NO : MHD_YES;
    } else if (!exchange->status) {
        exchange_handle(exchange);
    }
    if (exchange->status) {
        return MHD_queue_response(connection, (unsigned)exchange->status, exchange->response);
    }
    if (exchange->handled) {
        exchange_suspend(exchange);
    }
    return MHD_YES;
}

static void free_exchange(exchange_t *exchange)
{
    if (exchange->stream) {
        exchange_close_stream(exchange);
    }
    if (exchange->response) {
        MHD_destroy_response(exchange->response);
    }
    queue_leave(&exchange->ticket);
    drop_body(exchange);
    LIST_REMOVE(exchange, link);
    arena_t *arena = exchange->request.arena;
    arena_destroy(&arena);
}

static void on_completed(UNUSED void *context, UNUSED struct MHD_Connection *connection,
                         void **state, UNUSED enum MHD_RequestTerminationCode reason)
{
    if (*state) {
        free_exchange(*state);
    }
    *state = NULL;
}

static size_t leave_encoded(UNUSED void *context, UNUSED struct MHD_Connection *connection,
                            char *text)
{
    return strlen(text);
}

static void run(void *context)
{
    http_t *http = context;
    for (exchange_t *exchange; (exchange = LIST_FIRST(&http->answered_relays));) {
        LIST_REMOVE(exchange, answered);
        free_exchange(exchange);
    }
    MHD_run(http->daemon);
    MHD_UNSIGNED_LONG_LONG timeout_ms = 0;
    if (MHD_get_timeout(http->daemon, &timeout_ms) == MHD_YES) {
        alarm_after(http->timeout, (int64_t)timeout_ms);
    }
}

static void on_activity(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    run(context);
}

/* libmicrohttpd accepts until no descriptor is left. The database could then not be dialled, and
 * czmq aborts when it cannot make a socket. */
static intptr_t connection_limit(void)
{
    return MIN(MAX_CONNECTIONS, sysconf(_SC_OPEN_MAX) / 4 * 3);
}

http_t *http_new(struct event_base *loop, const char *address, http_handler_fn *handler,
                 void *context)
{
    http_t *http = memory_new(sizeof *http);
    *http = (http_t){.loop = loop, .handler = handler, .context = context};
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener_open(address), NULL},
        {MHD_OPTION_CONNECTION_LIMIT, connection_limit(), NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, NULL},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, NULL},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)leave_encoded, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    http->daemon = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
                                    on_request, http, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!http->daemon) {
        log_error("could not start the HTTP server on \"%s\"", address);
        exit(EXIT_FAILURE);
    }
    int descriptor = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    http->activity = event_new(loop, descriptor, EV_READ | EV_PERSIST, on_activity, http);
    event_add(http->activity, NULL);
    http->resumption = alarm_new(loop, run, http);
    http->timeout = alarm_new(loop, run, http);
    run(http); /* the first run puts the listening socket under epoll */
    return http;
}

void http_measure(http_t *http)
{
    http->measured = true;
    queue_set_capacity(QUEUE_REQUESTS, MAX_WAITING_REQUESTS);
    metric_set(METRIC_EVENT_STREAMS, NO_LABELS, 0);
}

int http_port(const http_t *http)
{
    return listener_port(MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_LISTEN_FD)->listen_fd);
}

void http_drain(http_t *http)
{
    http->draining = true;
    exchange_t *exchange = NULL;
    LIST_FOREACH(exchange, &http->exchanges, link)
    {
        if (exchange->stream) {
            http_stream_end(&exchange->request);
        }
    }
}

bool http_idle(const http_t *http)
{
    return http->waiting_count == 0;
}

void http_destroy(http_t **owner)
{
    http_t *http = *owner;
    if (!http) {
        return;
    }
    /* libmicrohttpd aborts if it is stopped with a connection suspended. */
    http_drain(http);
    exchange_t *exchange = NULL;
    LIST_FOREACH(exchange, &http->exchanges, link)
    {
        if (exchange->handled && !exchange->status) {
            http_answer_problem(&exchange->request,
                                problem_new(exchange->request.arena, MHD_HTTP_SERVICE_UNAVAILABLE,
                                            "outcome_unknown",
                                            "the gateway stopped before it learnt the outcome"));
        }
    }
    /* One run queues the last answers, and the next writes them. */
    run(http);
    run(http);
    event_free(http->activity);
    MHD_stop_daemon(http->daemon);
    alarm_destroy(&http->resumption);
    alarm_destroy(&http->timeout);
    free(http);
    *owner = NULL;
}
