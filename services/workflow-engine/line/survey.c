#include "services/workflow-engine/line/survey.h"

#include "common/base/clock.h"
#include "services/workflow-engine/batch/batcher.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/rules/placement.h"
#include "services/workflow-engine/store/line_store.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    /* A head that stands for this long has a dead engine, or one without slots. */
    STALL_MS = 200,
    ADOPTED_AT_ONCE = 2048,
    /* An adopted task reports to its own engine, which so gains the slot: a few are enough to let
     * an engine that lags catch up. */
    LAG_US = 1000000,
    ADOPTED_FROM_LAGGARD = 16,
    RELABELLED_AT_ONCE = 256,
    /* For a change between two obstacles that both pass by themselves. */
    RELABELLED_AT_LEISURE = 64,
    MAX_RELABELLED_PER_SWEEP = 1024,
    MAX_EVICTED_AT_ONCE = 256,
};

typedef enum {
    ERRAND_ADOPT,
    ERRAND_RELABEL,
    ERRAND_RENAME_LABELS,
    ERRAND_EVICT
} errand_kind_t;

typedef struct {
    errand_kind_t kind;
    const db_query_t *rows;
    lane_t *lane;
    const char *labels;
} errand_t;

struct survey {
    engine_t *engine;
    db_batch_t *batch;
    arena_t *arena;

    const db_query_t *deployment;
    const db_query_t *heads;
    const db_query_t *limited;
    const db_query_t *live;

    moment_t moment;
    errand_t *errands;
    size_t errand_count;
    int64_t relabelled;
};

static survey_t *survey_new(engine_t *engine, db_batch_t *batch)
{
    survey_t *survey = ARENA_NEW(db_batch_arena(batch), survey_t);
    *survey = (survey_t){.engine = engine, .batch = batch, .arena = db_batch_arena(batch)};
    return survey;
}

static bool workspaces_compete(const waiting_line_t *line)
{
    const share_t *first = NULL;
    for (const lane_t *lane = LIST_FIRST(&line->lanes); lane; lane = LIST_NEXT(lane, link)) {
        if (lane_is_moving(lane)) {
            if (first && first != lane->share) {
                return true;
            }
            first = lane->share;
        }
    }
    return false;
}

survey_t *survey_begin(engine_t *engine, db_batch_t *batch)
{
    survey_t *survey = survey_new(engine, batch);
    survey->deployment = line_store_read_deployment(batch);
    survey->heads = line_store_find_heads(batch);
    if (engine->line->shares.limited_count) {
        survey->limited = line_store_read_limited(batch);
    }
    if (workspaces_compete(engine->line)) {
        survey->live = line_store_count_live(batch);
    }
    return survey;
}

static void add_errand(survey_t *survey, errand_kind_t kind, const db_query_t *rows)
{
    errand_t errand = {.kind = kind, .rows = rows};
    ARENA_PUSH(survey->arena, survey->errands, survey->errand_count, errand);
}

/* Another engine's tasks are left to it while it serves them: two would only collide. */
static int64_t count_to_adopt(const lane_t *lane)
{
    const waiter_t *head = &lane->true_head;
    const waiter_t *known = lane_head(lane);
    bool is_unknown = waiter_precedes(head, known);
    if ((lane->refilling && lane->adopted.count < ADOPTED_AT_ONCE / 2) ||
        (is_unknown && clock_monotonic_ms() - lane->true_head_since_ms >= STALL_MS)) {
        return ADOPTED_AT_ONCE;
    }
    bool lags = is_unknown && known &&
                (head->priority > known->priority || head->queued_at + LAG_US < known->queued_at);
    return lags ? ADOPTED_FROM_LAGGARD : 0;
}

