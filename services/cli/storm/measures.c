#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "proto/monitoring.pb-c.h"
#include "services/cli/storm/replay.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    MAX_BUCKETS = 100,
    LEAST_BUCKET_US = 20000,
    /* Enough launches in a bucket that a rate is more than noise. */
    LAUNCHES_IN_BUCKET = 8,
    LEAST_QUEUE_INTERVAL_US = 250000,
    /* Samples thin out as the replay goes on, so their number grows only with its logarithm. */
    QUEUE_INTERVALS_IN_ELAPSED = 200,
    MAX_QUEUE_SERIES = 64
};

static const char *const PHASES[PHASE_COUNT][2] = {
    [PHASE_ACCEPT] = {"accept", "a request is due, to its reply"},
    [PHASE_SPAWN] = {"spawn", "a prompt is due, to its agent's process"},
    [PHASE_HANDSHAKE] = {"handshake", "that process, to the prompt, with its checkout"},
    [PHASE_LAUNCH] = {"launch", "both together"},
    [PHASE_CANCEL] = {"cancel", "a cancel is due, to the agent"},
    [PHASE_SETTLE] = {"settle", "a turn's end, to the task's event"},
};

static void add_duration(arena_t *arena, durations_t *durations, int64_t from_us, int64_t until_us)
{
    ARENA_PUSH(arena, durations->items, durations->count, MAX(until_us - from_us, 0));
}

void measures_add(replay_t *replay, phase_t phase, int64_t from_us, int64_t until_us)
{
    add_duration(replay->arena, &replay->phases[phase], from_us, until_us);
}

static double rounded(double value)
{
    return round(value * 100) / 100;
}

static double seconds(int64_t duration_us)
{
    return round((double)duration_us / 1000) / 1000;
}

