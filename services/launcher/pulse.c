#include "services/launcher/pulse.h"

#include "common/service/alarm.h"
#include "common/service/metrics.h"
#include "common/service/vitals.h"

#include <stdlib.h>

enum {
    PERIOD_MS = 1000,
    NO_ENGINE_RETRY_MS = 100
};

struct pulse {
    const host_t *host;
    const roster_t *roster;
    alarm_t *due;
};

static const char *choose_engine(const host_t *host)
{
    return bus_route(host->bus, host->service->settings.instance);
}

static void send_report(const host_t *host, bool leaving)
{
    arena_t *arena = arena_new();
    LauncherVitals report = LAUNCHER_VITALS__INIT;
    report.instance = host->service->settings.instance;
    report.vitals = vitals_report(arena, host->service);
    report.leaving = leaving;
    bus_send(host->bus, choose_engine(host), &report);
    arena_destroy(&arena);
}

static void beat(void *context)
{
    const pulse_t *pulse = context;
    const host_t *host = pulse->host;
    const settings_t *settings = &host->service->settings;
    metric_set(METRIC_LAUNCHER_SLOTS, NO_LABELS, (double)settings->launcher_slots);
    metric_set(METRIC_LAUNCHER_SLOTS_USED, NO_LABELS, (double)roster_used_slots(pulse->roster));
    metric_set(METRIC_LEASE_SECONDS, NO_LABELS, (double)settings->lease_s);
    metric_set(METRIC_LEASE_REMAINING, NO_LABELS, (double)lease_remaining_ms(host->lease) / 1000);
    bool has_engine = choose_engine(host) != NULL;
    if (has_engine) {
        send_report(host, false);
    }
    alarm_after(pulse->due, has_engine ? PERIOD_MS : NO_ENGINE_RETRY_MS);
}

pulse_t *pulse_new(const host_t *host, const roster_t *roster)
{
    pulse_t *pulse = memory_new(sizeof *pulse);
    *pulse = (pulse_t){host, roster, alarm_new(host->service->loop, beat, pulse)};
    alarm_soon(pulse->due);
    return pulse;
}

void pulse_destroy(pulse_t **pulse)
{
    if (*pulse) {
        alarm_destroy(&(*pulse)->due);
        free(*pulse);
        *pulse = NULL;
    }
}

void pulse_leave(pulse_t *pulse)
{
    alarm_stop(pulse->due);
    if (choose_engine(pulse->host)) {
        send_report(pulse->host, true);
    }
}
