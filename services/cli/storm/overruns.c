/* A task holds its step's slot all through a turn, so more turns at once mean more slots taken.
 * Turns are compared exactly on each launcher's own clock, and again on the driver's, where each is
 * shortened by the error between the clocks. So an overrun that is found did happen. */
#include "common/base/proto.h"
#include "services/cli/storm/replay.h"

#include <stdlib.h>

/* A turn's beginning or end in a limited step. */
typedef struct {
    int launcher_number; /* whose clock the time is on; 0 for the driver's */
    int workflow_number;
    int step_number;
    int64_t time_us;
    int change;
    int limit;
    player_t *player;
} edge_t;

typedef struct {
    edge_t *items;
    size_t count;
} edges_t;

static int by_clock_step_and_time(const void *left_edge, const void *right_edge)
{
    const edge_t *left = left_edge;
    const edge_t *right = right_edge;
    const int64_t differences[] = {left->launcher_number - right->launcher_number,
                                   left->workflow_number - right->workflow_number,
                                   left->step_number - right->step_number,
                                   left->time_us - right->time_us, left->change - right->change};
    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        if (differences[i]) {
            return differences[i] < 0 ? -1 : 1;
        }
    }
    return 0;
}

static void add_span(arena_t *arena, edges_t *edges, edge_t edge, int64_t from_us, int64_t until_us)
{
    if (from_us < until_us) {
        edge.time_us = from_us;
        edge.change = 1;
        ARENA_PUSH(arena, edges->items, edges->count, edge);
        edge.time_us = until_us;
        edge.change = -1;
        ARENA_PUSH(arena, edges->items, edges->count, edge);
    }
}

static void add_turns(replay_t *replay, edges_t *edges, player_t *player)
{
    int workflow_number = player->plan->task->workflow_number;
    const TraceWorkflow *workflow = replay->trace->workflows[workflow_number - 1];
    for (const sighting_t *turn = player->latest; turn; turn = turn->earlier) {
        bool known = turn->step_number >= 1 && (size_t)turn->step_number <= workflow->n_steps;
        edge_t edge = {.workflow_number = workflow_number,
                       .step_number = turn->step_number,
                       .limit = known ? workflow->steps[turn->step_number - 1]->wip_limit : 0,
                       .player = player};
        if (edge.limit && turn->ended.launcher_number) {
            add_span(replay->arena, edges, edge, turn->began.time_us + turn->began.error_us,
                     turn->ended.time_us - turn->ended.error_us);
            edge.launcher_number = turn->began.launcher_number;
            add_span(replay->arena, edges, edge, turn->began.launcher_us, turn->ended.launcher_us);
        }
    }
}

/* Else a count of 0 would seem to say more than it does. */
static void note_unreachable_limit(replay_t *replay)
{
    for (size_t i = 0; i < replay->trace->workflow_count; i++) {
        const TraceWorkflow *workflow = replay->trace->workflows[i];
        for (size_t step = 0; step < workflow->n_steps; step++) {
            int limit = workflow->steps[step]->wip_limit;
            if (limit >= replay->options.slots) {
                PROTO_PUSH(replay->arena, replay->report, notes,
                           arena_printf(replay->arena,
                                        "With --slots %d, no overrun of a WIP limit of %d could "
                                        "show.",
                                        replay->options.slots, limit));
                return;
            }
        }
    }
}

void overruns_find(replay_t *replay)
{
    note_unreachable_limit(replay);
    edges_t edges = {0};
    for (size_t i = 0; i < replay->trace->plan_count; i++) {
        /* A task that was given up is archived, which frees its slot while its agent still runs. */
        if (!replay->players[i].given_up) {
            add_turns(replay, &edges, &replay->players[i]);
        }
    }
    if (edges.count > 0) {
        qsort(edges.items, edges.count, sizeof *edges.items, by_clock_step_and_time);
    }
    int at_once = 0;
    for (size_t i = 0; i < edges.count; i++) {
        const edge_t *edge = &edges.items[i];
        at_once += edge->change;
        if (edge->change > 0 && at_once > edge->limit) {
            verdict_find(edge->player, STORM_FINDING__KIND__WIP_OVERRUN,
                         "with its turn, %d agents worked at once in step %d, whose limit is %d",
                         at_once, edge->step_number, edge->limit);
        }
    }
}
