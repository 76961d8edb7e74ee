#include "services/cli/client/traffic.h"

#include "common/api/operations.h"
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/http-client/multi.h"
#include "common/json/transcoder.h"
#include "services/cli/client/skim.h"
#include "services/cli/client/transfer.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

enum {
    REPLY_TIMEOUT_S = 30,
    /* A stream has a keep-alive every 15 s. */
    STREAM_SILENCE_S = 40,
    MAX_RETRY_AFTER_S = 3600,
    /* How long a gateway that could not be reached is left out of the turns. */
    SHUNNED_MS = 1000,
    KEPT_CONNECTIONS = 8192
};

typedef struct exchange {
    LIST_ENTRY(exchange) link;
    CURL *handle;
    arena_t *arena;
    buffer_t body;
    const client_t *gateway;
    size_t gateway_index;
    traffic_call_t call;
} exchange_t;

struct traffic {
    multi_t *multi;
    client_t **gateways;
    int64_t *shunned_until_ms; /* for each gateway */
    size_t gateway_count;
    size_t turn;
    LIST_HEAD(, exchange) active;
    LIST_HEAD(, exchange) spare;
    exchange_t *stream;
};

/* MCP answers a refusal with 200, and the problem as the tool's text. */
static Problem *decode_tool_reply(arena_t *arena, const char *json, void *result)
{
    json_t *message = json_loads(json, 0, NULL);
    const json_t *outcome = json_object_get(message, "result");
    const json_t *structured = json_object_get(outcome, "structuredContent");
    Problem *problem = NULL;
    if (!structured || transcode_read(arena, structured, TRANSCODE_LENIENT, result)) {
        const json_t *content = json_array_get(json_object_get(outcome, "content"), 0);
        const char *text = text_or(json_string_value(json_object_get(content, "text")), "");
        problem = PROTO_NEW(arena, problem);
        Problem *unreadable = transfer_decode(arena, text, problem);
        problem = unreadable ? unreadable : problem;
    }
    json_decref(message);
    return problem;
}

/* False leaves the reply to be read in full, which tells what is wrong with it. */
static bool skim_result(arena_t *arena, const traffic_call_t *call, const char *json, void *result)
{
    json_t *reply = call->wanted ? skim_json(json, call->wanted) : NULL;
    const json_t *object =
        call->as_tool ? json_object_get(json_object_get(reply, "result"), "structuredContent")
                      : reply;
    bool understood = object && !transcode_read(arena, object, TRANSCODE_LENIENT, result);
    json_decref(reply);
    return understood;
}

static void finish(void *context, void *ended, CURLcode outcome)
{
    traffic_t *traffic = context;
    exchange_t *exchange = ended;
    arena_t *arena = exchange->arena;
    const traffic_call_t *call = &exchange->call;
    void *result = proto_new(arena, operation_named(call->operation)->result);
    Problem *problem =
        transfer_problem(exchange->gateway, arena, exchange->handle, outcome, &exchange->body);
    const char *json = buffer_text(&exchange->body);
    if (!problem && !call->on_event && !skim_result(arena, call, json, result)) {
        problem = call->as_tool ? decode_tool_reply(arena, json, result)
                                : transfer_decode(arena, json, result);
    }
    if (outcome != CURLE_OK && outcome != CURLE_OPERATION_TIMEDOUT) {
        traffic->shunned_until_ms[exchange->gateway_index] = clock_monotonic_ms() + SHUNNED_MS;
    }
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(exchange->handle, CURLINFO_RETRY_AFTER, &retry_after_s);
    curl_multi_remove_handle(multi_handle(traffic->multi), exchange->handle);
    if (exchange == traffic->stream) {
        traffic->stream = NULL;
    }
    call->done(call->context, &(reply_t){arena, problem, problem ? NULL : result,
                                         MIN(retry_after_s, MAX_RETRY_AFTER_S) * 1000});
    buffer_free(&exchange->body);
    arena_reset(arena);
    LIST_REMOVE(exchange, link);
    LIST_INSERT_HEAD(&traffic->spare, exchange, link);
}

static void deliver_events(void *context)
{
    exchange_t *stream = ((traffic_t *)context)->stream;
    if (!stream || stream->body.size == 0 || transfer_status(stream->handle) != 200) {
        return;
    }
    size_t offset = 0;
    server_event_t event;
    while (event_parse(stream->arena, &stream->body, &offset, &event)) {
        stream->call.on_event(stream->call.context, stream->arena, &event);
    }
    arena_reset(stream->arena);
    buffer_consume(&stream->body, offset);
}

