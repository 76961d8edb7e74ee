#include "services/workflow-engine/line/waiting_line.h"

#include "services/workflow-engine/rules/placement.h"

#include <inttypes.h>

enum {
    MAX_WAITERS = 100000,
    /* Even in a full line, so that a storm crowds no other lane out. */
    ASSURED_WAITERS_PER_LANE = 64,
    KEY_SIZE = 3 * ID_TEXT_SIZE + 40
};

typedef struct {
    char text[KEY_SIZE];
} line_key_t;

static line_key_t lane_key(const char *profile_id, const char *home_id)
{
    line_key_t key;
    snprintf(key.text, KEY_SIZE, "%s%s", profile_id, home_id);
    return key;
}

/* A task whose lane or place changes gets a second waiter. */
static line_key_t member_key(const lane_t *lane, const waiter_t *waiter)
{
    line_key_t key;
    snprintf(key.text, KEY_SIZE, "%s%s%s%d %" PRId64, waiter->task_id, lane->profile_id,
             lane->home_id, waiter->priority, waiter->queued_at);
    return key;
}

waiting_line_t *waiting_line_new(void)
{
    waiting_line_t *line = memory_new(sizeof *line);
    line->lanes_by_key = table_new();
    line->members = table_new();
    return line;
}

void waiting_line_destroy(waiting_line_t **line)
{
    waiting_line_t *self = *line;
    if (!self) {
        return;
    }
    for (lane_t *lane = LIST_FIRST(&self->lanes), *next = NULL; lane; lane = next) {
        next = LIST_NEXT(lane, link);
        waiting_line_remove_lane(self, lane);
    }
    zhashx_destroy(&self->lanes_by_key);
    zhashx_destroy(&self->members);
    shares_free(&self->shares);
    free(self);
    *line = NULL;
}

static void look_up_profile(const waiting_line_t *line, lane_t *lane)
{
    lane->profile = NULL;
    lane->share = NULL;
    for (size_t i = 0; line->catalog && i < line->catalog->n_agent_profiles; i++) {
        const AgentProfile *profile = line->catalog->agent_profiles[i];
        if (text_equal(profile->id, lane->profile_id)) {
            lane->profile = profile;
            lane->share = shares_find(&line->shares, profile->workspace_id);
            lane->paused = placement_is_paused(line->catalog, profile);
            lane->has_paused_tasks |= lane->paused;
        }
    }
}

void waiting_line_use_catalog(waiting_line_t *line, const Catalog *catalog)
{
    line->catalog = catalog;
    shares_use_catalog(&line->shares, catalog);
    for (lane_t *lane = LIST_FIRST(&line->lanes); lane; lane = LIST_NEXT(lane, link)) {
        look_up_profile(line, lane);
    }
}

bool waiting_line_is_for(const TaskRecord *task)
{
    return task->queued_at && task->admitted;
}

lane_t *waiting_line_lane(waiting_line_t *line, const TaskRecord *task)
{
    line_key_t key = lane_key(task->awaited_profile_id, task->launcher_id);
    lane_t *lane = zhashx_lookup(line->lanes_by_key, key.text);
    if (!lane) {
        lane = memory_new(sizeof *lane);
        snprintf(lane->profile_id, ID_TEXT_SIZE, "%s", task->awaited_profile_id);
        snprintf(lane->home_id, ID_TEXT_SIZE, "%s", task->launcher_id);
        look_up_profile(line, lane);
        zhashx_insert(line->lanes_by_key, key.text, lane);
        LIST_INSERT_HEAD(&line->lanes, lane, link);
    }
    return lane;
}

static waiter_t remove_head(waiting_line_t *line, lane_t *lane)
{
    heap_t *heap = lane_head(lane) == heap_first(&lane->own) ? &lane->own : &lane->adopted;
    waiter_t waiter = heap_pop(heap);
    zhashx_delete(line->members, member_key(lane, &waiter).text);
    return waiter;
}

void waiting_line_prune(waiting_line_t *line, lane_t *lane, const waiter_t *head)
{
    while (waiter_precedes(lane_head(lane), head)) {
        remove_head(line, lane);
    }
}

void waiting_line_remove_lane(waiting_line_t *line, lane_t *lane)
{
    waiting_line_prune(line, lane, NULL);
    zhashx_delete(line->lanes_by_key, lane_key(lane->profile_id, lane->home_id).text);
    LIST_REMOVE(lane, link);
    heap_free(&lane->own);
    heap_free(&lane->adopted);
    free(lane->named_labels);
    free(lane);
}

bool waiting_line_add(waiting_line_t *line, const TaskRecord *task, bool adopted)
{
    lane_t *lane = waiting_line_lane(line, task);
    heap_t *heap = adopted ? &lane->adopted : &lane->own;
    waiter_t waiter = waiter_of(task);
    bool full =
        zhashx_size(line->members) >= MAX_WAITERS && heap->count >= ASSURED_WAITERS_PER_LANE;
    if (full || zhashx_insert(line->members, member_key(lane, &waiter).text, line) != 0) {
        return false;
    }
    heap_push(heap, &waiter);
    return true;
}

static bool lane_precedes(const lane_t *left, const lane_t *right)
{
    return left->share != right->share ? share_precedes(left->share, right->share)
                                       : waiter_precedes(lane_head(left), lane_head(right));
}

lane_t *waiting_line_next(const waiting_line_t *line, const LauncherRecord *launcher)
{
    lane_t *best = NULL;
    for (lane_t *lane = LIST_FIRST(&line->lanes); lane; lane = LIST_NEXT(lane, link)) {
        if (lane_can_use(line, lane, launcher) && (!best || lane_precedes(lane, best))) {
            best = lane;
        }
    }
    return best;
}

waiter_t waiting_line_take(waiting_line_t *line, lane_t *lane)
{
    lane->share->expected_change++;
    lane->share->last_turn = ++line->shares.turns;
    return remove_head(line, lane);
}

const waiter_t *lane_head(const lane_t *lane)
{
    const waiter_t *own = heap_first(&lane->own);
    const waiter_t *adopted = heap_first(&lane->adopted);
    return waiter_precedes(adopted, own) ? adopted : own;
}

size_t lane_length(const lane_t *lane)
{
    return lane->own.count + lane->adopted.count;
}

bool lane_is_moving(const lane_t *lane)
{
    return lane->share && !lane->paused && lane_length(lane) > 0;
}

bool lane_can_use(const waiting_line_t *line, const lane_t *lane, const LauncherRecord *launcher)
{
    return lane_is_moving(lane) && share_room(lane->share) > 0 &&
           placement_suits(line->catalog, launcher, lane->profile, lane->home_id);
}
