#include "common/http/monitor.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/http/http.h"
#include "common/service/alarm.h"
#include "common/service/exposition.h"
#include "common/service/queue_meter.h"
#include "common/service/vitals.h"

#include <stdlib.h>

enum {
    TICK_MS = 1000
};

struct monitor {
    const service_t *service;
    monitor_handlers_t handlers;
    alarm_t *tick;
    http_t *http;
};

static const char *metrics_text(const monitor_t *monitor, arena_t *arena)
{
    if (monitor->handlers.metrics) {
        return monitor->handlers.metrics(monitor->handlers.context, arena);
    }
    const service_t *service = monitor->service;
    exposition_t *exposition = exposition_new(arena);
    exposition_add_vitals(exposition, service->name, service->settings.instance,
                          vitals_read(arena, service));
    return exposition_finish(exposition);
}

static void serve_readiness(const monitor_t *monitor, http_request_t *request)
{
    const char *awaited = monitor->handlers.awaited(monitor->handlers.context);
    if (awaited) {
        http_answer(request, 503, HTTP_PLAIN_TEXT,
                    arena_printf(request->arena, "waiting for %s\n", awaited));
    } else {
        http_answer(request, 200, HTTP_PLAIN_TEXT, "ready\n");
    }
}

static void serve(void *context, http_request_t *request)
{
    const monitor_t *monitor = context;
    if (!text_equal(request->method, "GET")) {
        http_add_header(request, "Allow", "GET");
        http_answer(request, 405, HTTP_PLAIN_TEXT, "this port takes only GET\n");
    } else if (text_equal(request->path, "/metrics")) {
        http_answer(request, 200, EXPOSITION_MEDIA_TYPE, metrics_text(monitor, request->arena));
    } else if (text_equal(request->path, "/healthz")) {
        http_answer(request, 200, HTTP_PLAIN_TEXT, "ok\n");
    } else if (text_equal(request->path, "/readyz")) {
        serve_readiness(monitor, request);
    } else {
        http_answer(request, 404, HTTP_PLAIN_TEXT,
                    "this port serves /metrics, /healthz and /readyz\n");
    }
}

static void on_tick(UNUSED void *context)
{
    queues_tick();
}

monitor_t *monitor_new(const service_t *service, monitor_handlers_t handlers)
{
    metrics_start(service->program);
    metric_set(METRIC_BUILD_INFO, LABELS(SLIPWAY_VERSION), 1);
    metric_set(METRIC_PROCESS_START_TIME, NO_LABELS, (double)clock_now_us() / 1e6);
    queues_tick();

    monitor_t *monitor = memory_new(sizeof *monitor);
    monitor->service = service;
    monitor->handlers = handlers;
    monitor->tick = alarm_new(service->loop, on_tick, NULL);
    alarm_every(monitor->tick, TICK_MS);
    const char *address = service->settings.metrics_listen;
    if (!text_empty(address)) {
        monitor->http = http_new(service->loop, address, serve, monitor);
        log_info("serving metrics on %s", address);
    }
    return monitor;
}

void monitor_destroy(monitor_t **monitor)
{
    if (*monitor) {
        http_destroy(&(*monitor)->http);
        alarm_destroy(&(*monitor)->tick);
        free(*monitor);
        *monitor = NULL;
    }
}
