#include "services/gateway/mcp/methods.h"

#include "common/api/mcp_names.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "services/gateway/mcp/mcp.h"
#include "services/gateway/mcp/tool_call.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define STATELESS_VERSION "2026-07-28"
#define STATELESS_VERSIONS "[\"" STATELESS_VERSION "\"]"
/* What a caller sees depends on its token, whose role can change. */
#define NOT_CACHED ",\"ttlMs\":0,\"cacheScope\":\"private\""

/* Newest first. */
static const char *const HANDSHAKE_VERSIONS[] = {"2025-11-25", "2025-06-18", "2025-03-26",
                                                 "2024-11-05"};

static const char FOR_AGENTS[] =
    "Slipway launched you on a task that moves through the steps of a workflow. These tools act on "
    "that task, so leave task_id out. When a step asks you to signal that its work is done, call "
    "step_complete and then end your turn.";
static const char FOR_OTHERS[] =
    "Slipway runs coding agents on tasks that move through the steps of a workflow. create_task "
    "returns at once: call get_task until the state is waiting, completed or failed, then read the "
    "answer with get_task_conversation. A name works wherever a field takes the id of a workspace, "
    "workflow, step, repository or agent profile.";

/* "" unless the member is a string without NUL. */
static const char *text_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : "";
}

static bool has_handshake(const char *version)
{
    return text_in_list(version, HANDSHAKE_VERSIONS, COUNT_OF(HANDSHAKE_VERSIONS));
}

static void introduce(rpc_t *rpc, const char *members)
{
    const char *advice = rpc->post->token->role == TOKEN__ROLE__AGENT ? FOR_AGENTS : FOR_OTHERS;
    rpc_succeed(rpc, arena_printf(rpc->arena,
                                  "%s,\"capabilities\":{\"tools\":{}},\"instructions\":\"%s\"",
                                  members, advice));
}

static void initialize(rpc_t *rpc, const json_t *params)
{
    const char *asked = text_of(params, "protocolVersion");
    introduce(rpc,
              arena_printf(rpc->arena, "\"protocolVersion\":\"%s\",\"serverInfo\":%s",
                           has_handshake(asked) ? asked : HANDSHAKE_VERSIONS[0], RPC_SERVER_INFO));
}

static void discover(rpc_t *rpc, UNUSED const json_t *params)
{
    introduce(rpc, "\"supportedVersions\":" STATELESS_VERSIONS NOT_CACHED);
}

static void ping(rpc_t *rpc, UNUSED const json_t *params)
{
    rpc_succeed(rpc, "");
}

static void list_tools(rpc_t *rpc, UNUSED const json_t *params)
{
    const char *tools = mcp_tools_of(rpc->post->gateway->mcp, rpc->post->token->role);
    rpc_succeed(
        rpc, arena_printf(rpc->arena, "\"tools\":%s%s", tools, rpc->stateless ? NOT_CACHED : ""));
}

static void call_tool(rpc_t *rpc, const json_t *params)
{
    tool_call(rpc, text_of(params, "name"), json_object_get(params, "arguments"));
}

static const struct {
    const char *name;
    void (*serve)(rpc_t *rpc, const json_t *params);
    bool with_handshake;
    bool stateless;
} METHODS[] = {
    {"tools/call", call_tool, .with_handshake = true, .stateless = true},
    {"tools/list", list_tools, .with_handshake = true, .stateless = true},
    {"initialize", initialize, .with_handshake = true},
    {"ping", ping, .with_handshake = true},
    {"server/discover", discover, .stateless = true},
};

static const char *header_of(const rpc_t *rpc, const char *name)
{
    return text_trim(rpc->arena, http_header(rpc->post->request, name));
}

/* "" if it claims to be base64 and is not. */
static const char *decoded(arena_t *arena, const char *value)
{
    size_t marks = strlen(MCP_ENCODED_START MCP_ENCODED_END);
    size_t size = strlen(value);
    if (size < marks || !text_starts_with(value, MCP_ENCODED_START) ||
        !text_ends_with(value, MCP_ENCODED_END)) {
        return value;
    }
    char *text = arena_alloc(arena, size);
    int failed = sodium_base642bin((uint8_t *)text, size, value + strlen(MCP_ENCODED_START),
                                   size - marks, NULL, &size, NULL, sodium_base64_VARIANT_ORIGINAL);
    return failed || strlen(text) != size ? "" : text;
}

