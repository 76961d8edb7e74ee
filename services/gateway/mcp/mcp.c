#include "services/gateway/mcp/mcp.h"

#include "common/api/mcp_names.h"
#include "common/base/text.h"
#include "services/gateway/calls/authenticator.h"
#include "services/gateway/mcp/methods.h"
#include "services/gateway/mcp/origin.h"
#include "services/gateway/mcp/tools.h"
#include "services/gateway/rest/json_body.h"
#include "services/gateway/rest/rest.h"

#include <stdlib.h>

enum {
    MAX_BATCH_MESSAGES = 16
};

struct mcp {
    char *tools[TOKEN__ROLE__AGENT + 1]; /* by role; each is NULL until it is asked for */
};

mcp_t *mcp_new(void)
{
    return memory_new(sizeof(mcp_t));
}

void mcp_destroy(mcp_t **mcp)
{
    for (size_t i = 0; *mcp && i < COUNT_OF((*mcp)->tools); i++) {
        free((*mcp)->tools[i]);
    }
    free(*mcp);
    *mcp = NULL;
}

const char *mcp_tools_of(mcp_t *mcp, Token__Role role)
{
    if (!mcp->tools[role]) {
        mcp->tools[role] = tools_describe(role);
    }
    return mcp->tools[role];
}

static void serve_body(post_t *post)
{
    json_t *body = NULL;
    const Problem *problem = json_body_parse(post->request->arena, &post->request->body, &body);
    size_t count = json_array_size(body);
    if (problem) {
        rpc_fail(rpc_new(post), 400, RPC_PARSE_ERROR, "%s", problem->detail);
    } else if (count > MAX_BATCH_MESSAGES) {
        rpc_fail(rpc_new(post), 400, RPC_INVALID_REQUEST, "a batch has at most %d messages",
                 MAX_BATCH_MESSAGES);
    } else if (count == 0) {
        methods_serve(rpc_new(post), body);
    } else {
        post->is_batch = true;
        for (size_t i = 0; i < count; i++) {
            methods_serve(rpc_new(post), json_array_get(body, i));
        }
    }
    json_decref(body);
    post_release(post);
}

static void on_authenticated(void *context, const Problem *problem, const Token *token)
{
    post_t *post = context;
    post->token = token;
    if (problem) {
        http_answer_problem(post->request, problem);
    } else if (text_equal(post->request->method, "POST")) {
        serve_body(post);
    } else {
        rest_refuse_route(post->request, "POST");
    }
}

void mcp_serve(gateway_t *gateway, http_request_t *request)
{
    const Problem *problem =
        origin_check(request->arena, &gateway->service->settings, http_header(request, "Host"),
                     http_header(request, "Origin"));
    if (problem) {
        http_answer_problem(request, problem);
        return;
    }
    authenticator_check(gateway->authenticator, request, on_authenticated,
                        post_new(gateway, request));
}
