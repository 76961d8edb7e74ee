#include "services/launcher/launcher.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/http/monitor.h"
#include "common/service/alarm.h"
#include "services/launcher/agent_relay.h"
#include "services/launcher/diagnostics.h"
#include "services/launcher/enrolment.h"
#include "services/launcher/errands.h"
#include "services/launcher/execution/roster.h"
#include "services/launcher/execution/spare_agents.h"
#include "services/launcher/gateway_access.h"
#include "services/launcher/pulse.h"
#include "services/launcher/spares.h"
#include "services/launcher/storms.h"

#include <stdlib.h>
#include <sysexits.h>

enum {
    /* Long enough for an agent that has to be killed, and for its last report's commit. */
    DRAIN_TIMEOUT_MS = 4500,
    LEAVE_TIMEOUT_MS = 500,
    /* Also keeps a launcher that engines refuse from asking in a tight loop. */
    REGISTER_AGAIN_MS = 100,
    DISK_RETRY_MS = 5000,
};

typedef enum {
    PHASE_SERVING,
    PHASE_BETWEEN_EPOCHS, /* the last epoch's agents are dying */
    PHASE_FINISHING,      /* told to stop, it waits for the turns in progress */
    PHASE_DRAINING,
    PHASE_LEAVING,
} phase_t;

typedef struct {
    service_t *service;
    host_t host;
    roster_t *roster;
    errands_t *errands;
    diagnostics_t *diagnostics;
    pulse_t *pulse;
    spares_t *spares;
    agent_relay_t *relay; /* NULL with --gateway-url */
    phase_t phase;
    bool refused;
    alarm_t *next_phase;
} launcher_t;

static void take_order(launcher_t *launcher, const Order *order)
{
    if (!lease_admit(launcher->host.lease, order)) {
        log_write(LOG_LEVEL_DEBUG,
                  (log_subject_t){.task_id = order->task_id, .stamp = order->stamp},
                  "dropped a stale order");
    } else if (order->kind_case != ORDER__KIND_ARRANGE) {
        roster_take_order(launcher->roster, order);
        if (order->kind_case == ORDER__KIND_START) {
            spares_give_way(launcher->spares);
        }
    } else if (launcher->phase == PHASE_SERVING &&
               !roster_has_live(launcher->roster, order->task_id)) {
        errands_arrange(launcher->errands, order);
    }
}

static void on_envelope(void *context, const char *engine, const Envelope *envelope)
{
    launcher_t *launcher = context;
    for (size_t i = 0; i < envelope->n_leases; i++) {
        lease_take_answer(launcher->host.lease, envelope->leases[i]);
        spares_take_lease(launcher->spares, envelope->leases[i]);
    }
    for (size_t i = 0; i < envelope->n_acknowledgements; i++) {
        roster_take_acknowledgement(launcher->roster, envelope->acknowledgements[i]);
    }
    for (size_t i = 0; i < envelope->n_orders; i++) {
        take_order(launcher, envelope->orders[i]);
    }
    for (size_t i = 0; i < envelope->n_reclaims; i++) {
        roster_reclaim(launcher->roster, envelope->reclaims[i]->wanted);
    }
    for (size_t i = 0; i < envelope->n_relayed_responses; i++) {
        agent_relay_take_response(launcher->relay, envelope->relayed_responses[i]);
    }
    for (size_t i = 0; i < envelope->n_queries; i++) {
        if (!screens_answer(launcher->host.screens, engine, envelope->queries[i]) &&
            !storms_answer(&launcher->host, engine, envelope->queries[i]) &&
            !diagnostics_answer(launcher->diagnostics, engine, envelope->queries[i])) {
            errands_answer(launcher->errands, engine, envelope->queries[i]);
        }
    }
}

/* Either change can move a task to another engine, and leave that one with a gap. */
static void on_peer(void *context, const char *engine, bool present)
{
    launcher_t *launcher = context;
    if (!present) {
        agent_relay_lose_engine(launcher->relay, engine);
    }
    lease_renew(launcher->host.lease);
    roster_reroute(launcher->roster);
}

static void on_roster_empty(void *context)
{
    launcher_t *launcher = context;
    if (launcher->phase == PHASE_BETWEEN_EPOCHS) {
        alarm_after(launcher->next_phase, REGISTER_AGAIN_MS);
    } else if (launcher->phase == PHASE_FINISHING || launcher->phase == PHASE_DRAINING) {
        alarm_after(launcher->next_phase, 0);
    }
}

static void on_lease_lost(void *context)
{
    launcher_t *launcher = context;
    spares_discard(launcher->spares);
    if (launcher->phase == PHASE_SERVING) {
        launcher->phase = PHASE_BETWEEN_EPOCHS;
        roster_abandon(launcher->roster);
    } else {
        service_finish(launcher->service);
    }
}

static void leave(launcher_t *launcher)
{
    launcher->phase = PHASE_LEAVING;
    pulse_leave(launcher->pulse);
    /* Leaving tells the engines that they may start successors. */
    if (!roster_has_live(launcher->roster, NULL) && lease_leave(launcher->host.lease)) {
        alarm_after(launcher->next_phase, LEAVE_TIMEOUT_MS);
    } else {
        service_finish(launcher->service);
    }
}

static void drain(launcher_t *launcher)
{
    launcher->phase = PHASE_DRAINING;
    alarm_after(launcher->next_phase, DRAIN_TIMEOUT_MS);
    roster_close(launcher->roster);
}

