#include "common/api/launch_view.h"

#include "common/base/proto.h"

#include <sys/param.h>

LaunchRecord launch_of(const SessionRecord *session)
{
    LaunchRecord launch = LAUNCH_RECORD__INIT;
    launch.task_id = session->task_id;
    launch.session_id = session->id;
    launch.asked_at = session->asked_at;
    launch.cleared_at = session->cleared_at;
    launch.assigned_at = session->assigned_at;
    launch.prepared_at = session->prepared_at;
    launch.granted_at = session->granted_at;
    launch.answered_at = session->answered_at;
    launch.finished_at = session->finished_at;
    launch.stop_reason = session->stop_reason;
    return launch;
}

void launch_add_latest(arena_t *arena, LaunchRecord ***launches, size_t *count,
                       const SessionRecord *session)
{
    if (session->asked_at) {
        LaunchRecord latest = launch_of(session);
        ARENA_PUSH(arena, *launches, *count, proto_copy_shallow(arena, &latest));
    }
}

Launch *launch_view(arena_t *arena, const LaunchRecord *record, int64_t now_us)
{
    const struct {
        LaunchPhase__Kind kind;
        int64_t ended_at;
        bool applies;
    } phases[] = {
        {LAUNCH_PHASE__KIND__ADMISSION, record->cleared_at, record->cleared_at > record->asked_at},
        {LAUNCH_PHASE__KIND__QUEUE, record->assigned_at, true},
        {LAUNCH_PHASE__KIND__CHECKOUT, record->prepared_at,
         !record->assigned_at || record->prepared_at != record->assigned_at},
        {LAUNCH_PHASE__KIND__AGENT_START, record->granted_at, true},
        {LAUNCH_PHASE__KIND__FIRST_EVENT, record->answered_at, true},
        {LAUNCH_PHASE__KIND__TURN, record->finished_at, true},
    };
    Launch *launch = PROTO_NEW(arena, launch);
    launch->session_id = record->session_id;
    launch->asked_at = record->asked_at;
    launch->finished_at = record->finished_at;
    launch->stop_reason = record->finished_at && record->granted_at ? record->stop_reason : "";
    int64_t reached_us = record->asked_at;
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        if (!phases[i].applies) {
            continue;
        }
        int64_t cut_off_us = record->finished_at ? record->finished_at : now_us;
        int64_t until_us = phases[i].ended_at ? phases[i].ended_at : cut_off_us;
        LaunchPhase *phase = PROTO_NEW(arena, launch_phase);
        phase->phase = phases[i].kind;
        phase->began_at = reached_us;
        /* Two engines' clocks may disagree. */
        phase->duration_us = MAX(until_us - reached_us, 0);
        phase->complete = phases[i].ended_at != 0;
        PROTO_PUSH(arena, launch, phases, phase);
        reached_us += phase->duration_us;
        if (!phase->complete) {
            break;
        }
    }
    return launch;
}
