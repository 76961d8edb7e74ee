#include "common/api/storm.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "services/cli/storm/replay.h"

#include <inttypes.h>
#include <sys/param.h>

static const char *name_prompt(arena_t *arena, int64_t prompt_number)
{
    if (prompt_number == PROMPT_CONTINUATION) {
        return "the request to go on";
    }
    return prompt_number ? arena_printf(arena, "message %" PRId64, prompt_number)
                         : "the description";
}

/* The first turn that has been asked for with that prompt and not yet seen, or the plan's count. */
static size_t find_turn(const player_t *player, int64_t prompt_number)
{
    for (size_t i = 0; i < player->turns_asked; i++) {
        if (!player->turns[i] && player->plan->turns[i].prompt_number == prompt_number) {
            return i;
        }
    }
    return player->plan->turn_count;
}

static void check_checkout(player_t *player, const observation_t *observation)
{
    arena_t *arena = player->replay->scratch;
    const TraceTask *task = player->plan->task;
    const char *origin = "-";
    const char *branch_start = "-";
    if (task->repository_number) {
        origin = arena_printf(arena, "%s/%s", stage_repository_name(arena, task->repository_number),
                              storm_branch_name(task->branch_number));
        branch_start =
            arena_printf(arena, "slipway/%s-", stage_task_title(arena, player_number(player)));
    }
    if (!text_equal(observation->origin, origin)) {
        verdict_find(player, STORM_FINDING__KIND__WRONG_BRANCH,
                     "its agent found the files of %s, not those of %s", observation->origin,
                     origin);
    } else if (!text_starts_with(observation->branch, branch_start)) {
        verdict_find(player, STORM_FINDING__KIND__WRONG_BRANCH,
                     "its agent was on %s, which is not the task's own branch",
                     observation->branch);
    }
}

static void take_planned(player_t *player, size_t index, const observation_t *observation)
{
    replay_t *replay = player->replay;
    const planned_turn_t *planned = &player->plan->turns[index];
    sighting_t *sighting = player->turns[index] = player->latest;
    player->turns_begun++;
    sighting->planned = true;
    /* A turn that the workflow starts is due when the one before it ends. */
    const sighting_t *previous = index ? player->turns[index - 1] : NULL;
    sighting->due_us = MAX(player->due_us, previous ? previous->ended.time_us : 0);
    measures_add(replay, PHASE_LAUNCH, sighting->due_us, sighting->began.time_us);
    if (observation->spawned_us) {
        int64_t spawned_us =
            sighting->began.time_us - (observation->time_us - observation->spawned_us);
        measures_add(replay, PHASE_SPAWN, sighting->due_us, spawned_us);
        measures_add(replay, PHASE_HANDSHAKE, spawned_us, sighting->began.time_us);
    }
    replay_hope_until(replay,
                      clock_monotonic_us() + replay_scale_us(replay, planned->script->duration_ms));
    if (observation->step_number != planned->step_number) {
        verdict_find(player, STORM_FINDING__KIND__WRONG_STEP,
                     "its agent got %s in step %" PRId64 ", not %d",
                     name_prompt(replay->scratch, planned->prompt_number), observation->step_number,
                     planned->step_number);
    }
}

static void take_beginning(player_t *player, const observation_t *observation, instant_t instant)
{
    replay_t *replay = player->replay;
    sighting_t *sighting = ARENA_NEW(replay->arena, sighting_t);
    *sighting = (sighting_t){.earlier = player->latest,
                             .process_id = observation->process_id,
                             .step_number = (int)observation->step_number,
                             .began = instant};
    player->latest = sighting;
    replay->report->outcomes->launches++;
    check_checkout(player, observation);
    size_t index = find_turn(player, observation->prompt_number);
    if (index < player->plan->turn_count) {
        take_planned(player, index, observation);
    } else {
        verdict_find(player, STORM_FINDING__KIND__DOUBLED,
                     "its agent got %s once more than was asked for, in step %" PRId64,
                     name_prompt(replay->scratch, observation->prompt_number),
                     observation->step_number);
    }
}

static void take_end(player_t *player, const observation_t *observation, instant_t instant)
{
    replay_t *replay = player->replay;
    sighting_t *sighting = player->latest;
    while (sighting &&
           (sighting->ended.time_us || sighting->process_id != observation->process_id)) {
        sighting = sighting->earlier;
    }
    if (!sighting) {
        return;
    }
    sighting->ended = instant;
    player->turns_ended += sighting->planned;
    replay->report->outcomes->completed_turns += observation->end == TRACE_TURN__END__COMPLETED;
    if (observation->end == TRACE_TURN__END__CANCELLED) {
        replay->report->outcomes->cancelled_turns++;
        if (player->request->kind == REQUEST_CANCEL && player->attempts > 0) {
            measures_add(replay, PHASE_CANCEL, player->due_us, sighting->ended.time_us);
        } else if (sighting->planned) {
            player->cut_short = true;
        }
    }
}

void sighting_take(replay_t *replay, const observation_t *observation, instant_t instant)
{
    player_t *player = player_numbered(replay, observation->task_number);
    if (!player || !player->request) {
        replay->report->faults->doubled += !observation->end;
        replay->stray_prompts += !observation->end;
        return;
    }
    StormDriver *driver = replay->report->driver;
    driver->clock_error_ms = MAX(driver->clock_error_ms, (double)instant.error_us / 1000);
    if (observation->end) {
        take_end(player, observation, instant);
    } else {
        take_beginning(player, observation, instant);
    }
    player_advance(player);
    arena_reset(replay->scratch);
}
