/* JSON-RPC over one POST, which carries one message or a batch. All of it is in the request's
 * arena. */
#pragma once

#include "common/api/mcp_names.h"
#include "common/http/http.h"
#include "services/gateway/gateway.h"

#define RPC_SERVER_INFO                                                                            \
    "{\"name\":\"" MCP_SERVER_NAME "\",\"title\":\"Slipway\",\"version\":\"" SLIPWAY_VERSION "\"}"

typedef struct {
    gateway_t *gateway;
    http_request_t *request;
    const Token *token;
    bool is_batch;
    bool told_to_wait;
    size_t call_count;
    size_t holds; /* its maker's, and one for each message that is not finished */
    const char **replies;
    size_t reply_count;
    int status;
} post_t;

/* One message. Each is finished once, after which its post may be gone. */
typedef struct {
    post_t *post;
    arena_t *arena;
    const char *id; /* as JSON; NULL if the message has none that can be read */
    bool stateless; /* of the revisions that have no `initialize` */
} rpc_t;

post_t *post_new(gateway_t *gateway, http_request_t *request);
/* No more messages follow. The POST is answered once all of them are finished. */
void post_release(post_t *post);

rpc_t *rpc_new(post_t *post);
/* `members` are those of the result, as JSON without the braces. */
void rpc_succeed(rpc_t *rpc, const char *members);
/* `status` is the POST's, unless that is a batch. */
void rpc_fail(rpc_t *rpc, int status, int code, const char *format, ...) PRINTF_LIKE(4);
/* `data` is JSON, or NULL. */
void rpc_fail_with_data(rpc_t *rpc, int status, int code, const char *message, const char *data);
/* For a message that gets no reply. */
void rpc_accept(rpc_t *rpc);
