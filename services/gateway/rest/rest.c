#include "services/gateway/rest/rest.h"

#include "common/base/problem.h"
#include "common/base/text.h"
#include "services/gateway/calls/authenticator.h"
#include "services/gateway/events/events.h"
#include "services/gateway/monitoring/monitoring.h"
#include "services/gateway/rest/binding.h"

#include <string.h>

void rest_refuse_route(http_request_t *request, const char *allowed)
{
    if (text_empty(allowed)) {
        Problem *problem = problem_new(request->arena, 404, "route_not_found",
                                       "there is nothing at \"%s\"", request->path);
        http_answer_problem(request, problem_with_hint(problem, "/openapi.json lists the routes."));
        return;
    }
    http_add_header(request, "Allow", allowed);
    http_answer_problem(request,
                        problem_new(request->arena, 405, "method_not_allowed",
                                    "this path takes %s, not %s", allowed, request->method));
}

static void on_done(call_t *call, const Problem *problem, const void *result)
{
    if (problem) {
        http_answer_problem(call->context, problem);
    } else if (operation_gives_file(call->operation)) {
        const RawFile *file = result;
        http_answer(call->context, call->operation->status, file->media_type, file->text);
    } else {
        http_answer_json(call->context, call->existed ? 200 : call->operation->status, result);
    }
}

static Problem *prepare(call_t *call, const route_t *route)
{
    Problem *problem = call_authorise(call);
    if (!problem) {
        problem = binding_read(call, route, call->context);
    }
    return problem ? problem : call_check(call);
}

static void on_authenticated(void *context, const Problem *problem, const Token *token)
{
    call_t *call = context;
    http_request_t *request = call->context;
    if (problem) {
        call_fail(call, problem);
        return;
    }
    route_t route = route_find(call->arena, request->method, request->path + strlen(API_PREFIX));
    if (!route.operation) {
        rest_refuse_route(request, route.allowed);
        return;
    }
    call->token = token;
    call->operation = route.operation;
    request->operation = route.operation->name;
    problem = prepare(call, &route);
    if (problem) {
        call_fail(call, problem);
    } else if (call->operation->kind == OPERATION_STREAM) {
        events_open(call->gateway->events, call, request);
    } else {
        call_run(call);
    }
}

void rest_serve(gateway_t *gateway, http_request_t *request)
{
    call_t *call = ARENA_NEW(request->arena, call_t);
    *call = (call_t){.arena = request->arena,
                     .gateway = gateway,
                     .relay_id = request->relay_id,
                     .done = on_done,
                     .context = request};
    if (text_equal(request->path, MONITORING_QUEUES_PATH)) {
        monitoring_authenticate(gateway, request, on_authenticated, call);
    } else {
        authenticator_check(gateway->authenticator, request, on_authenticated, call);
    }
}