static void watch_head(waiting_line_t *line, lane_t *lane, TaskRecord *const *heads, size_t count)
{
    waiter_t first = waiter_of(heads[0]);
    for (size_t i = 1; i < count; i++) {
        waiter_t other = waiter_of(heads[i]);
        first = waiter_precedes(&other, &first) ? other : first;
    }
    if (!text_equal(first.task_id, lane->true_head.task_id)) {
        lane->true_head_since_ms = clock_monotonic_ms();
    }
    lane->true_head = first;
    lane->surveyed = true;
    waiting_line_prune(line, lane, &first);
}

/* The search reads the whole lane, so it runs only from a change until it finds nothing. */
static void review_missing_labels(survey_t *survey, lane_t *lane, TaskRecord *head)
{
    head->missing_labels = placement_missing_labels(survey->arena, &survey->moment, lane->profile,
                                                    lane->home_id, &head->n_missing_labels);
    const char *labels = "";
    for (size_t i = 0; i < head->n_missing_labels; i++) {
        labels = arena_printf(survey->arena, "%s %s", labels, head->missing_labels[i]);
    }
    if (!text_equal(labels, lane->named_labels)) {
        free(lane->named_labels);
        lane->named_labels = NULL;
        errand_t errand = {ERRAND_RENAME_LABELS,
                           line_store_find_behind(survey->batch, head, RELABELLED_AT_ONCE), lane,
                           labels};
        ARENA_PUSH(survey->arena, survey->errands, survey->errand_count, errand);
    }
}

/* `heads` has the lane's first task for each obstacle. */
static void review_lane(survey_t *survey, lane_t *lane, TaskRecord *const *heads, size_t count)
{
    watch_head(survey->engine->line, lane, heads, count);
    Task__WaitingFor obstacle =
        lane->profile ? placement_obstacle(&survey->moment, lane->profile, lane->home_id)
                      : TASK__WAITING_FOR__NOTHING;
    bool passes = placement_obstacle_passes(obstacle);
    int64_t to_adopt = passes ? count_to_adopt(lane) : 0;
    lane->refilling = lane->refilling && !to_adopt;
    lane->has_paused_tasks = lane->paused;
    for (size_t i = 0; i < count; i++) {
        lane->has_paused_tasks |= heads[i]->obstacle == TASK__WAITING_FOR__PAUSED;
        if (to_adopt) {
            add_errand(survey, ERRAND_ADOPT,
                       line_store_find_behind(survey->batch, heads[i], to_adopt));
        }
        if (heads[i]->obstacle != obstacle && survey->relabelled < MAX_RELABELLED_PER_SWEEP) {
            bool minor = passes && placement_obstacle_passes(heads[i]->obstacle);
            int64_t limit = minor ? RELABELLED_AT_LEISURE : RELABELLED_AT_ONCE;
            survey->relabelled += limit;
            add_errand(survey, ERRAND_RELABEL,
                       line_store_find_behind(survey->batch, heads[i], limit));
        }
        if (heads[i]->obstacle == obstacle && obstacle == TASK__WAITING_FOR__LAUNCHER_LABELS) {
            review_missing_labels(survey, lane, heads[i]);
        }
    }
}

static void review_lanes(survey_t *survey, const db_query_t *rows)
{
    waiting_line_t *line = survey->engine->line;
    TaskRecord **heads = db_rows(rows, survey->arena, &task_record__descriptor);
    size_t count = db_row_count(rows);
    for (size_t first = 0, end = 0; first < count; first = end) {
        lane_t *lane = waiting_line_lane(line, heads[first]);
        while (end < count && waiting_line_lane(line, heads[end]) == lane) {
            end++;
        }
        review_lane(survey, lane, heads + first, end - first);
    }
    for (lane_t *lane = LIST_FIRST(&line->lanes), *next = NULL; lane; lane = next) {
        next = LIST_NEXT(lane, link);
        if (lane->surveyed) {
            lane->surveyed = false;
        } else {
            waiting_line_remove_lane(line, lane);
        }
    }
}

