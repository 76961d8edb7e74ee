#include "services/gateway/site.h"

#include "common/api/agent_token.h"
#include "common/api/mcp_names.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/db/membership.h"
#include "services/gateway/app/app.h"
#include "services/gateway/calls/dispatcher.h"
#include "services/gateway/mcp/mcp.h"
#include "services/gateway/monitoring/monitoring.h"
#include "services/gateway/reads/pool.h"
#include "services/gateway/rest/openapi.h"
#include "services/gateway/rest/rest.h"

static const db_statement_t READ_READINESS = {
    .sql = "SELECT EXISTS (SELECT FROM workspaces WHERE name = 'default'),"
           "       (SELECT count(*) FROM launchers WHERE epoch <> 0 AND slots > 0)",
};

typedef struct {
    http_request_t *request;
    db_query_t *found;
} probe_t;

static void serve_health(UNUSED gateway_t *gateway, http_request_t *request)
{
    http_answer(request, 200, HTTP_PLAIN_TEXT, "ok\n");
}

static void on_probed(void *context, db_outcome_t outcome)
{
    const probe_t *probe = context;
    if (outcome != DB_OK) {
        http_answer(probe->request, 503, HTTP_PLAIN_TEXT, "waiting for the database\n");
    } else if (!db_integer(probe->found, 0, 0)) {
        http_answer(probe->request, 503, HTTP_PLAIN_TEXT, "waiting for the default workspace\n");
    } else if (!db_integer(probe->found, 0, 1)) {
        http_answer(probe->request, 503, HTTP_PLAIN_TEXT, "waiting for a launcher\n");
    } else {
        http_answer(probe->request, 200, HTTP_PLAIN_TEXT,
                    arena_printf(probe->request->arena, "ready\nlaunchers: %d\n",
                                 (int)db_integer(probe->found, 0, 1)));
    }
}

static void serve_readiness(gateway_t *gateway, http_request_t *request)
{
    const char *awaited = membership_awaited_migration(gateway->membership);
    if (awaited || !dispatcher_has_engine(gateway->dispatcher)) {
        http_answer(request, 503, HTTP_PLAIN_TEXT,
                    arena_printf(request->arena, "waiting for %s\n",
                                 text_or(awaited, "a workflow engine")));
        return;
    }
    db_batch_t *batch = db_batch_new();
    probe_t *probe = ARENA_NEW(request->arena, probe_t);
    *probe = (probe_t){request, db_add(batch, &READ_READINESS)};
    db_submit(pool_pick(gateway->pool), &batch, on_probed, probe);
}

static void serve_openapi(gateway_t *gateway, http_request_t *request)
{
    if (!gateway->openapi) {
        gateway->openapi = openapi_document();
    }
    http_answer(request, 200, "application/json", gateway->openapi);
}

typedef void page_fn(gateway_t *gateway, http_request_t *request);

static void serve_app(UNUSED gateway_t *gateway, http_request_t *request)
{
    app_serve(request);
}

static const struct {
    const char *path;
    page_fn *serve;
} PAGES[] = {
    {"/healthz", serve_health},
    {"/readyz", serve_readiness},
    {"/metrics", monitoring_serve_metrics},
    {"/openapi.json", serve_openapi},
};

static page_fn *find_page(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(PAGES); i++) {
        if (text_equal(path, PAGES[i].path)) {
            return PAGES[i].serve;
        }
    }
    return app_has(path) ? serve_app : NULL;
}

/* A launcher's key must not open the API to whoever else has a token, nor draw the large pages
 * that need none through the engines. */
static Problem *check_relayed(const http_request_t *request)
{
    if (!text_starts_with(request->path, API_PREFIX "/") && !text_equal(request->path, MCP_PATH)) {
        return problem_new(request->arena, 404, "not_found",
                           "a launcher passes on only requests for " API_PREFIX " and " MCP_PATH);
    }
    return agent_token_require(request->arena, http_header(request, "Authorization"));
}

void site_serve(void *context, http_request_t *request)
{
    const Problem *problem = request->relay_id ? check_relayed(request) : NULL;
    if (problem) {
        http_answer_problem(request, problem);
        return;
    }
    if (text_starts_with(request->path, API_PREFIX "/")) {
        rest_serve(context, request);
        return;
    }
    if (text_equal(request->path, MCP_PATH)) {
        request->operation = "mcp";
        mcp_serve(context, request);
        return;
    }
    page_fn *serve = find_page(request->path);
    if (serve && text_equal(request->method, "GET")) {
        serve(context, request);
    } else {
        rest_refuse_route(request, serve ? "GET" : "");
    }
}
