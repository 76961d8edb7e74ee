/* Arrivals wait for nothing. A task's later requests wait for the effects of the one before, as its
 * user did, which is why a trace has the same outcomes at any speed. */
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/storm/replay.h"

#include <sys/param.h>

player_t *player_numbered(const replay_t *replay, int64_t number)
{
    return number >= 1 && (size_t)number <= replay->trace->plan_count ? &replay->players[number - 1]
                                                                      : NULL;
}

int64_t player_number(const player_t *player)
{
    return player - player->replay->players + 1;
}

static void schedule(player_t *player, const planned_request_t *request, int64_t earliest_us)
{
    replay_t *replay = player->replay;
    player->request = request;
    player->due_us = MAX(replay->began_us + replay_scale_us(replay, request->at_ms), earliest_us);
    player->attempts = 0;
    player->outcome_unknown = false;
    if (request->kind != REQUEST_CREATE && request->kind != REQUEST_MESSAGE) {
        player->before = arena_copy(replay->arena, &player->view, sizeof player->view);
    }
    replay_hope_until(replay, player->due_us);
    sender_schedule(player, player->due_us);
}

static void finish(player_t *player)
{
    player->state = PLAYER_DONE;
    player->replay->done_players++;
    player->replay->ended_us = clock_monotonic_us();
    player->replay->report->outcomes->finished_tasks += !player->given_up;
}

/* The task may hold a slot of a limited step, which others wait for. */
void player_give_up(player_t *player)
{
    static const planned_request_t ARCHIVE = {.kind = REQUEST_ARCHIVE};
    bool archives = player->request->kind != REQUEST_ARCHIVE && player->view.id[0];
    player->given_up = true;
    if (archives) {
        schedule(player, &ARCHIVE, clock_monotonic_us());
    } else {
        finish(player);
    }
}

static FailureFacts__Cause planned_cause(const player_t *player)
{
    const planned_request_t *request = player->request;
    if (request->rest != REST_TURN_FAILED) {
        return request->rest == REST_BASE_MISSING ? FAILURE_FACTS__CAUSE__BRANCH_NOT_FOUND
                                                  : FAILURE_FACTS__CAUSE__UNKNOWN;
    }
    TraceTurn__End end = player->plan->turns[request->turns_after - 1].script->end;
    return (FailureFacts__Cause)proto_enum_value(
        &failure_facts__cause__descriptor,
        protobuf_c_enum_descriptor_get_value(&trace_turn__end__descriptor, (int)end)->name);
}

static bool shows_new_failure(const player_t *player)
{
    bool recovered = player->request->kind == REQUEST_RECOVER &&
                     text_equal(player->view.error_stamp, player->before->error_stamp);
    return player->view.state == TASK__STATE__FAILED && !recovered;
}

static bool has_had_its_effects(const player_t *player)
{
    const planned_request_t *request = player->request;
    const view_t *view = &player->view;
    if (request->rest == REST_AWAITS_CANCEL) {
        return player->turns_begun == request->turns_after;
    }
    if (player->turns_ended < request->turns_after ||
        view->last_message_seq < player->awaited_seq) {
        return false;
    }
    if (rest_is_failure(request->rest)) {
        return shows_new_failure(player);
    }
    bool stands_in_line = request->rest == REST_IDLE && view->step_number == request->step_after &&
                          view->waiting_for == TASK__WAITING_FOR__WIP_SLOT;
    return stands_in_line || (!view_is_busy(view) && view->state != TASK__STATE__FAILED);
}

/* When the next request can be due at the earliest. */
static int64_t conclude_request(player_t *player)
{
    replay_t *replay = player->replay;
    const planned_request_t *request = player->request;
    int64_t now_us = clock_monotonic_us();
    const sighting_t *last = request->turns_after ? player->turns[request->turns_after - 1] : NULL;
    if (last && request->rest == REST_AWAITS_CANCEL) {
        const TraceTurn *script = player->plan->turns[request->turns_after - 1].script;
        return MAX(now_us, last->began.time_us + replay_scale_us(replay, script->duration_ms));
    }
    if (last && last->ended.time_us >= player->due_us && !view_is_busy(&player->view)) {
        measures_add(replay, PHASE_SETTLE, last->ended.time_us, player->view.rested_us);
    }
    replay->report->outcomes->failures += rest_is_failure(request->rest);
    verdict_check_rest(player, request);
    return now_us;
}

void player_advance(player_t *player)
{
    if (player->state != PLAYER_WATCHING) {
        return;
    }
    const plan_t *plan = player->plan;
    bool archived = player->request->kind == REQUEST_ARCHIVE;
    if (!archived && shows_new_failure(player) &&
        (!player->view.cause || player->view.cause != planned_cause(player))) {
        const char *cause = proto_enum_name(
            player->replay->scratch, &failure_facts__cause__descriptor, (int)player->view.cause);
        verdict_find(player, STORM_FINDING__KIND__FAILED,
                     "it failed with the cause %s, which the trace does not ask for",
                     text_or(cause, "unknown"));
        player_give_up(player);
    } else if (archived) {
        finish(player);
    } else if (player->cut_short) {
        verdict_find(player, STORM_FINDING__KIND__FAILED,
                     "its turn was cancelled, which the trace does not ask for");
        player_give_up(player);
    } else if (has_had_its_effects(player)) {
        int64_t earliest_us = conclude_request(player);
        if (player->request == &plan->requests[plan->request_count - 1]) {
            finish(player);
        } else {
            schedule(player, player->request + 1, earliest_us);
        }
    }
}

void player_watch(player_t *player)
{
    player->state = PLAYER_WATCHING;
    player->replay->report->outcomes->recoveries += player->request->kind == REQUEST_RECOVER;
    replay_hope_until(player->replay, clock_monotonic_us());
    player_advance(player);
}

void players_begin(replay_t *replay)
{
    for (size_t i = 0; i < replay->trace->plan_count; i++) {
        schedule(&replay->players[i], replay->players[i].plan->requests, 0);
    }
}
