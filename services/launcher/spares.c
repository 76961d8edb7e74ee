#include "services/launcher/spares.h"

#include "common/service/alarm.h"
#include "services/launcher/execution/spare_agents.h"
#include "services/launcher/git/spare_checkouts.h"

#include <stdlib.h>

/* A lull is a whole period in which no launch began, and at whose end none is under way. */
enum {
    PERIOD_MS = 250
};

struct spares {
    const host_t *host;
    const roster_t *roster;
    spare_checkouts_t *checkouts;
    alarm_t *due;
    bool saw_launch;
    bool draining;
    bool closed;
};

static int64_t free_slots(const spares_t *spares)
{
    return spares->host->service->settings.launcher_slots - roster_used_slots(spares->roster);
}

static void tend(void *context)
{
    spares_t *spares = context;
    bool is_lull = !spares->saw_launch && !roster_is_launching(spares->roster);
    spares->saw_launch = false;
    if (spares->draining || spares->closed) {
        spares_discard(spares);
    }
    /* Without a lease, the guardian starts nothing. */
    if (lease_holds(spares->host->lease)) {
        spare_agents_tend(spares->host->spare_agents, is_lull ? free_slots(spares) : 0);
        spare_checkouts_tend(spares->checkouts, is_lull);
    }
}

spares_t *spares_new(const host_t *host, const roster_t *roster)
{
    spares_t *spares = memory_new(sizeof *spares);
    spares->host = host;
    spares->roster = roster;
    spares->checkouts = workbenches_spares(host->workbenches);
    spares->due = alarm_new(host->service->loop, tend, spares);
    alarm_every(spares->due, PERIOD_MS);
    return spares;
}

void spares_destroy(spares_t **spares)
{
    if (*spares) {
        alarm_destroy(&(*spares)->due);
        free(*spares);
        *spares = NULL;
    }
}

void spares_give_way(spares_t *spares)
{
    spares->saw_launch = true;
    spare_checkouts_interrupt(spares->checkouts);
    if (spare_agents_count(spares->host->spare_agents)) {
        spare_agents_fit(spares->host->spare_agents, free_slots(spares));
    }
}

void spares_describe(void *context, arena_t *arena, Renewal *renewal)
{
    const spares_t *spares = context;
    spare_agents_describe(spares->host->spare_agents, arena, renewal);
    spare_checkouts_describe(spares->checkouts, arena, renewal);
}

void spares_take_lease(spares_t *spares, const Lease *lease)
{
    spares->draining = lease->draining;
    for (size_t i = 0; i < lease->n_outdated_spares; i++) {
        spare_agents_discard(spares->host->spare_agents, lease->outdated_spares[i]);
        spare_checkouts_discard(spares->checkouts, lease->outdated_spares[i]);
    }
}

void spares_discard(spares_t *spares)
{
    spare_agents_discard(spares->host->spare_agents, NULL);
    spare_checkouts_discard(spares->checkouts, NULL);
}

void spares_close(spares_t *spares)
{
    spares->closed = true;
    spares_discard(spares);
}
