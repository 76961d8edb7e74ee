#include "services/cli/client/transfer.h"

#include "common/api/operations.h"
#include "common/base/clock.h"
#include "common/base/host_port.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/fields.h"
#include "common/json/transcoder.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BODY_BYTES = 256 * 1024 * 1024,
    CONNECT_TIMEOUT_S = 10
};

static bool is_sent(const call_t *call, const ProtobufCFieldDescriptor *field)
{
    static const int64_t ZERO = 0;
    if (text_in_list(field->name, call->given, call->given_count)) {
        return true;
    }
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        return *proto_field_count(call->request, field) > 0;
    }
    if (field_always_written(field)) {
        return memcmp(proto_field(call->request, field), &ZERO, proto_item_size(field)) != 0;
    }
    return field_present(call->request, field);
}

static void append_escaped(buffer_t *url, const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        buffer_printf(url, isalnum(*byte) || strchr("-_", *byte) ? "%c" : "%%%02X", *byte);
    }
}

static void append_path(buffer_t *url, arena_t *arena, const char *path, const void *request)
{
    while (*path) {
        size_t size = strcspn(path, "{");
        buffer_append(url, path, size);
        path += size;
        if (*path == '{') {
            size = strcspn(path, "}");
            append_escaped(url, proto_text(request, arena_copy(arena, path + 1, size - 1)));
            path += size + 1;
        }
    }
}

static void append_query(buffer_t *url, arena_t *arena, const void *request,
                         const ProtobufCFieldDescriptor *field)
{
    buffer_printf(url, "%c%s=", strchr(buffer_text(url), '?') ? '&' : '?', field->name);
    const void *value = proto_field(request, field);
    if (field->type == PROTOBUF_C_TYPE_STRING) {
        append_escaped(url, *(const char *const *)value);
    } else if (field->type == PROTOBUF_C_TYPE_ENUM) {
        append_escaped(url, proto_enum_name(arena, field->descriptor, *(const int *)value));
    } else if (proto_field_is_time(field)) {
        append_escaped(url, clock_format(arena, *(const int64_t *)value));
    } else {
        transcode_write_field(url, request, field);
    }
}

/* Nested requests too are sent with only the fields that are set. */
static void append_member(buffer_t *body, const void *request,
                          const ProtobufCFieldDescriptor *field);

static void append_object(buffer_t *body, void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    buffer_append_text(body, "{");
    for (unsigned i = 0; i < type->n_fields; i++) {
        if (is_sent(&(call_t){.request = message}, &type->fields[i])) {
            append_member(body, message, &type->fields[i]);
        }
    }
    buffer_append_text(body, "}");
}

static void append_member(buffer_t *body, const void *request,
                          const ProtobufCFieldDescriptor *field)
{
    buffer_printf(body, "%s\"%s\":", body->bytes[body->size - 1] == '{' ? "" : ",", field->name);
    if (field->type != PROTOBUF_C_TYPE_MESSAGE || field->label != PROTOBUF_C_LABEL_REPEATED ||
        field_is_map(field)) {
        transcode_write_field(body, request, field);
        return;
    }
    void **items = *(void ***)proto_field(request, field);
    buffer_append_text(body, "[");
    for (size_t i = 0; i < *proto_field_count(request, field); i++) {
        buffer_append_text(body, i > 0 ? "," : "");
        append_object(body, items[i]);
    }
    buffer_append_text(body, "]");
}

bool client_is_local(const client_t *client)
{
    CURLU *parsed = curl_url();
    char *host = NULL;
    bool local = false;
    if (curl_url_set(parsed, CURLUPART_URL, client->url, 0) == CURLUE_OK &&
        curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK) {
        local = host_is_loopback(host) || text_equal(host, "[::]") || text_equal(host, "0.0.0.0");
    }
    curl_free(host);
    curl_url_cleanup(parsed);
    return local;
}

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    buffer_t *body = context;
    if (body->size + size * count > MAX_BODY_BYTES) {
        return 0;
    }
    buffer_append(body, bytes, size * count);
    return size * count;
}

void transfer_aim(const client_t *client, CURL *handle, const char *url, buffer_t *body)
{
    curl_easy_reset(handle);
    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    if (client_is_local(client)) {
        curl_easy_setopt(handle, CURLOPT_PROXY, "");
    }
    /* The curl program reads this variable, but its library does not. */
    const char *authorities = getenv("SSL_CERT_FILE");
    if (!text_empty(authorities)) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, authorities);
    }
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, client->headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "slipway/" SLIPWAY_VERSION);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, body);
}

void transfer_prepare(const client_t *client, arena_t *arena, const call_t *call, CURL *handle,
                      buffer_t *body)
{
    const operation_t *operation = operation_named(call->operation);
    assert(operation && operation->request == ((ProtobufCMessage *)call->request)->descriptor);
    buffer_t url = {0};
    buffer_t json = {0};
    buffer_printf(&url, "%s" API_PREFIX, client->url);
    append_path(&url, arena, operation->path, call->request);
    buffer_append_text(&json, "{");
    for (unsigned i = 0; i < operation->request->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &operation->request->fields[i];
        field_place_t place = operation_field_place(operation, field->name);
        if (place == FIELD_IN_QUERY && is_sent(call, field)) {
            append_query(&url, arena, call->request, field);
        } else if (place == FIELD_IN_BODY && !operation->raw_body && is_sent(call, field)) {
            append_member(&json, call->request, field);
        }
    }
    buffer_append_text(&json, "}");

    transfer_aim(client, handle, url.bytes, body);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, operation->method);
    if (operation->raw_body) {
        const ProtobufCBinaryData *file = proto_field_named(call->request, operation->raw_body);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, (long)file->len);
        curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, file->data);
    } else if (operation_has_body(operation)) {
        curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, json.bytes);
    }
    buffer_free(&url);
    buffer_free(&json);
}

long transfer_status(CURL *handle)
{
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

Problem *transfer_decode(arena_t *arena, const char *json, void *message)
{
    json_t *object = json_loads(json, 0, NULL);
    bool understood = object && !transcode_read(arena, object, TRANSCODE_LENIENT, message);
    json_decref(object);
    if (understood) {
        return NULL;
    }
    return problem_with_hint(
        problem_new(arena, 500, "unexpected_reply", "the reply is not one of Slipway's"),
        "Check that SLIPWAY_URL is the address of a Slipway gateway.");
}

Problem *transfer_problem(const client_t *client, arena_t *arena, CURL *handle, CURLcode outcome,
                          const buffer_t *body)
{
    if (outcome == CURLE_WRITE_ERROR) {
        return problem_new(arena, 500, "unexpected_reply", "the reply is too long");
    }
    if (outcome != CURLE_OK) {
        return problem_with_hint(problem_new(arena, 503, "unreachable",
                                             "could not reach Slipway at %s: %s", client->url,
                                             curl_easy_strerror(outcome)),
                                 "Check that it runs there; `slipway up` starts one here.");
    }
    int status = (int)transfer_status(handle);
    if (status / 100 == 2) {
        return NULL;
    }
    Problem *problem = PROTO_NEW(arena, problem);
    if (transfer_decode(arena, buffer_text(body), problem) || text_empty(problem->code)) {
        return problem_new(arena, status, "unexpected_reply", "%s answered with HTTP status %d",
                           client->url, status);
    }
    return problem;
}