/* Proxies route by these headers, so they must say what the body says. NULL if all do. */
static const char *mismatched_header(const rpc_t *rpc, const char *version, const char *method,
                                     const json_t *params)
{
    if (!text_equal(header_of(rpc, MCP_VERSION_HEADER), version)) {
        return MCP_VERSION_HEADER;
    }
    if (!text_equal(header_of(rpc, MCP_METHOD_HEADER), method)) {
        return MCP_METHOD_HEADER;
    }
    if (text_equal(method, "tools/call") &&
        !text_equal(decoded(rpc->arena, header_of(rpc, MCP_NAME_HEADER)),
                    text_of(params, "name"))) {
        return MCP_NAME_HEADER;
    }
    return NULL;
}

static void refuse_version(rpc_t *rpc, const char *version)
{
    buffer_t data = {0};
    buffer_append_text(&data, "{\"supported\":" STATELESS_VERSIONS ",\"requested\":");
    transcode_write_text(&data, version);
    buffer_append_text(&data, "}");
    rpc_fail_with_data(rpc, 400, RPC_UNSUPPORTED_VERSION, "that protocol version is not supported",
                       buffer_finish(&data, rpc->arena));
}

/* False if it has refused the request. The protocol fixes the order of these checks. */
static bool admit_stateless(rpc_t *rpc, const char *method, const json_t *params)
{
    const json_t *meta = json_object_get(params, "_meta");
    const char *version = text_of(meta, MCP_VERSION_KEY);
    const char *header = mismatched_header(rpc, version, method, params);
    if (rpc->post->is_batch) {
        rpc_fail(rpc, 400, RPC_INVALID_REQUEST, "this protocol version has no batches");
    } else if (text_empty(version) ||
               !json_is_object(json_object_get(meta, MCP_CAPABILITIES_KEY))) {
        rpc_fail(rpc, 400, RPC_INVALID_PARAMS, "params._meta needs \"%s\" and \"%s\"",
                 MCP_VERSION_KEY, MCP_CAPABILITIES_KEY);
    } else if (header) {
        rpc_fail(rpc, 400, RPC_HEADER_MISMATCH, "header %s is missing or differs from the body",
                 header);
    } else if (!text_equal(version, STATELESS_VERSION)) {
        refuse_version(rpc, version);
    } else {
        return true;
    }
    return false;
}

static void serve_request(rpc_t *rpc, const char *method, const json_t *params)
{
    const char *version = header_of(rpc, MCP_VERSION_HEADER);
    rpc->stateless = json_object_get(json_object_get(params, "_meta"), MCP_VERSION_KEY) ||
                     (!text_empty(version) && !has_handshake(version));
    if (rpc->stateless && !admit_stateless(rpc, method, params)) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (text_equal(METHODS[i].name, method) &&
            (rpc->stateless ? METHODS[i].stateless : METHODS[i].with_handshake)) {
            METHODS[i].serve(rpc, params);
            return;
        }
    }
    /* To a client with a handshake, 404 would mean that its session has ended. */
    rpc_fail(rpc, rpc->stateless ? 404 : 200, RPC_METHOD_NOT_FOUND, "there is no method \"%s\"",
             method);
}

void methods_serve(rpc_t *rpc, const json_t *message)
{
    const json_t *id = json_object_get(message, "id");
    bool has_id = json_is_string(id) || json_is_number(id);
    if (has_id) {
        char *json = json_dumps(id, JSON_ENCODE_ANY);
        rpc->id = arena_text(rpc->arena, json);
        free(json);
    }
    const char *method = text_of(message, "method");
    bool is_reply = json_object_get(message, "result") || json_object_get(message, "error");
    if (!text_equal(text_of(message, "jsonrpc"), "2.0") || (text_empty(method) && !is_reply)) {
        rpc_fail(rpc, 400, RPC_INVALID_REQUEST,
                 "a message is an object with \"jsonrpc\": \"2.0\" and a \"method\"");
    } else if (!id || text_empty(method)) {
        rpc_accept(rpc);
    } else if (!has_id) {
        rpc_fail(rpc, 400, RPC_INVALID_REQUEST, "\"id\" must be a string or a number");
    } else {
        serve_request(rpc, method, json_object_get(message, "params"));
    }
}
