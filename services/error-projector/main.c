/* slipway-error-projector: keeps error summaries and incidents current, and delivers webhooks. */
#include "common/base/log.h"
#include "common/bus/port.h"
#include "common/db/address.h"
#include "common/db/membership.h"
#include "common/http/monitor.h"
#include "common/service/alarm.h"
#include "services/error-projector/projector.h"
#include "services/error-projector/pruner.h"
#include "services/error-projector/webhooks/courier.h"

#include <stdlib.h>

/* Hints only make it quick. The sweep finds whatever a lost one left. */
enum {
    SWEEP_PERIOD_MS = 1000
};

typedef struct {
    projector_t *projector;
    /* For the other two, so that a long pass delays no webhook. */
    db_t *db;
    courier_t *courier;
    pruner_t *pruner;
} workers_t;

static void sweep(void *context)
{
    const workers_t *workers = context;
    projector_wake(workers->projector);
    if (projector_has_schema(workers->projector)) {
        courier_wake(workers->courier);
        pruner_start(workers->pruner);
    }
}

static void on_engine_envelope(void *context, UNUSED const char *peer, const Envelope *envelope)
{
    const workers_t *workers = context;
    if (envelope->n_failure_changes) {
        projector_wake(workers->projector);
    }
    if (envelope->n_queued_deliveries) {
        courier_wake(workers->courier);
    }
}

/* Gateways only listen. */
static void on_gateway_envelope(UNUSED void *context, UNUSED const char *peer,
                                UNUSED const Envelope *envelope)
{
}

static void on_projected(void *gateways, const ErrorsProjected *projected)
{
    bus_broadcast(gateways, "gateway", projected);
}

static int serve(service_t *service)
{
    port_check_settings(service);
    bus_t *gateways = bus_listen(service, BUS_DOOR_PROJECTIONS,
                                 (bus_handlers_t){.on_envelope = on_gateway_envelope});
    projector_t *projector = projector_new(
        service, (projector_handlers_t){.on_projected = on_projected, .context = gateways});
    workers_t workers = {.projector = projector,
                         .db = db_new(service->loop, service->settings.database_url)};
    workers.courier = courier_new(service, workers.db);
    workers.pruner = pruner_new(service, workers.db);
    const char *name =
        arena_printf(service->arena, "%s/%s", service->name, service->settings.instance);
    bus_t *engines =
        bus_dial(service, BUS_DOOR_COMMANDS, name,
                 (bus_handlers_t){.on_envelope = on_engine_envelope, .context = &workers});
    port_t *port = port_open(service, gateways, NULL);
    membership_t *membership = membership_new(service, port_address(port));
    membership_follow(membership, "workflow-engine", bus_set_addresses, engines);
    monitor_t *monitor = monitor_new(
        service, (monitor_handlers_t){.awaited = membership_awaited, .context = membership});
    alarm_t *sweeper = alarm_new(service->loop, sweep, &workers);
    alarm_every(sweeper, SWEEP_PERIOD_MS);
    projector_wake(projector);

    service_run(service, NULL, NULL);

    alarm_destroy(&sweeper);
    monitor_destroy(&monitor);
    bus_destroy(&engines);
    db_destroy(&workers.db);
    pruner_destroy(&workers.pruner);
    courier_destroy(&workers.courier);
    projector_destroy(&projector);
    bus_destroy(&gateways);
    port_close(&port);
    membership_destroy(&membership);
    return EXIT_SUCCESS;
}

typedef struct {
    service_t *service;
    bool complete;
} rebuild_t;

static void on_rebuilt(void *context, bool complete)
{
    rebuild_t *rebuild = context;
    rebuild->complete = complete;
    service_finish(rebuild->service);
}

static int rebuild_summaries(service_t *service)
{
    rebuild_t rebuild = {.service = service};
    projector_t *projector = projector_new(
        service, (projector_handlers_t){.on_pass_ended = on_rebuilt, .context = &rebuild});
    projector_rebuild(projector);
    service_run(service, NULL, NULL);
    projector_destroy(&projector);
    if (!rebuild.complete) {
        log_error("could not rebuild every error summary; it is safe to run this again");
        return EXIT_FAILURE;
    }
    log_info("rebuilt every error summary");
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    service_t *service = service_new(PROGRAM_PROJECTOR, "error-projector", argc, argv);
    db_check_address(service);
    int status = service->settings.rebuild_summaries ? rebuild_summaries(service) : serve(service);
    service_destroy(&service);
    return status;
}
