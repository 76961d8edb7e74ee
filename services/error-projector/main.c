/* slipway-error-projector: keeps each task's error summary current, and tells the gateways. */
#include "common/base/log.h"
#include "common/bus/port.h"
#include "common/db/membership.h"
#include "common/http/monitor.h"
#include "common/service/alarm.h"
#include "services/error-projector/projector.h"

#include <stdlib.h>

/* Hints only make it quick. The sweep finds whatever a lost one left. */
enum {
    SWEEP_PERIOD_MS = 1000
};

static void sweep(void *projector)
{
    projector_wake(projector);
}

static void on_engine_envelope(void *projector, UNUSED const char *peer, const Envelope *envelope)
{
    if (envelope->n_failure_changes) {
        projector_wake(projector);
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
    const char *name =
        arena_printf(service->arena, "%s/%s", service->name, service->settings.instance);
    bus_t *engines =
        bus_dial(service, BUS_DOOR_COMMANDS, name,
                 (bus_handlers_t){.on_envelope = on_engine_envelope, .context = projector});
    port_t *port = port_open(service, gateways, NULL);
    membership_t *membership = membership_new(service, port_address(port));
    membership_follow(membership, "workflow-engine", bus_set_addresses, engines);
    monitor_t *monitor = monitor_new(
        service, (monitor_handlers_t){.awaited = membership_awaited, .context = membership});
    alarm_t *sweeper = alarm_new(service->loop, sweep, projector);
    alarm_every(sweeper, SWEEP_PERIOD_MS);
    projector_wake(projector);

    service_run(service, NULL, NULL);

    alarm_destroy(&sweeper);
    monitor_destroy(&monitor);
    bus_destroy(&engines);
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
    service_require(service, service->settings.database_url, "database-url");
    int status = service->settings.rebuild_summaries ? rebuild_summaries(service) : serve(service);
    service_destroy(&service);
    return status;
}
