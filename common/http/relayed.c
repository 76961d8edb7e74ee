#include "common/http/relayed.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/http/exchange.h"

#include <strings.h>

enum {
    MAX_RESPONSE_BYTES = 7 << 20 /* fits one message of the bus */
};

struct relay {
    const RelayedRequest *request;
    const char *peer;
    http_relay_fn *respond;
    void *context;
};

static HttpField **pack_fields(arena_t *arena, const http_pair_t *pairs, size_t count)
{
    HttpField **fields = ARENA_ARRAY(arena, HttpField *, count);
    for (size_t i = 0; i < count; i++) {
        fields[i] = PROTO_NEW(arena, http_field);
        fields[i]->name = pairs[i].name;
        fields[i]->value = pairs[i].value;
    }
    return fields;
}

RelayedRequest *http_pack_request(const http_request_t *request)
{
    RelayedRequest *packed = PROTO_NEW(request->arena, relayed_request);
    packed->method = request->method;
    packed->path = request->path;
    const http_pair_t *pairs = http_parameters(request, &packed->n_parameters);
    packed->parameters = pack_fields(request->arena, pairs, packed->n_parameters);
    pairs = exchange_values((const exchange_t *)request, MHD_HEADER_KIND, &packed->n_headers);
    packed->headers = pack_fields(request->arena, pairs, packed->n_headers);
    packed->body = (ProtobufCBinaryData){request->body.size, (uint8_t *)request->body.bytes};
    return packed;
}

void http_answer_relayed(http_request_t *request, const RelayedResponse *response)
{
    for (size_t i = 0; i < response->n_headers; i++) {
        http_add_header(request, response->headers[i]->name, response->headers[i]->value);
    }
    exchange_answer((exchange_t *)request, response->status, response->content_type,
                    MHD_create_response_from_buffer(response->body.len, response->body.data,
                                                    MHD_RESPMEM_MUST_COPY));
}

http_pair_t *relay_values(const exchange_t *exchange, enum MHD_ValueKind kind, size_t *count)
{
    const RelayedRequest *request = exchange->relay->request;
    HttpField *const *fields = kind == MHD_HEADER_KIND ? request->headers : request->parameters;
    *count = kind == MHD_HEADER_KIND ? request->n_headers : request->n_parameters;
    http_pair_t *pairs = ARENA_ARRAY(exchange->request.arena, http_pair_t, *count);
    for (size_t i = 0; i < *count; i++) {
        pairs[i] = (http_pair_t){fields[i]->name, fields[i]->value};
    }
    return pairs;
}

const char *relay_header(const exchange_t *exchange, const char *name)
{
    const RelayedRequest *request = exchange->relay->request;
    for (size_t i = 0; i < request->n_headers; i++) {
        if (strcasecmp(request->headers[i]->name, name) == 0) {
            return request->headers[i]->value;
        }
    }
    return "";
}

void relay_answer(exchange_t *exchange, int status, const char *content_type, const char *bytes,
                  size_t size)
{
    arena_t *arena = exchange->request.arena;
    if (size > MAX_RESPONSE_BYTES) {
        Problem *problem = problem_new(arena, MHD_HTTP_BAD_GATEWAY, "response_too_large",
                                       "the response is too large to pass through a launcher");
        http_answer_problem(&exchange->request, problem_with_hint(problem, "Ask for less."));
        return;
    }
    const struct relay *relay = exchange->relay;
    RelayedResponse response = RELAYED_RESPONSE__INIT;
    response.id = relay->request->id;
    response.launcher_id = relay->request->launcher_id;
    response.status = status;
    response.unserved = exchange->unserved;
    response.content_type = content_type;
    response.headers = pack_fields(arena, exchange->headers, exchange->header_count);
    response.n_headers = exchange->header_count;
    response.body = (ProtobufCBinaryData){size, (uint8_t *)bytes};
    relay->respond(relay->context, relay->peer, &response);
    exchange_settle(exchange, status);
    /* Its handler may still be using it. */
    LIST_INSERT_HEAD(&exchange->http->answered_relays, exchange, answered);
    alarm_soon(exchange->http->resumption);
}

void http_serve_relayed(http_t *http, const RelayedRequest *request, const char *peer,
                        http_relay_fn *respond, void *context)
{
    exchange_t *exchange = exchange_new(http);
    arena_t *arena = exchange->request.arena;
    struct relay *relay = exchange->relay = ARENA_NEW(arena, struct relay);
    RelayedRequest bodiless = *request;
    bodiless.body = (ProtobufCBinaryData){0};
    *relay =
        (struct relay){proto_copy(arena, &bodiless), arena_text(arena, peer), respond, context};
    exchange->request.relay_id = relay->request->id;
    exchange->request.method = relay->request->method;
    exchange->request.path = relay->request->path;
    exchange->unserved = http->draining;
    if (request->body.len) {
        exchange_receive(exchange, (const char *)request->body.data, request->body.len);
    }
    exchange_handle(exchange);
}
