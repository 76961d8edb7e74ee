#include "services/gateway/monitoring/monitoring.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/db/membership.h"
#include "common/service/exposition.h"
#include "services/gateway/calls/dispatcher.h"
#include "services/gateway/monitoring/views.h"

typedef struct {
    const Token *remembered;
    authenticated_fn *done;
    void *context;
} attempt_t;

static void on_checked(void *context, const Problem *problem, const Token *token)
{
    const attempt_t *attempt = context;
    if (problem && problem->status == 503) {
        attempt->done(attempt->context, NULL, attempt->remembered);
    } else {
        attempt->done(attempt->context, problem, token);
    }
}

void monitoring_authenticate(gateway_t *gateway, const http_request_t *request,
                             authenticated_fn *done, void *context)
{
    http_leave_queue(request);
    const char *secret = authenticator_secret(request);
    if (!secret || !observer_knew_oncall_token(gateway->observer, secret)) {
        authenticator_check(gateway->authenticator, request, done, context);
        return;
    }
    Token *remembered = PROTO_NEW(request->arena, token);
    remembered->role = TOKEN__ROLE__ONCALL;
    if (!observer_reaches_database(gateway->observer)) {
        done(context, NULL, remembered);
        return;
    }
    attempt_t *attempt = ARENA_NEW(request->arena, attempt_t);
    *attempt = (attempt_t){remembered, done, context};
    authenticator_check(gateway->authenticator, request, on_checked, attempt);
}

void read_queues(read_t *read)
{
    call_t *call = read->call;
    const picture_t *picture = observer_look(call->gateway->observer, call->arena);
    call_succeed(call, view_queues(call->arena, picture, clock_now_us()));
}

const char *monitoring_metrics(void *gateway, arena_t *arena)
{
    return view_metrics(arena, observer_look(((gateway_t *)gateway)->observer, arena));
}

static void on_scraper_authenticated(void *context, const Problem *problem, const Token *token)
{
    call_t *call = context;
    http_request_t *request = call->context;
    call->token = token;
    problem = problem ? problem : call_authorise(call);
    if (problem) {
        http_answer_problem(request, problem);
    } else {
        http_answer(request, 200, EXPOSITION_MEDIA_TYPE,
                    monitoring_metrics(call->gateway, call->arena));
    }
}

void monitoring_serve_metrics(gateway_t *gateway, http_request_t *request)
{
    request->operation = "metrics";
    static const operation_t SCRAPE = {.name = "/metrics", .least_role = TOKEN__ROLE__ONCALL};
    call_t *call = ARENA_NEW(request->arena, call_t);
    *call = (call_t){
        .arena = request->arena, .gateway = gateway, .operation = &SCRAPE, .context = request};
    monitoring_authenticate(gateway, request, on_scraper_authenticated, call);
}

const char *monitoring_awaited(void *gateway)
{
    const gateway_t *parts = gateway;
    const char *migration = membership_awaited_migration(parts->membership);
    if (migration) {
        return migration;
    }
    if (!observer_reaches_database(parts->observer)) {
        return "the database";
    }
    return dispatcher_has_engine(parts->dispatcher) ? NULL : "a workflow engine";
}
