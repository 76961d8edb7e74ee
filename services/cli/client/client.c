#include "services/cli/client/client.h"

#include "common/api/operations.h"
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "services/cli/client/transfer.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    PATIENCE_MS = 30000,
    RETRY_PAUSE_MS = 250,
    STATUS_TOO_MANY_REQUESTS = 429,
    REPLY_TIMEOUT_S = 600,
    PAGE_ITEMS = 200
};

client_t *client_new(const char *url, const char *token)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    client_t *client = memory_new(sizeof *client);
    client->url = memory_copy_text(url);
    client->connection = curl_easy_init();
    buffer_t authorization = {0};
    buffer_printf(&authorization, "Authorization: Bearer %s", token);
    client->headers = curl_slist_append(NULL, authorization.bytes);
    client->headers = curl_slist_append(client->headers, "Content-Type: application/json");
    client->headers = curl_slist_append(client->headers, "Expect:");
    buffer_free(&authorization);
    return client;
}

void client_destroy(client_t **client)
{
    if (!*client) {
        return;
    }
    curl_easy_cleanup((*client)->connection);
    curl_slist_free_all((*client)->headers);
    free((*client)->url);
    free(*client);
    *client = NULL;
    curl_global_cleanup();
}

bool client_problem_is_passing(const Problem *problem)
{
    return problem->status >= 502 && problem->status <= 504;
}

/* Such a refusal changed nothing, so any request may be sent again. Jitter keeps many apart. */
static bool waited_for_room(const client_t *client, int64_t deadline_ms)
{
    if (transfer_status(client->connection) != STATUS_TOO_MANY_REQUESTS) {
        return false;
    }
    curl_off_t pause_s = 0;
    curl_easy_getinfo(client->connection, CURLINFO_RETRY_AFTER, &pause_s);
    if (pause_s <= 0 || pause_s > (deadline_ms - clock_monotonic_ms()) / 1000) {
        return false;
    }
    poll(NULL, 0, (int)(pause_s * 1000 + id_random_number() % RETRY_PAUSE_MS));
    return true;
}

static Problem *exchange_once(client_t *client, arena_t *arena, call_t *call)
{
    buffer_t body = {0};
    transfer_prepare(client, arena, call, client->connection, &body);
    curl_easy_setopt(client->connection, CURLOPT_TIMEOUT, (long)REPLY_TIMEOUT_S);
    CURLcode outcome = curl_easy_perform(client->connection);
    long sent_bytes = 0;
    curl_easy_getinfo(client->connection, CURLINFO_REQUEST_SIZE, &sent_bytes);
    client->reached |= sent_bytes > 0;
    Problem *problem = transfer_problem(client, arena, client->connection, outcome, &body);
    call->json = buffer_finish(&body, arena);
    return problem;
}

static Problem *exchange(client_t *client, arena_t *arena, call_t *call)
{
    int64_t deadline_ms = clock_monotonic_ms() + PATIENCE_MS;
    Problem *problem = exchange_once(client, arena, call);
    while (problem && text_equal(problem->code, "too_many_requests") &&
           waited_for_room(client, deadline_ms)) {
        problem = exchange_once(client, arena, call);
    }
    return problem;
}

Problem *client_send(client_t *client, arena_t *arena, call_t *call)
{
    int64_t deadline_ms = clock_monotonic_ms() + PATIENCE_MS;
    Problem *problem = exchange(client, arena, call);
    const operation_t *operation = operation_named(call->operation);
    bool repeatable =
        operation->kind == OPERATION_READ || !text_empty(proto_text(call->request, "external_id"));
    while (problem && client_problem_is_passing(problem) && repeatable && client->reached &&
           clock_monotonic_ms() < deadline_ms) {
        poll(NULL, 0, RETRY_PAUSE_MS);
        problem = exchange(client, arena, call);
    }
    if (problem) {
        return problem;
    }
    call->result = proto_new(arena, operation->result);
    if (operation_gives_file(operation)) {
        ((RawFile *)call->result)->text = call->json;
        return NULL;
    }
    return transfer_decode(arena, call->json, call->result);
}

Problem *client_call(client_t *client, arena_t *arena, const char *operation, void *request,
                     void *result)
{
    call_t call = {.operation = operation, .request = request};
    Problem *problem = client_send(client, arena, &call);
    if (!problem && result) {
        memcpy(result, (const void *)&call.result, sizeof call.result);
    }
    return problem;
}

Problem *client_post(client_t *client, arena_t *arena, post_t *post)
{
    struct curl_slist *headers = NULL;
    for (const struct curl_slist *usual = client->headers; usual; usual = usual->next) {
        headers = curl_slist_append(headers, usual->data);
    }
    for (size_t i = 0; i < post->header_count; i++) {
        headers = curl_slist_append(headers, post->headers[i]);
    }
    CURL *handle = client->connection;
    buffer_t body = {0};
    transfer_aim(client, handle, arena_printf(arena, "%s%s", client->url, post->path), &body);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, (long)post->body.len);
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, post->body.data);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT, (long)REPLY_TIMEOUT_S);
    int64_t deadline_ms = clock_monotonic_ms() + PATIENCE_MS;
    Problem *problem = NULL;
    do {
        problem = transfer_problem(client, arena, handle, curl_easy_perform(handle), &body);
        post->reply = buffer_finish(&body, arena);
    } while (problem && waited_for_room(client, deadline_ms));
    curl_slist_free_all(headers);
    return problem;
}

/* A list's items are its first field. Returns how many the list now has. */
static size_t append_page(arena_t *arena, void *list, void *page)
{
    const ProtobufCFieldDescriptor *field = ((ProtobufCMessage *)list)->descriptor->fields;
    void ***items = proto_field(list, field);
    size_t *count = proto_field_count(list, field);
    for (size_t i = 0; list != page && i < *proto_field_count(page, field); i++) {
        ARENA_PUSH(arena, *items, *count, (*(void ***)proto_field(page, field))[i]);
    }
    *(const char **)proto_field_named(list, "next_cursor") = proto_text(page, "next_cursor");
    return *count;
}

Problem *client_list(client_t *client, arena_t *arena, call_t *call)
{
    call_t page = *call;
    page.request = proto_copy_shallow(arena, call->request);
    int32_t *page_limit = proto_field_named(page.request, "limit");
    const char **cursor = proto_field_named(page.request, "cursor");
    int64_t wanted = *page_limit != 0 ? *page_limit : INT64_MAX;
    int64_t count = 0;
    call->result = NULL;
    do {
        *page_limit = (int32_t)MIN(wanted - count, PAGE_ITEMS);
        Problem *problem = client_send(client, arena, &page);
        if (problem) {
            return problem;
        }
        call->result = call->result ? call->result : page.result;
        count = (int64_t)append_page(arena, call->result, page.result);
        *cursor = proto_text(page.result, "next_cursor");
    } while (!text_empty(*cursor) && count < wanted);

    call->json = page.json;
    if (call->result != page.result) {
        buffer_t json = {0};
        transcode_write(&json, call->result);
        call->json = buffer_finish(&json, arena);
    }
    return NULL;
}