static int64_t count_held_by_limit(const survey_t *survey, const share_t *share)
{
    int64_t count = 0;
    const waiting_line_t *line = survey->engine->line;
    for (const lane_t *lane = LIST_FIRST(&line->lanes); lane; lane = LIST_NEXT(lane, link)) {
        if (lane->share == share && lane_is_moving(lane) &&
            placement_obstacle(&survey->moment, lane->profile, lane->home_id) ==
                TASK__WAITING_FOR__WORKSPACE_LIMIT) {
            count += (int64_t)lane_length(lane);
        }
    }
    return count;
}

static void review_limits(survey_t *survey)
{
    const shares_t *shares = &survey->engine->line->shares;
    for (size_t i = 0; shares->limited_count && i < shares->count; i++) {
        const share_t *share = &shares->items[i];
        int32_t room = share_room(share);
        int64_t excess = room <= 0 ? count_held_by_limit(survey, share) - room : 0;
        if (excess > 0) {
            add_errand(survey, ERRAND_EVICT,
                       line_store_find_idle(survey->batch, share->workspace_id,
                                            MIN(excess, MAX_EVICTED_AT_ONCE)));
        }
    }
}

survey_t *survey_review(const survey_t *survey, db_batch_t **follow_up)
{
    engine_t *engine = survey->engine;
    waiting_line_t *line = engine->line;
    engine->engine_count = MAX(db_integer(survey->deployment, 0, 1), 1);
    if (!line->catalog ||
        line->catalog->deployment->catalog_revision != db_integer(survey->deployment, 0, 0)) {
        batcher_forget_catalog(engine->batcher);
        return NULL;
    }
    shares_take_counts(&line->shares, survey->limited, true);
    shares_take_counts(&line->shares, survey->live, false);

    *follow_up = db_batch_new();
    survey_t *next = survey_new(engine, *follow_up);
    moment_t *moment = &next->moment;
    moment->catalog = line->catalog;
    moment->launchers = roster_launchers(engine->roster, &moment->launcher_count);
    moment->workspace_loads =
        shares_limited_loads(&line->shares, next->arena, &moment->workspace_load_count);
    review_lanes(next, survey->heads);
    review_limits(next);
    if (next->errand_count == 0) {
        db_batch_destroy(follow_up);
        return NULL;
    }
    return next;
}

/* Only those that would go before this engine's own. */
static void adopt(const survey_t *survey, const db_query_t *rows)
{
    waiting_line_t *line = survey->engine->line;
    lane_t *lane = NULL;
    bool gained = false;
    for (size_t row = 0; row < db_row_count(rows); row++) {
        const TaskRecord *task = db_row(rows, row, survey->arena, &task_record__descriptor);
        waiter_t waiter = waiter_of(task);
        lane = lane ? lane : waiting_line_lane(line, task);
        if (!waiter_precedes(&waiter, heap_first(&lane->own))) {
            return;
        }
        gained |= waiting_line_add(line, task, true);
    }
    if (gained && db_row_count(rows) == ADOPTED_AT_ONCE) {
        lane->refilling = true;
    }
}

bool survey_finish(const survey_t *survey)
{
    bool more = survey->relabelled >= MAX_RELABELLED_PER_SWEEP;
    for (size_t i = 0; i < survey->errand_count; i++) {
        const errand_t *errand = &survey->errands[i];
        if (errand->kind == ERRAND_ADOPT) {
            adopt(survey, errand->rows);
            continue;
        }
        if (errand->kind == ERRAND_RENAME_LABELS && db_row_count(errand->rows) == 0) {
            errand->lane->named_labels = memory_copy_text(errand->labels);
        }
        bool relabels = errand->kind != ERRAND_EVICT;
        batcher_add_chores(survey->engine->batcher, relabels ? INPUT_WAKE : INPUT_GIVE_WAY,
                           errand->rows);
        more = more || (relabels && db_row_count(errand->rows) == RELABELLED_AT_ONCE);
    }
    return more;
}
