#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/service/alarm.h"
#include "services/cli/run/interrupt.h"
#include "services/cli/storm/replay.h"
#include "services/cli/terminal/output.h"
#include "services/cli/terminal/progress.h"

#include <inttypes.h>
#include <sys/param.h>
#include <time.h>

enum {
    TICK_MS = 25,
    TICKS_PER_BOARD = 4,
    TICKS_PER_PULSE = 1000 / TICK_MS,
    TICKS_PER_LOG_LINE = 10000 / TICK_MS,
    /* For the stream to open, and the launchers' clocks to be read. */
    LONGEST_PRELUDE_US = 5000000,
    /* After the last task, for a prompt that should not come. */
    LINGER_US = 250000,
    /* Evidence that is only slow is waited for, however short the patience. */
    LEAST_FAILED_READS = 3,
    LATE_REQUESTS_IN_HUNDRED = 1
};

typedef struct {
    replay_t *replay;
    int64_t ticks;
    int64_t opened_us;
    int64_t audited_us;
    bool pulsing;
} clockwork_t;

void replay_hope_until(replay_t *replay, int64_t time_us)
{
    replay->hope_us = MAX(replay->hope_us, time_us);
}

int64_t replay_scale_us(const replay_t *replay, int64_t trace_ms)
{
    return (int64_t)((double)trace_ms * 1000 / replay->options.speed);
}

static void on_pulse_answered(void *context, UNUSED const reply_t *reply)
{
    ((clockwork_t *)context)->pulsing = false;
}

static void pulse(clockwork_t *clockwork)
{
    if (!clockwork->pulsing) {
        clockwork->pulsing = true;
        UpdateTaskRequest request = stage_pulse(clockwork->replay->stage);
        traffic_send(clockwork->replay->traffic,
                     &(traffic_call_t){"update_task", &request, .done = on_pulse_answered,
                                       .context = clockwork});
    }
}

static void show_progress(const clockwork_t *clockwork, int64_t now_us)
{
    const replay_t *replay = clockwork->replay;
    const StormReport *report = replay->report;
    const char *text =
        arena_printf(replay->scratch, "%zu of %zu tasks done, %zu busy, %" PRId64 " launches%s",
                     replay->done_players, replay->trace->plan_count, replay->busy_tasks,
                     report->outcomes->launches, report->n_findings ? ", with findings" : "");
    if (output_is_terminal(stderr)) {
        progress_show(replay->scratch, text, (now_us - replay->began_us) / 1000);
    } else if (clockwork->ticks % TICKS_PER_LOG_LINE == 0) {
        output_note(replay->scratch, STYLE_PLAIN, "%s", text);
    }
    arena_reset(replay->scratch);
}

static void begin_when_ready(const clockwork_t *clockwork, int64_t now_us)
{
    replay_t *replay = clockwork->replay;
    bool ready = replay->board.greeted && clockwork->ticks > TICKS_PER_BOARD &&
                 replay->launchers_known_us && !journals_unread_since(replay, clockwork->opened_us);
    if (ready || now_us - clockwork->opened_us > LONGEST_PRELUDE_US) {
        /* Putting a million tasks on the agenda must not make the first of them late. */
        replay->began_us = now_us + (int64_t)replay->trace->plan_count;
        replay->report->started_at = clock_now_us();
        players_begin(replay);
    }
}

static void audit_when_over(replay_t *replay, int64_t now_us)
{
    bool all_done = replay->done_players == replay->trace->plan_count;
    bool settled = all_done && replay->busy_tasks == 0 && now_us - replay->ended_us > LINGER_US;
    if (settled || now_us - replay->hope_us > replay->options.patience_us) {
        replay->ended_us = all_done ? replay->ended_us : now_us;
        replay->board.audit_owed = true;
        replay->options.connections = 0; /* nothing more is sent */
        replay->board.audit_asked_us = now_us;
        replay->hope_us = now_us;
        replay->failed_reads[EVIDENCE_TASKS] = replay->failed_reads[EVIDENCE_LAUNCHERS] = 0;
        journals_find_launchers(replay);
        board_tick(replay);
    }
}

/* The journals are read last, so that they cover all that the listing showed. */
static bool audit_is_over(clockwork_t *clockwork, int64_t now_us)
{
    replay_t *replay = clockwork->replay;
    bool knows_launchers = replay->launchers_known_us >= replay->board.audit_asked_us;
    if (replay->board.audited && knows_launchers && !clockwork->audited_us) {
        clockwork->audited_us = now_us;
        replay->failed_reads[EVIDENCE_JOURNALS] = 0;
    }
    evidence_t awaited = replay->board.audited ? EVIDENCE_LAUNCHERS : EVIDENCE_TASKS;
    awaited = clockwork->audited_us ? EVIDENCE_JOURNALS : awaited;
    return (clockwork->audited_us && !journals_unread_since(replay, clockwork->audited_us)) ||
           (now_us - replay->hope_us > replay->options.patience_us &&
            replay->failed_reads[awaited] >= LEAST_FAILED_READS);
}