static void on_next_phase(void *context)
{
    launcher_t *launcher = context;
    if (launcher->phase == PHASE_FINISHING) {
        drain(launcher);
    } else if (launcher->phase == PHASE_DRAINING) {
        leave(launcher);
    } else if (launcher->phase == PHASE_LEAVING) {
        service_finish(launcher->service);
    } else if (lease_begin(launcher->host.lease)) {
        launcher->phase = PHASE_SERVING;
    } else {
        alarm_after(launcher->next_phase, DISK_RETRY_MS);
    }
}

static void on_stop(void *context)
{
    launcher_t *launcher = context;
    if (launcher->phase >= PHASE_DRAINING) {
        return;
    }
    spares_close(launcher->spares);
    lease_drain(launcher->host.lease);
    int64_t grace_s = launcher->service->settings.shutdown_grace_s;
    if (launcher->service->hurried || launcher->phase != PHASE_SERVING) {
        drain(launcher);
        return;
    }
    launcher->phase = PHASE_FINISHING;
    alarm_after(launcher->next_phase, grace_s * 1000);
    roster_wind_down(launcher->roster);
    if (roster_has_live(launcher->roster, NULL)) {
        log_info("taking no new work; turns have %d s to finish, or until a second signal",
                 (int)grace_s);
    }
}

static const char *awaited(void *context)
{
    const launcher_t *launcher = context;
    if (launcher->phase > PHASE_BETWEEN_EPOCHS) {
        return "its agents to end, so that it can stop";
    }
    return lease_holds(launcher->host.lease) ? NULL : "a lease from a workflow engine";
}

/* No engine will take its reports any more, so it kills its agents and leaves. */
static void on_refused(void *context, const Problem *refusal)
{
    launcher_t *launcher = context;
    if (launcher->refused) {
        return;
    }
    launcher->refused = true;
    spares_close(launcher->spares);
    log_error("the engines refuse this launcher, so it stops: %s. %s", refusal->detail,
              refusal->hint);
    if (launcher->phase < PHASE_LEAVING) {
        launcher->phase = PHASE_DRAINING;
        alarm_after(launcher->next_phase, DRAIN_TIMEOUT_MS);
        roster_abandon(launcher->roster);
        roster_close(launcher->roster);
    }
}

int launcher_run(service_t *service)
{
    service_insist(service, !text_empty(service->settings.launcher_dir), "launcher-dir", "be set");
    identity_t identity = identity_open(service->arena, service->settings.launcher_dir);
    service->settings.launcher_dir = identity.folder;

    bus_remote_t remote = enrolment_prepare(service, identity.folder);
    remote.on_refused = on_refused;

    launcher_t launcher = {.service = service};
    host_t *host = &launcher.host;
    host->service = service;
    host->guardian = guardian_start(service->loop, identity.lock_descriptor);
    host->environment = environment_base(service->arena);
    host->cli_path = gateway_access_find_cli(service->arena);
    host->workbenches = workbenches_new(service, host->guardian);
    bus_handlers_t handlers = {
        .on_envelope = on_envelope, .on_peer = on_peer, .context = &launcher};
    host->bus = bus_dial_with(service, BUS_DOOR_LAUNCHERS, identity.id, handlers, &remote);
    if (text_blank(service->settings.gateway_url)) {
        launcher.relay = agent_relay_new(service, host->bus);
        service->settings.gateway_url = agent_relay_url(launcher.relay);
    }
    gateway_access_prepare(service->arena, &service->settings, &host->environment);
    host->lease =
        lease_new(service, &identity, host->guardian, host->bus, on_lease_lost, &launcher);
    host->screens = screens_new(service->loop, host->bus);
    host->pipe_stock = pipe_stock_new(service->loop);
    host->runway = runway_new(service->loop);
    service->pause_us = runway_pause_us;
    service->pause_context = host->runway;
    launcher.roster = roster_new(host, on_roster_empty, &launcher);
    host->spare_agents = spare_agents_new(host);
    launcher.spares = spares_new(host, launcher.roster);
    lease_describe_with(host->lease, spares_describe, launcher.spares);
    launcher.errands = errands_new(host);
    launcher.diagnostics = diagnostics_new(host);
    launcher.pulse = pulse_new(host, launcher.roster);
    monitor_t *monitor =
        monitor_new(service, (monitor_handlers_t){.awaited = awaited, .context = &launcher});
    launcher.next_phase = alarm_new(service->loop, on_next_phase, &launcher);

    bool began = lease_begin(host->lease);
    if (began) {
        service_run(service, on_stop, &launcher);
    }

    alarm_destroy(&launcher.next_phase);
    monitor_destroy(&monitor);
    pulse_destroy(&launcher.pulse);
    spares_destroy(&launcher.spares);
    spare_agents_destroy(&host->spare_agents);
    roster_destroy(&launcher.roster);
    runway_destroy(&host->runway);
    pipe_stock_destroy(&host->pipe_stock);
    screens_destroy(&host->screens);
    workbenches_destroy(&host->workbenches);
    errands_destroy(&launcher.errands);
    diagnostics_destroy(&launcher.diagnostics);
    lease_destroy(&host->lease);
    agent_relay_destroy(&launcher.relay);
    bus_destroy(&host->bus);
    guardian_destroy(&host->guardian);
    if (launcher.refused) {
        return EX_NOPERM;
    }
    return began ? EXIT_SUCCESS : EXIT_FAILURE;
}
