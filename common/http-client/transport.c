#include "common/http-client/transport.h"

#include "common/base/text.h"
#include "common/http-client/multi.h"

#include <assert.h>
#include <stdlib.h>

struct transport {
    multi_t *multi;
};

struct transfer {
    transport_t *transport;
    CURL *easy;
    struct curl_slist *headers;
    buffer_t body;
    bool too_large;
    bool ignore_body;
    transfer_fn *done;
    void *context;
};

static const char *header_of(arena_t *arena, const transfer_t *transfer, const char *name)
{
    struct curl_header *header = NULL;
    bool found = curl_easy_header(transfer->easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    return found && !text_has_control(header->value) ? arena_text(arena, header->value) : "";
}

static void finish(UNUSED void *transport, void *ended, CURLcode result)
{
    transfer_t *transfer = ended;
    arena_t *arena = arena_new();
    http_reply_t reply = {
        .error = curl_easy_strerror(result),
        .too_large = transfer->too_large,
        .body_size = transfer->body.size,
        .etag = header_of(arena, transfer, "ETag"),
        .link = header_of(arena, transfer, "Link"),
        .location = header_of(arena, transfer, "Location"),
        .retry_after = header_of(arena, transfer, "Retry-After"),
        .limit_remaining = header_of(arena, transfer, "X-RateLimit-Remaining"),
        .limit_size = header_of(arena, transfer, "X-RateLimit-Limit"),
        .limit_reset = header_of(arena, transfer, "X-RateLimit-Reset"),
    };
    reply.body = buffer_finish(&transfer->body, arena);
    if (result == CURLE_OK || (result == CURLE_WRITE_ERROR && transfer->ignore_body)) {
        curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &reply.status);
    }
    transfer_fn *done = transfer->done;
    void *context = transfer->context;
    transfer_cancel(&transfer);
    done(context, &reply);
    arena_destroy(&arena);
}

transport_t *transport_new(struct event_base *loop)
{
    transport_t *transport = memory_new(sizeof *transport);
    transport->multi = multi_new(loop, (multi_handlers_t){.on_ended = finish});
    return transport;
}

void transport_destroy(transport_t **transport)
{
    transport_t *self = *transport;
    if (!self) {
        return;
    }
    multi_destroy(&self->multi);
    free(self);
    *transport = NULL;
}

static size_t take_bytes(const char *bytes, UNUSED size_t one, size_t size, void *context)
{
    transfer_t *transfer = context;
    if (transfer->ignore_body) {
        return 0;
    }
    if (transfer->body.size + size > TRANSPORT_MAX_REPLY_BYTES) {
        transfer->too_large = true;
        return 0;
    }
    buffer_append(&transfer->body, bytes, size);
    return size;
}

transfer_t *transfer_start(transport_t *transport, const http_request_t *request, transfer_fn *done,
                           void *context)
{
    CURL *easy = curl_easy_init();
    assert(easy);
    transfer_t *transfer = memory_new(sizeof *transfer);
    *transfer =
        (transfer_t){.transport = transport, .easy = easy, .done = done, .context = context};
    transfer->ignore_body = request->ignore_body;
    for (size_t i = 0; i < request->header_count; i++) {
        transfer->headers = curl_slist_append(transfer->headers, request->headers[i]);
    }
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Without it, cancelling a transfer waits for its name lookup to end. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    if (request->body) {
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body);
    }
    curl_multi_add_handle(multi_handle(transport->multi), easy);
    return transfer;
}

void transfer_cancel(transfer_t **transfer)
{
    transfer_t *self = *transfer;
    if (!self) {
        return;
    }
    curl_multi_remove_handle(multi_handle(self->transport->multi), self->easy);
    curl_easy_cleanup(self->easy);
    curl_slist_free_all(self->headers);
    buffer_free(&self->body);
    free(self);
    *transfer = NULL;
}
