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

/* Spreads the lane's tasks evenly over the launchers that they could use. */
static void add_demand(const engine_t *engine, const lane_t *lane, size_t *wanted)
{
    size_t count = 0;
    LauncherRecord *const *launchers = roster_launchers(engine->roster, &count);
    size_t usable = 0;
    for (size_t i = 0; i < count; i++) {
        usable += lane_can_use(engine->line, lane, launchers[i]);
    }
    for (size_t i = 0; usable && i < count; i++) {
        if (lane_can_use(engine->line, lane, launchers[i])) {
            size_t tasks = MIN(lane_length(lane), (size_t)share_room(lane->share));
            wanted[i] += (tasks + usable - 1) / usable;
        }
    }
}

bool reclaim_for_line(const engine_t *engine)
{
    size_t count = 0;
    LauncherRecord *const *launchers = roster_launchers(engine->roster, &count);
    if (!count || !zhashx_size(engine->line->members)) {
        return false;
    }
    size_t *wanted = memory_new(count * sizeof *wanted);
    for (lane_t *lane = LIST_FIRST(&engine->line->lanes); lane; lane = LIST_NEXT(lane, link)) {
        add_demand(engine, lane, wanted);
    }
    bool slot_is_free = false;
    for (size_t i = 0; i < count; i++) {
        if (wanted[i] && launchers[i]->used_slots >= launchers[i]->slots) {
            reclaim(engine, launchers[i], wanted[i]);
        } else if (wanted[i]) {
            slot_is_free = true;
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
