#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/storm/replay.h"

#include <inttypes.h>
#include <stdlib.h>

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
    }
    arena_reset(player->replay->scratch);
}

/* A turn's beginning or end in a limited step. */
typedef struct {
    int step_key;
    int change;
    int64_t time_us;
    int limit;
    player_t *player;
} edge_t;

static int by_step_and_time(const void *left_edge, const void *right_edge)
{
    const edge_t *left = left_edge;
    const edge_t *right = right_edge;
    if (left->step_key != right->step_key) {
        return left->step_key - right->step_key;
    }
    if (left->time_us != right->time_us) {
        return left->time_us < right->time_us ? -1 : 1;
    }
    return left->change - right->change;
}

static void add_edges(player_t *player, edge_t **edges, size_t *count)
{
    const replay_t *replay = player->replay;
    int workflow_number = player->plan->task->workflow_number;
    const TraceWorkflow *workflow = replay->trace->workflows[workflow_number - 1];
    for (const sighting_t *turn = player->latest; turn; turn = turn->earlier) {
        bool known = turn->step_number >= 1 && (size_t)turn->step_number <= workflow->n_steps;
        int limit = known ? workflow->steps[turn->step_number - 1]->wip_limit : 0;
        /* A task that was given up is archived, which frees its slot while its agent still runs. */
        if (limit && !player->given_up && turn->surely_from_us < turn->surely_until_us) {
            int key = workflow_number * MAX_TRACE_STEPS + turn->step_number - 1;
            ARENA_PUSH(replay->arena, *edges, *count,
                       ((edge_t){key, 1, turn->surely_from_us, limit, player}));
            ARENA_PUSH(replay->arena, *edges, *count,
                       ((edge_t){key, -1, turn->surely_until_us, limit, player}));
        }
    }
}

/* A task holds its step's slot all through a turn, so more turns at once mean more slots taken. */
static void find_overruns(replay_t *replay)
{
    edge_t *edges = NULL;
    size_t count = 0;
    for (size_t i = 0; i < replay->trace->plan_count; i++) {
        add_edges(&replay->players[i], &edges, &count);
    }
    if (count > 0) {
        qsort(edges, count, sizeof *edges, by_step_and_time);
    }
    int at_once = 0;
    for (size_t i = 0; i < count; i++) {
        at_once += edges[i].change;
        if (edges[i].change > 0 && at_once > edges[i].limit) {
            verdict_find(edges[i].player, STORM_FINDING__KIND__WIP_OVERRUN,
                         "with its turn, %d agents worked at once in step %d, whose limit is %d",
                         at_once, edges[i].step_key % MAX_TRACE_STEPS + 1, edges[i].limit);
        }
    }
}

void verdict_conclude(replay_t *replay, bool evidence_is_whole)
{
    for (size_t i = 0; evidence_is_whole && i < replay->trace->plan_count; i++) {
        judge(&replay->players[i]);
    }
    find_overruns(replay);
    if (replay->stray_prompts) {
        PROTO_PUSH(replay->arena, replay->report, notes,
                   arena_printf(replay->arena,
                                "Agents got %" PRId64
                                " prompts that belong to no task of the trace. "
                                "They count as doubled.",
                                replay->stray_prompts));
    }
}
