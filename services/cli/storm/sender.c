/* Sends each player's request when it is due, and again until Slipway has taken or refused it. */
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "services/cli/storm/replay.h"

#include <sys/param.h>

enum {
    LATE_US = 50000,
    RETRY_US = 100000,
    /* Time for the effect of a request whose answer was lost to show, before it is sent again. */
    DOUBT_US = 2000000,
    THROTTLED_US = 1000000,
    SENDS_BETWEEN_READS = 64
};

static void set_pump(replay_t *replay)
{
    if (replay->agenda.count > 0 && replay->requests_under_way < replay->options.connections) {
        int64_t wait_us = MAX(replay->agenda.heap[0].time_us - clock_monotonic_us(), 0);
        evtimer_add(replay->pump, (&(struct timeval){wait_us / MICROSECONDS_PER_SECOND,
                                                     wait_us % MICROSECONDS_PER_SECOND}));
    }
}

void sender_schedule(player_t *player, int64_t time_us)
{
    player->state = PLAYER_ON_AGENDA;
    agenda_add(&player->replay->agenda, (agenda_item_t){time_us, (size_t)player_number(player)});
    set_pump(player->replay);
}

static void on_all_replies(player_t *player)
{
    request_kind_t kind = player->request->kind;
    const Problem *refusal = player->refusal;
    /* The attempt whose answer was lost has done it. */
    bool too_late = player->outcome_unknown && refusal && refusal->status == 409;
    if (kind == REQUEST_RECOVER && player->accepted > 1) {
        verdict_find(player, STORM_FINDING__KIND__DOUBLED,
                     "%d recoveries of one failure were accepted", player->accepted);
    }
    if (player->accepted || too_late) {
        player_watch(player);
    } else if (player->retry_after_us) {
        sender_schedule(player, clock_monotonic_us() + player->retry_after_us);
    } else if (refusal) {
        verdict_find(player, STORM_FINDING__KIND__REFUSED, "%s was answered with %d %s: %s",
                     request_describe(player).operation, refusal->status, refusal->code,
                     refusal->detail);
        player_give_up(player);
    }
}

/* Nothing tells a repeat of it from a new request. */
static bool has_no_key(const planned_request_t *request)
{
    return request->kind == REQUEST_MOVE || request->kind == REQUEST_START;
}

static void take_problem(player_t *player, const reply_t *reply)
{
    StormDriver *driver = player->replay->report->driver;
    int64_t usual_us = 0;
    if (reply->problem->status == 429) {
        driver->throttled++;
        usual_us = THROTTLED_US;
    } else if (client_problem_is_passing(reply->problem)) {
        driver->unanswered++;
        player->outcome_unknown = true;
        usual_us = has_no_key(player->request) ? DOUBT_US : RETRY_US * MIN(player->attempts, 10);
    } else {
        player->refusal = proto_copy(player->replay->arena, reply->problem);
        return;
    }
    player->retry_after_us =
        MAX(player->retry_after_us, MAX(usual_us, reply->retry_after_ms * 1000));
}

static void on_reply(void *context, const reply_t *reply)
{
    player_t *player = context;
    replay_t *replay = player->replay;
    int64_t now_us = clock_monotonic_us();
    if (replay->requests_under_way-- >= replay->options.connections) {
        replay->room_since_us = now_us;
        set_pump(replay);
    }
    if (reply->problem) {
        take_problem(player, reply);
    } else if (player->request->kind == REQUEST_MESSAGE) {
        player->awaited_seq = MAX(player->awaited_seq, ((const Message *)reply->result)->seq);
    } else {
        board_take(replay, reply->result);
    }
    if (!reply->problem && player->accepted++ == 0) {
        measures_add(replay, PHASE_ACCEPT, player->due_us, now_us);
    }
    if (--player->unanswered == 0) {
        on_all_replies(player);
    }
}

static void note_lag(replay_t *replay, int64_t due_us, int64_t now_us)
{
    StormDriver *driver = replay->report->driver;
    int64_t lag_us = now_us - MAX(due_us, replay->room_since_us);
    driver->requests++;
    driver->late_requests += lag_us > LATE_US;
    driver->waited_for_connection += replay->room_since_us > due_us;
    driver->max_lag_ms = MAX(driver->max_lag_ms, (double)lag_us / 1000);
}

static bool took_effect_unanswered(const player_t *player)
{
    const planned_request_t *request = player->request;
    if (!player->outcome_unknown || !has_no_key(request)) {
        return false;
    }
    return player->view.step_number != player->before->step_number ||
           player->view.last_message_seq != player->before->last_message_seq ||
           player->turns_begun > request[-1].turns_after;
}

static void send_request(player_t *player)
{
    replay_t *replay = player->replay;
    if (player->attempts == 0 && !player->given_up && player->request->kind != REQUEST_CREATE) {
        verdict_check_rest(player, player->request - 1);
    }
    traffic_call_t call = request_describe(player);
    call.as_tool = replay->options.via_mcp;
    call.done = on_reply;
    call.context = player;
    call.wanted = BOARD_MEMBERS;
    player->state = PLAYER_SENDING;
    player->attempts++;
    player->turns_asked = MAX(player->turns_asked, player->request->turns_after);
    player->accepted = 0;
    player->retry_after_us = 0;
    player->refusal = NULL;
    player->unanswered = 1 + player->request->repeats;
    replay->requests_under_way += player->unanswered;
    for (int copy = 0; copy < player->unanswered; copy++) {
        traffic_send(replay->traffic, &call);
    }
    arena_reset(replay->scratch);
}

void sender_pump(replay_t *replay)
{
    for (int sent = 0; sent < SENDS_BETWEEN_READS && replay->agenda.count > 0; sent++) {
        int64_t now_us = clock_monotonic_us();
        if (replay->agenda.heap[0].time_us > now_us ||
            replay->requests_under_way >= replay->options.connections) {
            break;
        }
        agenda_item_t item = agenda_take(&replay->agenda);
        player_t *player = player_numbered(replay, (int64_t)item.index);
        if (took_effect_unanswered(player)) {
            player_watch(player);
        } else {
            note_lag(replay, item.time_us, now_us);
            send_request(player);
        }
    }
    set_pump(replay);
}