static int ascending(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

/* By nearest rank, of durations that are sorted and not empty. */
static double percentile_ms(const durations_t *durations, size_t percent)
{
    size_t rank = (durations->count * percent + 99) / 100;
    return rounded((double)durations->items[rank - 1] / 1000);
}

/* NULL if there are too many to add it. */
static StormSeries *series_named(replay_t *replay, StormSeries__Chart chart, const char *name)
{
    StormReport *report = replay->report;
    for (size_t i = 0; i < report->n_series; i++) {
        if (report->series[i]->chart == chart && text_equal(report->series[i]->name, name)) {
            return report->series[i];
        }
    }
    if (chart == STORM_SERIES__CHART__QUEUES && report->n_series >= MAX_QUEUE_SERIES) {
        return NULL;
    }
    StormSeries *series = PROTO_NEW(replay->arena, storm_series);
    series->chart = chart;
    series->name = arena_text(replay->arena, name);
    PROTO_PUSH(replay->arena, report, series, series);
    return series;
}

/* Values at one time add up, which sums a queue over its replicas. */
static void add_point(replay_t *replay, StormSeries__Chart chart, const char *name, double time_s,
                      double value)
{
    StormSeries *series = series_named(replay, chart, name);
    if (series && series->n_values && series->times_s[series->n_values - 1] >= time_s) {
        series->values[series->n_values - 1] += value;
    } else if (series) {
        PROTO_PUSH(replay->arena, series, times_s, time_s);
        PROTO_PUSH(replay->arena, series, values, rounded(value));
    }
}

/* An empty queue may be left out of a sample. All series get the same times, so that they line up.
 */
static void add_depth(replay_t *replay, const char *name, double time_s, double depth)
{
    StormSeries *series = series_named(replay, STORM_SERIES__CHART__QUEUES, name);
    const StormSeries *first = replay->report->series[0];
    while (series && series->n_values < first->n_values) {
        add_point(replay, STORM_SERIES__CHART__QUEUES, name, first->times_s[series->n_values], 0);
    }
    add_point(replay, STORM_SERIES__CHART__QUEUES, name, time_s, depth);
}

static void on_queues(void *context, const reply_t *reply)
{
    replay_t *replay = context;
    const QueueList *list = reply->result;
    int64_t now_us = clock_monotonic_us();
    int64_t elapsed_us = now_us - replay->began_us;
    replay->sampling_queues = false;
    replay->next_queue_sample_us =
        now_us + MAX(LEAST_QUEUE_INTERVAL_US, elapsed_us / QUEUE_INTERVALS_IN_ELAPSED);
    for (size_t i = 0; list && i < replay->report->n_series; i++) {
        add_depth(replay, replay->report->series[i]->name, seconds(elapsed_us), 0);
    }
    for (size_t i = 0; list && i < list->n_queues; i++) {
        const Queue *queue = list->queues[i];
        const char *name = arena_printf(reply->arena, "%s: %s", queue->service, queue->queue);
        add_depth(replay, name, seconds(elapsed_us), (double)queue->depth);
    }
}

void measures_sample_queues(replay_t *replay)
{
    if (!replay->sampling_queues && clock_monotonic_us() >= replay->next_queue_sample_us) {
        replay->sampling_queues = true;
        traffic_send(replay->traffic, &(traffic_call_t){"list_queues", &(Empty)EMPTY__INIT,
                                                        .done = on_queues, .context = replay});
    }
}

typedef struct {
    int64_t due;
    int64_t begun;
    int64_t ended;
    durations_t latencies; /* of the prompts that reached an agent in it */
} bucket_t;

typedef struct {
    int64_t began_us;
    int64_t width_us;
    int64_t count;
    bucket_t buckets[MAX_BUCKETS];
} timeline_t;

static bucket_t *bucket_at(timeline_t *timeline, int64_t time_us)
{
    int64_t index = (time_us - timeline->began_us) / timeline->width_us;
    return &timeline->buckets[MAX(0, MIN(index, timeline->count - 1))];
}

static void count_turns(replay_t *replay, timeline_t *timeline, const player_t *player)
{
    for (const sighting_t *turn = player->latest; turn; turn = turn->earlier) {
        if (turn->planned) {
            bucket_at(timeline, turn->due_us)->due++;
            bucket_t *launched = bucket_at(timeline, MAX(turn->began.time_us, turn->due_us));
            launched->begun++;
            add_duration(replay->arena, &launched->latencies, turn->due_us, turn->began.time_us);
            bucket_at(timeline, MAX(turn->ended.time_us, turn->due_us))->ended +=
                turn->ended.time_us != 0;
        }
    }
    bucket_at(timeline, player->due_us)->due += player->turns_begun < player->turns_asked;
}

static void add_own_series(replay_t *replay, int64_t duration_us)
{
    timeline_t timeline = {.began_us = replay->began_us};
    int64_t count =
        MIN(duration_us / LEAST_BUCKET_US, replay->report->outcomes->launches / LAUNCHES_IN_BUCKET);
    timeline.count = MAX(2, MIN(count, MAX_BUCKETS));
    timeline.width_us = MAX(duration_us / timeline.count, 1000);
    for (size_t i = 0; i < replay->trace->plan_count; i++) {
        count_turns(replay, &timeline, &replay->players[i]);
    }
    int64_t waiting = 0;
    int64_t running = 0;
    double per_second = (double)MICROSECONDS_PER_SECOND / (double)timeline.width_us;
    for (int64_t i = 0; i < timeline.count; i++) {
        bucket_t *bucket = &timeline.buckets[i];
        double middle_s = seconds(i * timeline.width_us + timeline.width_us / 2);
        double end_s = seconds((i + 1) * timeline.width_us);
        waiting += bucket->due - bucket->begun;
        running += bucket->begun - bucket->ended;
        add_point(replay, STORM_SERIES__CHART__RATE, "due", middle_s,
                  (double)bucket->due * per_second);
        add_point(replay, STORM_SERIES__CHART__RATE, "launched", middle_s,
                  (double)bucket->begun * per_second);
        add_point(replay, STORM_SERIES__CHART__LOAD, "prompts waiting", end_s, (double)waiting);
        add_point(replay, STORM_SERIES__CHART__LOAD, "turns running", end_s, (double)running);
        durations_t *latencies = &bucket->latencies;
        if (latencies->count) {
            qsort(latencies->items, latencies->count, sizeof *latencies->items, ascending);
            add_point(replay, STORM_SERIES__CHART__LATENCY, "median", middle_s,
                      percentile_ms(latencies, 50));
            add_point(replay, STORM_SERIES__CHART__LATENCY, "99th percentile", middle_s,
                      percentile_ms(latencies, 99));
        }
    }
}

static void add_phase(replay_t *replay, phase_t index)
{
    durations_t *durations = &replay->phases[index];
    if (durations->count == 0) {
        return;
    }
    qsort(durations->items, durations->count, sizeof *durations->items, ascending);
    StormPhase *phase = PROTO_NEW(replay->arena, storm_phase);
    phase->name = PHASES[index][0];
    phase->meaning = PHASES[index][1];
    phase->count = (int64_t)durations->count;
    phase->p50_ms = percentile_ms(durations, 50);
    phase->p90_ms = percentile_ms(durations, 90);
    phase->p99_ms = percentile_ms(durations, 99);
    phase->max_ms = percentile_ms(durations, 100);
    PROTO_PUSH(replay->arena, replay->report, phases, phase);
}

void measures_conclude(replay_t *replay)
{
    StormReport *report = replay->report;
    int64_t duration_us = MAX(replay->ended_us - replay->began_us, 1);
    report->duration_s = seconds(duration_us);
    report->launches_per_s =
        rounded((double)report->outcomes->launches * MICROSECONDS_PER_SECOND / (double)duration_us);
    report->driver->max_lag_ms = rounded(report->driver->max_lag_ms);
    report->driver->clock_error_ms = rounded(report->driver->clock_error_ms);
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        add_phase(replay, (phase_t)phase);
    }
    add_own_series(replay, duration_us);
}
