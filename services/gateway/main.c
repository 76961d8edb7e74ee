/* slipway-gateway: serves the API. It decides nothing about a task and writes only its
 * heartbeat. */
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/db/address.h"
#include "common/db/membership.h"
#include "common/http/monitor.h"
#include "common/service/alarm.h"
#include "common/service/queue_meter.h"
#include "common/service/quota.h"
#include "services/gateway/calls/authenticator.h"
#include "services/gateway/calls/dispatcher.h"
#include "services/gateway/events/events.h"
#include "services/gateway/links.h"
#include "services/gateway/mcp/mcp.h"
#include "services/gateway/monitoring/monitoring.h"
#include "services/gateway/monitoring/observer.h"
#include "services/gateway/site.h"

#include <stdlib.h>

enum {
    HURRIED_GRACE_MS = 2000,
    GRACE_CHECK_MS = 10
};

/* A stop gives the requests in flight the time that they would have had anyway. */
typedef struct {
    service_t *service;
    http_t *http;
    alarm_t *check;
    int64_t deadline_ms;
} stop_t;

static void finish_when_idle(void *context)
{
    const stop_t *stop = context;
    if (http_idle(stop->http) || clock_monotonic_ms() >= stop->deadline_ms) {
        service_finish(stop->service);
    }
}

static void on_stop(void *context)
{
    stop_t *stop = context;
    const service_t *service = stop->service;
    int64_t grace_ms =
        service->hurried ? HURRIED_GRACE_MS : service->settings.request_timeout_s * 1000;
    int64_t deadline_ms = clock_monotonic_ms() + grace_ms;
    if (!stop->deadline_ms || deadline_ms < stop->deadline_ms) {
        stop->deadline_ms = deadline_ms;
    }
    http_drain(stop->http);
    alarm_every(stop->check, GRACE_CHECK_MS);
}

int main(int argc, char **argv)
{
    service_t *service = service_new(PROGRAM_GATEWAY, "gateway", argc, argv);
    const settings_t *settings = &service->settings;
    const char *operator_secret = text_trim(service->arena, settings->operator_token);
    db_check_address(service);
    service_insist(service, !text_empty(operator_secret), "operator-token", "be set");

    gateway_t gateway = {.service = service};
    gateway.pool = pool_new(service->loop, settings->database_url);
    gateway.authenticator = authenticator_new(gateway.pool, operator_secret);
    gateway.events = events_new(service, gateway.pool);
    gateway.mcp = mcp_new();
    gateway.calls = quota_new((size_t)settings->max_requests);
    gateway.membership = membership_new(service, "");
    links_t *links = links_new(&gateway);
    gateway.dispatcher = dispatcher_new(service, links_engines(links));
    gateway.observer = observer_new(service);
    monitor_t *monitor = monitor_new(
        service, (monitor_handlers_t){monitoring_awaited, monitoring_metrics, &gateway});
    stop_t stop = {.service = service};
    stop.check = alarm_new(service->loop, finish_when_idle, &stop);
    stop.http = http_new(service->loop, settings->listen, site_serve, &gateway);
    http_measure(stop.http);
    queue_set_capacity(QUEUE_REQUESTS, settings->max_requests);
    gateway.http = stop.http;
    log_info("listening on %s", settings->listen);

    service_run(service, on_stop, &stop);

    /* The server goes first: closing its streams reaches into the other parts. */
    http_destroy(&stop.http);
    alarm_destroy(&stop.check);
    monitor_destroy(&monitor);
    observer_destroy(&gateway.observer);
    dispatcher_destroy(&gateway.dispatcher);
    links_destroy(&links);
    membership_destroy(&gateway.membership);
    mcp_destroy(&gateway.mcp);
    quota_destroy(&gateway.calls);
    events_destroy(&gateway.events);
    authenticator_destroy(&gateway.authenticator);
    pool_destroy(&gateway.pool);
    free(gateway.openapi);
    service_destroy(&service);
    return EXIT_SUCCESS;
}
