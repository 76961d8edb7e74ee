#include "services/workflow-engine/line/reclaiming.h"

#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/rules/placement.h"

#include <sys/param.h>

static void reclaim(const engine_t *engine, const LauncherRecord *launcher, size_t wanted)
{
    Reclaim message = RECLAIM__INIT;
    message.wanted = (int32_t)MIN(wanted, INT32_MAX);
    bus_send(engine->launchers, launcher->id, &message);
}

static bool is_full(const LauncherRecord *launcher)
{
    return launcher->used_slots >= launcher->slots;
}

/* Spreads the lane's tasks that no free slot awaits evenly over the full launchers that they could
 * use. True if it could use a free slot. */
static bool add_demand(const engine_t *engine, const lane_t *lane, size_t *wanted)
{
    size_t count = 0;
    LauncherRecord *const *launchers = roster_launchers(engine->roster, &count);
    size_t full = 0;
    size_t free_slots = 0;
    for (size_t i = 0; i < count; i++) {
        if (lane_can_use(engine->line, lane, launchers[i])) {
            full += is_full(launchers[i]);
            free_slots += (size_t)MAX(launchers[i]->slots - launchers[i]->used_slots, 0);
        }
    }
    size_t tasks = full ? MIN(lane_length(lane), (size_t)share_room(lane->share)) : 0;
    for (size_t i = 0; tasks > free_slots && i < count; i++) {
        if (is_full(launchers[i]) && lane_can_use(engine->line, lane, launchers[i])) {
            wanted[i] += (tasks - free_slots + full - 1) / full;
        }
    }
    return free_slots > 0;
}

/* Its idle agents may be about to get the prompts that a pause held, which need no slot. */
static bool is_resuming(const waiting_line_t *line, const LauncherRecord *launcher)
{
    for (const lane_t *lane = LIST_FIRST(&line->lanes); lane; lane = LIST_NEXT(lane, link)) {
        if (lane->has_paused_tasks && !lane->paused && text_equal(lane->home_id, launcher->id)) {
            return true;
        }
    }
    return false;
}

bool reclaim_for_line(const engine_t *engine)
{
    size_t count = 0;
    LauncherRecord *const *launchers = roster_launchers(engine->roster, &count);
    if (!count || !zhashx_size(engine->line->members)) {
        return false;
    }
    size_t *wanted = memory_new(count * sizeof *wanted);
    bool slot_is_free = false;
    for (lane_t *lane = LIST_FIRST(&engine->line->lanes); lane; lane = LIST_NEXT(lane, link)) {
        slot_is_free |= add_demand(engine, lane, wanted);
    }
    for (size_t i = 0; i < count; i++) {
        if (wanted[i] && !is_resuming(engine->line, launchers[i])) {
            reclaim(engine, launchers[i], wanted[i]);
        }
    }
    free(wanted);
    return slot_is_free;
}

void reclaim_draining(const engine_t *engine)
{
    size_t count = 0;
    LauncherRecord *const *launchers = roster_launchers(engine->roster, &count);
    for (size_t i = 0; engine->line->catalog && i < count; i++) {
        if (launchers[i]->used_slots &&
            placement_is_draining(engine->line->catalog, launchers[i])) {
            reclaim(engine, launchers[i], INT32_MAX);
        }
    }
}
