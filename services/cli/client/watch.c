#include "services/cli/client/watch.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/client/event_parser.h"
#include "services/cli/client/transfer.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    RECONNECT_PAUSE_MS = 250,
    PATIENCE_MS = 120000,
    HTTP_OK = 200
};

struct watch {
    client_t *client;
    WatchRequest request;
    CURLM *transfers;
    CURL *stream; /* NULL between connections */
    buffer_t received;
    size_t parsed_bytes;
    bool holds_events; /* rather than the body of a refusal */
    int64_t reconnect_at_ms;
    int64_t lost_at_ms; /* 0 while events arrive */
};

watch_t *watch_new(client_t *client, const char *task_id)
{
    watch_t *watch = memory_new(sizeof *watch);
    watch->client = client;
    watch_request__init(&watch->request);
    watch->request.task_id = task_id;
    watch->transfers = curl_multi_init();
    return watch;
}

static void close_stream(watch_t *watch)
{
    if (watch->stream) {
        curl_multi_remove_handle(watch->transfers, watch->stream);
        curl_easy_cleanup(watch->stream);
        watch->stream = NULL;
    }
}

void watch_destroy(watch_t **watch)
{
    if (!*watch) {
        return;
    }
    close_stream(*watch);
    curl_multi_cleanup((*watch)->transfers);
    buffer_free(&(*watch)->received);
    free(*watch);
    *watch = NULL;
}

static void open_stream(watch_t *watch, arena_t *arena)
{
    buffer_free(&watch->received);
    watch->parsed_bytes = 0;
    watch->stream = curl_easy_init();
    call_t call = {.operation = "watch_events", .request = &watch->request};
    transfer_prepare(watch->client, arena, &call, watch->stream, &watch->received);
    curl_multi_add_handle(watch->transfers, watch->stream);
}

static Problem *on_stream_ended(watch_t *watch, arena_t *arena, CURLcode outcome)
{
    Problem *problem =
        transfer_problem(watch->client, arena, watch->stream, outcome, &watch->received);
    close_stream(watch);
    int64_t now_ms = clock_monotonic_ms();
    watch->reconnect_at_ms = now_ms + RECONNECT_PAUSE_MS;
    watch->lost_at_ms = watch->lost_at_ms ? watch->lost_at_ms : now_ms;
    if (problem && !client_problem_is_passing(problem)) {
        return problem;
    }
    if (now_ms - watch->lost_at_ms < PATIENCE_MS) {
        return NULL;
    }
    return problem_with_hint(
        problem_new(arena, 503, "unreachable", "lost the connection to %s", watch->client->url),
        arena_printf(arena, "The task is kept. Follow it again with `slipway task follow %s`.",
                     watch->request.task_id));
}

Problem *watch_wait(watch_t *watch, arena_t *arena, int descriptor, int timeout_ms)
{
    if (!watch->stream && clock_monotonic_ms() >= watch->reconnect_at_ms) {
        open_stream(watch, arena);
    }
    struct curl_waitfd input = {.fd = descriptor, .events = CURL_WAIT_POLLIN};
    curl_multi_poll(watch->transfers, &input, descriptor >= 0 ? 1 : 0,
                    watch->stream ? timeout_ms : MIN(timeout_ms, RECONNECT_PAUSE_MS), NULL);
    if (!watch->stream) {
        return NULL;
    }
    buffer_consume(&watch->received, watch->parsed_bytes);
    watch->parsed_bytes = 0;
    int count = 0;
    curl_multi_perform(watch->transfers, &count);
    watch->holds_events = transfer_status(watch->stream) == HTTP_OK;
    const CURLMsg *ending = curl_multi_info_read(watch->transfers, &count);
    return ending ? on_stream_ended(watch, arena, ending->data.result) : NULL;
}

/* False for an event that this version does not know. */
static bool decode(watch_t *watch, arena_t *arena, server_event_t raw, watch_event_t *event)
{
    *event = (watch_event_t){.deleted = text_equal(raw.name, "deleted")};
    if (text_equal(raw.name, "task")) {
        event->task = PROTO_NEW(arena, task);
        return !transfer_decode(arena, raw.data, event->task);
    }
    if (text_equal(raw.name, "message")) {
        event->entry = PROTO_NEW(arena, message);
        if (transfer_decode(arena, raw.data, event->entry)) {
            return false;
        }
        watch->request.after = event->entry->seq;
        return true;
    }
    return event->deleted;
}

bool watch_next(watch_t *watch, arena_t *arena, watch_event_t *event)
{
    server_event_t raw = {0};
    while (watch->holds_events &&
           event_parse(arena, &watch->received, &watch->parsed_bytes, &raw)) {
        if (decode(watch, arena, raw, event)) {
            watch->lost_at_ms = watch->stream ? 0 : clock_monotonic_ms();
            return true;
        }
    }
    return false;
}

bool watch_is_reconnecting(const watch_t *watch)
{
    return watch->lost_at_ms != 0;
}
