/* Reading one request, and answering it. */
#include "common/http/exchange.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "common/service/metrics.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    arena_t *arena;
    http_pair_t *pairs;
    size_t count;
} parameters_t;

void exchange_suspend(exchange_t *exchange)
{
    exchange->suspended = true;
    MHD_suspend_connection(exchange->connection);
}

void exchange_resume(exchange_t *exchange)
{
    if (exchange->suspended) {
        exchange->suspended = false;
        MHD_resume_connection(exchange->connection);
        alarm_soon(exchange->http->resumption);
    }
}

void http_leave_queue(const http_request_t *request)
{
    queue_leave(&((exchange_t *)request)->ticket);
}

const char *http_header(const http_request_t *request, const char *name)
{
    const exchange_t *exchange = (const exchange_t *)request;
    if (exchange->relay) {
        return relay_header(exchange, name);
    }
    return text_or(MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name), "");
}

static enum MHD_Result add_parameter(void *context, UNUSED enum MHD_ValueKind kind,
                                     const char *name, const char *value)
{
    parameters_t *parameters = context;
    if (!text_empty(name)) {
        http_pair_t pair = {name, text_or(value, "")};
        ARENA_PUSH(parameters->arena, parameters->pairs, parameters->count, pair);
    }
    return MHD_YES;
}

http_pair_t *exchange_values(const exchange_t *exchange, enum MHD_ValueKind kind, size_t *count)
{
    if (exchange->relay) {
        return relay_values(exchange, kind, count);
    }
    parameters_t parameters = {.arena = exchange->request.arena};
    MHD_get_connection_values(exchange->connection, kind, add_parameter, &parameters);
    *count = parameters.count;
    return parameters.pairs;
}

http_pair_t *http_parameters(const http_request_t *request, size_t *count)
{
    return exchange_values((const exchange_t *)request, MHD_GET_ARGUMENT_KIND, count);
}

const char *http_decode(arena_t *arena, const char *encoded, size_t size)
{
    char *text = arena_copy(arena, encoded, size);
    size = MHD_http_unescape(text);
    return text_valid_prefix(text, size) == size ? text : NULL;
}

void http_add_header(http_request_t *request, const char *name, const char *value)
{
    exchange_t *exchange = (exchange_t *)request;
    http_pair_t header = {name, value};
    ARENA_PUSH(request->arena, exchange->headers, exchange->header_count, header);
}

static void measure(exchange_t *exchange)
{
    char code[sizeof "-2147483648"];
    snprintf(code, sizeof code, "%d", exchange->status);
    const char *operation = exchange->request.operation;
    metric_count(METRIC_HTTP_REQUESTS, LABELS(operation, code));
    if (exchange->handled) {
        metric_observe(METRIC_HTTP_REQUEST_SECONDS, LABELS(operation),
                       clock_seconds_since(exchange->handled_us));
    }
    queue_leave(&exchange->ticket);
}

void exchange_settle(exchange_t *exchange, int status)
{
    exchange->status = status;
    if (exchange->http->measured) {
        measure(exchange);
    }
    exchange->http->waiting_count -= exchange->handled;
}

void exchange_answer(exchange_t *exchange, int status, const char *content_type,
                     struct MHD_Response *response)
{
    assert(response && !exchange->status);
    MHD_add_response_header(response, "Content-Type", content_type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    for (size_t i = 0; i < exchange->header_count; i++) {
        MHD_add_response_header(response, exchange->headers[i].name, exchange->headers[i].value);
    }
    if (!MHD_get_response_header(response, "Cache-Control")) {
        MHD_add_response_header(response, "Cache-Control", "no-store");
    }
    exchange->response = response;
    exchange_settle(exchange, status);
    exchange_resume(exchange);
}

static void answer_bytes(http_request_t *request, int status, const char *content_type,
                         const char *bytes, size_t size, enum MHD_ResponseMemoryMode mode)
{
    exchange_t *exchange = (exchange_t *)request;
    if (!exchange->relay) {
        exchange_answer(exchange, status, content_type,
                        MHD_create_response_from_buffer(size, (void *)bytes, mode));
        return;
    }
    relay_answer(exchange, status, content_type, bytes, size);
    if (mode == MHD_RESPMEM_MUST_FREE) {
        free((void *)bytes);
    }
}

void http_answer(http_request_t *request, int status, const char *content_type, const char *body)
{
    answer_bytes(request, status, content_type, body, strlen(body), MHD_RESPMEM_MUST_COPY);
}

void http_answer_constant(http_request_t *request, const char *content_type, const char *bytes,
                          size_t size)
{
    answer_bytes(request, MHD_HTTP_OK, content_type, bytes, size, MHD_RESPMEM_PERSISTENT);
}

static void answer_message(http_request_t *request, int status, const char *content_type,
                           const void *message)
{
    buffer_t json = {0};
    transcode_write(&json, message);
    buffer_append_text(&json, "\n");
    answer_bytes(request, status, content_type, json.bytes, json.size, MHD_RESPMEM_MUST_FREE);
}

void http_answer_json(http_request_t *request, int status, const void *message)
{
    answer_message(request, status, "application/json", message);
}

void http_answer_problem(http_request_t *request, const Problem *problem)
{
    Problem shown = *problem;
    if (shown.status < MHD_HTTP_BAD_REQUEST || shown.status > 599) {
        shown.status = MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
    shown.type = "about:blank";
    shown.title = MHD_get_reason_phrase_for((unsigned)shown.status);
    if (shown.status == MHD_HTTP_UNAUTHORIZED) {
        http_add_header(request, "WWW-Authenticate", "Bearer");
    }
    if (shown.status == MHD_HTTP_TOO_MANY_REQUESTS ||
        shown.status == MHD_HTTP_SERVICE_UNAVAILABLE) {
        http_add_header(request, "Retry-After", "1");
    }
    answer_message(request, shown.status, "application/problem+json", &shown);
}