static void tick(void *context)
{
    clockwork_t *clockwork = context;
    replay_t *replay = clockwork->replay;
    int64_t now_us = clock_monotonic_us();
    if (clockwork->ticks % TICKS_PER_PULSE == 0) {
        pulse(clockwork);
        journals_find_launchers(replay);
    }
    if (clockwork->ticks++ % TICKS_PER_BOARD == 0) {
        board_tick(replay);
    }
    journals_tick(replay);
    if (interrupt_arrived() || (replay->board.audit_asked_us && audit_is_over(clockwork, now_us))) {
        event_base_loopbreak(replay->loop);
    } else if (!replay->began_us) {
        begin_when_ready(clockwork, now_us);
    } else if (!replay->board.audit_asked_us) {
        measures_sample_queues(replay);
        audit_when_over(replay, now_us);
    }
    if (replay->began_us && clockwork->ticks % TICKS_PER_BOARD == 0) {
        show_progress(clockwork, now_us);
    }
}

static void on_pump(UNUSED evutil_socket_t socket, UNUSED short what, void *context)
{
    sender_pump(context);
}

static void add_players(replay_t *replay)
{
    size_t count = replay->trace->plan_count;
    replay->players = ARENA_ARRAY(replay->arena, player_t, count);
    replay->agenda = agenda_new(replay->arena, count);
    for (size_t i = 0; i < count; i++) {
        const plan_t *plan = replay->trace->plans[i];
        replay->players[i] = (player_t){
            .replay = replay,
            .plan = plan,
            .turns = ARENA_ARRAY(replay->arena, sighting_t *, plan->turn_count),
        };
    }
}

/* Why the evidence is not whole, or NULL. */
static const char *find_gap(const clockwork_t *clockwork)
{
    const replay_t *replay = clockwork->replay;
    if (interrupt_arrived()) {
        return "The replay was interrupted.";
    }
    if (!clockwork->audited_us) {
        return arena_printf(replay->arena,
                            "The %s could not be listed at the end, so no task could be judged "
                            "lost or stuck.",
                            replay->board.audited ? "launchers" : "tasks");
    }
    const char *launcher = journals_unread_since(replay, clockwork->audited_us);
    return launcher
               ? arena_printf(replay->arena,
                              "The journal of launcher \"%s\" could not be read to its end, so "
                              "no task could be judged lost or stuck.",
                              launcher)
               : NULL;
}

static void conclude(const clockwork_t *clockwork, clock_t cpu_before)
{
    replay_t *replay = clockwork->replay;
    StormReport *report = replay->report;
    StormDriver *driver = report->driver;
    const char *gap = find_gap(clockwork);
    if (gap) {
        PROTO_PUSH(replay->arena, report, notes, gap);
        report->verdict = STORM_REPORT__VERDICT__INCONCLUSIVE;
    }
    replay->ended_us = replay->board.audit_asked_us ? replay->ended_us : clock_monotonic_us();
    replay->began_us = replay->began_us ? replay->began_us : replay->ended_us;
    report->launchers = (int32_t)replay->journal_count;
    int64_t cpu_ms = (clock() - cpu_before) * 1000 / CLOCKS_PER_SEC;
    driver->cpu_ms = (double)cpu_ms;
    driver->fell_behind = driver->late_requests * 100 > driver->requests * LATE_REQUESTS_IN_HUNDRED;
    verdict_conclude(replay, !gap);
    measures_conclude(replay);
}

void replay_run(replay_t *replay)
{
    clock_t cpu_before = clock();
    struct event_config *configuration = event_config_new();
    event_config_set_flag(configuration,
                          EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    replay->loop = event_base_new_with_config(configuration);
    event_config_free(configuration);
    replay->scratch = arena_new();
    replay->traffic =
        traffic_new(replay->loop, replay->stage->gateways, replay->stage->gateway_count);
    replay->pump = evtimer_new(replay->loop, on_pump, replay);
    add_players(replay);

    clockwork_t clockwork = {.replay = replay, .opened_us = clock_monotonic_us()};
    alarm_t *ticker = alarm_new(replay->loop, tick, &clockwork);
    alarm_every(ticker, TICK_MS);
    event_base_dispatch(replay->loop);
    progress_clear();
    conclude(&clockwork, cpu_before);

    alarm_destroy(&ticker);
    event_free(replay->pump);
    buffer_free(&replay->board.cursor);
    traffic_destroy(&replay->traffic);
    event_base_free(replay->loop);
    arena_destroy(&replay->scratch);
}
