#include "services/gateway/mcp/rpc.h"

#include "common/base/text.h"
#include "common/json/transcoder.h"

enum {
    MAX_ERROR_BYTES = 512
};

post_t *post_new(gateway_t *gateway, http_request_t *request)
{
    post_t *post = ARENA_NEW(request->arena, post_t);
    *post = (post_t){.gateway = gateway, .request = request, .holds = 1};
    return post;
}

static const char *joined_replies(const post_t *post)
{
    buffer_t json = {0};
    for (size_t i = 0; i < post->reply_count; i++) {
        buffer_append_text(&json, i == 0 ? "[" : ",");
        buffer_append_text(&json, post->replies[i]);
    }
    buffer_append_text(&json, "]");
    return buffer_finish(&json, post->request->arena);
}

void post_release(post_t *post)
{
    if (--post->holds > 0) {
        return;
    }
    if (post->reply_count == 0) {
        http_answer(post->request, 202, "text/plain", "");
    } else if (post->is_batch) {
        http_answer(post->request, 200, "application/json", joined_replies(post));
    } else {
        http_answer(post->request, post->status, "application/json", post->replies[0]);
    }
}

rpc_t *rpc_new(post_t *post)
{
    rpc_t *rpc = ARENA_NEW(post->request->arena, rpc_t);
    *rpc = (rpc_t){.post = post, .arena = post->request->arena};
    post->holds++;
    return rpc;
}

static buffer_t begin_reply(const rpc_t *rpc)
{
    buffer_t json = {0};
    buffer_append_text(&json, "{\"jsonrpc\":\"2.0\"");
    /* MCP has no null id: clients discard a reply that has one. */
    if (rpc->id) {
        buffer_append_text(&json, ",\"id\":");
        buffer_append_text(&json, rpc->id);
    }
    return json;
}

static void end_reply(rpc_t *rpc, int status, buffer_t *json)
{
    post_t *post = rpc->post;
    buffer_append_text(json, "}}");
    ARENA_PUSH(rpc->arena, post->replies, post->reply_count, buffer_finish(json, rpc->arena));
    post->status = status;
    if (status == 429 && !post->told_to_wait) {
        post->told_to_wait = true;
        http_add_header(post->request, "Retry-After", "1");
    }
    post_release(post);
}

void rpc_succeed(rpc_t *rpc, const char *members)
{
    buffer_t json = begin_reply(rpc);
    buffer_append_text(&json, ",\"result\":{");
    buffer_append_text(&json, members);
    if (rpc->stateless) {
        buffer_append_text(&json, ",\"resultType\":\"complete\","
                                  "\"_meta\":{\"" MCP_SERVER_INFO_KEY "\":" RPC_SERVER_INFO "}");
    }
    end_reply(rpc, 200, &json);
}

void rpc_fail_with_data(rpc_t *rpc, int status, int code, const char *message, const char *data)
{
    buffer_t json = begin_reply(rpc);
    buffer_printf(&json, ",\"error\":{\"code\":%d,\"message\":", code);
    transcode_write_text(&json, text_cut(rpc->arena, message, MAX_ERROR_BYTES));
    if (data) {
        buffer_printf(&json, ",\"data\":%s", data);
    }
    end_reply(rpc, status, &json);
}

void rpc_fail(rpc_t *rpc, int status, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(rpc->arena, format, arguments);
    va_end(arguments);
    rpc_fail_with_data(rpc, status, code, message, NULL);
}

void rpc_accept(rpc_t *rpc)
{
    post_release(rpc->post);
}