traffic_t *traffic_new(struct event_base *loop, const instance_t *gateways, size_t count)
{
    traffic_t *traffic = memory_new(sizeof *traffic);
    traffic->gateways = (client_t **)memory_new(count * sizeof(client_t *));
    traffic->shunned_until_ms = memory_new(count * sizeof *traffic->shunned_until_ms);
    traffic->gateway_count = count;
    for (size_t i = 0; i < count; i++) {
        traffic->gateways[i] = client_new(gateways[i].url, gateways[i].token);
    }
    traffic->multi = multi_new(loop, (multi_handlers_t){deliver_events, finish, traffic});
    curl_multi_setopt(multi_handle(traffic->multi), CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    return traffic;
}

static void free_exchanges(traffic_t *traffic, exchange_t *exchange)
{
    while (exchange) {
        exchange_t *next = LIST_NEXT(exchange, link);
        curl_multi_remove_handle(multi_handle(traffic->multi), exchange->handle);
        curl_easy_cleanup(exchange->handle);
        buffer_free(&exchange->body);
        arena_destroy(&exchange->arena);
        free(exchange);
        exchange = next;
    }
}

void traffic_destroy(traffic_t **traffic)
{
    traffic_t *self = *traffic;
    if (!self) {
        return;
    }
    free_exchanges(self, LIST_FIRST(&self->active));
    free_exchanges(self, LIST_FIRST(&self->spare));
    multi_destroy(&self->multi);
    for (size_t i = 0; i < self->gateway_count; i++) {
        client_destroy(&self->gateways[i]);
    }
    free((void *)self->gateways);
    free(self->shunned_until_ms);
    free(self);
    *traffic = NULL;
}

static exchange_t *take_exchange(traffic_t *traffic)
{
    exchange_t *exchange = LIST_FIRST(&traffic->spare);
    if (exchange) {
        LIST_REMOVE(exchange, link);
    } else {
        exchange = memory_new(sizeof *exchange);
        exchange->handle = curl_easy_init();
        exchange->arena = arena_new();
    }
    LIST_INSERT_HEAD(&traffic->active, exchange, link);
    return exchange;
}

static void prepare_tool_call(exchange_t *exchange)
{
    const char *url = arena_printf(exchange->arena, "%s/mcp", exchange->gateway->url);
    transfer_aim(exchange->gateway, exchange->handle, url, &exchange->body);
    buffer_t json = {0};
    buffer_printf(&json,
                  "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\","
                  "\"params\":{\"name\":\"%s\",\"arguments\":",
                  exchange->call.operation);
    transcode_write(&json, exchange->call.request);
    buffer_append_text(&json, "}}");
    curl_easy_setopt(exchange->handle, CURLOPT_POSTFIELDS, buffer_finish(&json, exchange->arena));
}

static size_t next_gateway(traffic_t *traffic)
{
    size_t index = traffic->turn++ % traffic->gateway_count;
    for (size_t skipped = 0; skipped < traffic->gateway_count &&
                             traffic->shunned_until_ms[index] > clock_monotonic_ms();
         skipped++) {
        index = traffic->turn++ % traffic->gateway_count;
    }
    return index;
}

void traffic_send(traffic_t *traffic, const traffic_call_t *call)
{
    exchange_t *exchange = take_exchange(traffic);
    exchange->call = *call;
    exchange->gateway_index = next_gateway(traffic);
    exchange->gateway = traffic->gateways[exchange->gateway_index];
    if (call->as_tool) {
        prepare_tool_call(exchange);
    } else {
        transfer_prepare(exchange->gateway, exchange->arena,
                         &(call_t){.operation = call->operation, .request = call->request},
                         exchange->handle, &exchange->body);
    }
    if (call->on_event) {
        traffic->stream = exchange;
        curl_easy_setopt(exchange->handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(exchange->handle, CURLOPT_LOW_SPEED_TIME, (long)STREAM_SILENCE_S);
    } else {
        curl_easy_setopt(exchange->handle, CURLOPT_TIMEOUT,
                         (long)(call->timeout_s ? call->timeout_s : REPLY_TIMEOUT_S));
    }
    curl_easy_setopt(exchange->handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(exchange->handle, CURLOPT_PRIVATE, exchange);
    curl_multi_add_handle(multi_handle(traffic->multi), exchange->handle);
}
