#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/storm/replay.h"

#include <inttypes.h>

enum {
    FINDINGS_OF_A_KIND = 10,
    MAX_DETAIL_BYTES = 400
};

void verdict_find(player_t *player, StormFinding__Kind kind, const char *format, ...)
{
    if (player->finding_kinds & (1U << kind)) {
        return;
    }
    player->finding_kinds |= 1U << kind;
    arena_t *arena = player->replay->arena;
    StormReport *report = player->replay->report;
    int64_t *count = proto_field(
        report->faults, protobuf_c_message_descriptor_get_field(&storm_faults__descriptor, kind));
    if (++*count > FINDINGS_OF_A_KIND) {
        return;
    }
    StormFinding *finding = PROTO_NEW(arena, storm_finding);
    finding->kind = kind;
    finding->line_number = player->plan->line_number;
    finding->task_id = player->view.id;
    va_list arguments;
    va_start(arguments, format);
    finding->detail = text_cut(arena, arena_vprintf(arena, format, arguments), MAX_DETAIL_BYTES);
    va_end(arguments);
    PROTO_PUSH(arena, report, findings, finding);
}

void verdict_check_rest(player_t *player, const planned_request_t *request)
{
    const view_t *view = &player->view;
    bool failed = view->state == TASK__STATE__FAILED;
    if (request->rest == REST_AWAITS_CANCEL) {
        return;
    }
    if (view->step_number != request->step_after) {
        verdict_find(player, STORM_FINDING__KIND__WRONG_STEP, "it came to rest in step %d, not %d",
                     view->step_number, request->step_after);
    }
    if (request->kind == REQUEST_ARCHIVE) {
        if (!view->archived) {
            verdict_find(player, STORM_FINDING__KIND__LOST,
                         "its archiving was acknowledged, yet it is not archived");
        }
    } else if (failed && !rest_is_failure(request->rest)) {
        verdict_find(player, STORM_FINDING__KIND__FAILED, "it failed after it had come to rest");
    } else if (!failed && rest_is_failure(request->rest)) {
        verdict_find(player, STORM_FINDING__KIND__LOST,
                     "its failure is gone, though nobody recovered it");
    }
}

static void judge_unfinished(player_t *player)
{
    arena_t *arena = player->replay->scratch;
    const view_t *view = &player->view;
    const char *state = proto_enum_name(arena, &task__state__descriptor, (int)view->state);
    const char *wait =
        proto_enum_name(arena, &task__waiting_for__descriptor, (int)view->waiting_for);
    if (player->state != PLAYER_WATCHING) {
        verdict_find(player, STORM_FINDING__KIND__REFUSED, "%s was not accepted in %d attempts",
                     request_describe(player).operation, player->attempts);
    } else if (view->state == TASK__STATE__FAILED) {
        verdict_find(player, STORM_FINDING__KIND__FAILED,
                     "it failed where the trace does not say so");
    } else if (!view_is_busy(view) && player->turns_begun < player->turns_asked) {
        verdict_find(player, STORM_FINDING__KIND__LOST,
                     "agents got %zu of its %zu prompts, yet it is %s and shows no failure",
                     player->turns_begun, player->turns_asked, state);
    } else if (!view_is_busy(view) && player->turns_ended < player->turns_begun) {
        verdict_find(player, STORM_FINDING__KIND__FAILED,
                     "its agent was ended amid a turn, yet it is %s and shows no failure", state);
    } else {
        verdict_find(player, STORM_FINDING__KIND__STUCK,
                     "it stays %s%s%s; its agents began %zu of %zu turns and ended %zu", state,
                     *wait ? " for " : "", wait, player->turns_begun, player->turns_asked,
                     player->turns_ended);
    }
}

static void judge(player_t *player)
{
    const view_t *view = &player->view;
    if (view->id[0] && !view->audited) {
        verdict_find(player, STORM_FINDING__KIND__LOST,
                     "its creation was acknowledged, yet there is no such task");
    } else if (player->state != PLAYER_DONE) {
        judge_unfinished(player);
    } else if (view_is_busy(view)) {
        verdict_find(player, STORM_FINDING__KIND__STUCK, "its turns are over, yet it stays busy");
    } else if (!player->given_up) {
        verdict_check_rest(player, player->request);
    }
    arena_reset(player->replay->scratch);
}

void verdict_conclude(replay_t *replay, bool evidence_is_whole)
{
    for (size_t i = 0; evidence_is_whole && i < replay->trace->plan_count; i++) {
        judge(&replay->players[i]);
    }
    overruns_find(replay);
    if (replay->stray_prompts) {
        PROTO_PUSH(replay->arena, replay->report, notes,
                   arena_printf(replay->arena,
                                "Agents got %" PRId64
                                " prompts that belong to no task of the trace. "
                                "They count as doubled.",
                                replay->stray_prompts));
    }
}
