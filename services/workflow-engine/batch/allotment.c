/* Choosing, for each slot that is free or about to be, the task in line that gets it. */
#include "common/base/text.h"
#include "services/workflow-engine/batch/batch.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/roster.h"

enum {
    MAX_TASKS_FROM_LINE = 512
};

static int32_t expected_free_slots(const batch_t *batch, size_t input_count,
                                   const LauncherRecord *launcher)
{
    int32_t count = launcher->slots - launcher->used_slots;
    for (size_t i = 0; i < input_count; i++) {
        const letter_t *letter = batch->items[i]->letter;
        count += letter->frees_slot && text_equal(letter->peer, launcher->id);
    }
    return count;
}

static void expect_ends(const batch_t *batch, const shares_t *shares)
{
    for (size_t i = 0; i < batch->item_count; i++) {
        const item_t *item = batch->items[i];
        share_t *share = item->letter->frees_slot && item->subject->stored
                             ? shares_find(shares, item->subject->stored->record->workspace_id)
                             : NULL;
        if (share) {
            share->expected_change--;
        }
    }
}

void batch_add_tasks_in_line(batch_t *batch, const task_cache_t *cache)
{
    waiting_line_t *line = batch->engine->line;
    if (batch->serves_line || !zhashx_size(line->members)) {
        return;
    }
    expect_ends(batch, &line->shares);
    size_t launcher_count = 0;
    LauncherRecord *const *launchers = roster_launchers(batch->engine->roster, &launcher_count);
    size_t input_count = batch->item_count;
    size_t taken = 0;
    /* Those that can run anywhere are decided last, or they could take another's only slot. */
    letter_t **flexible = NULL;
    size_t flexible_count = 0;
    for (size_t i = 0; i < launcher_count; i++) {
        int32_t free_slots = expected_free_slots(batch, input_count, launchers[i]);
        for (; free_slots > 0 && taken < MAX_TASKS_FROM_LINE; free_slots--, taken++) {
            lane_t *lane = waiting_line_next(line, launchers[i]);
            if (!lane) {
                break;
            }
            bool adopted = lane_head(lane) == heap_first(&lane->adopted);
            waiter_t waiter = waiting_line_take(line, lane);
            letter_t *letter = letter_new(INPUT_LAUNCHER_SLOT, waiter.task_id, "", NULL);
            letter->adopted = adopted;
            if (text_empty(lane->home_id) && !lane->profile->n_labels) {
                ARENA_PUSH(batch->arena, flexible, flexible_count, letter);
            } else {
                batch_add(batch, letter, cache);
            }
        }
    }
    for (size_t i = 0; i < flexible_count; i++) {
        batch_add(batch, flexible[i], cache);
    }
    shares_expect_nothing(&line->shares);
}

size_t batch_put_line_first(batch_t *batch)
{
    if (!batch->serves_line) {
        return 0;
    }
    item_t **others = ARENA_ARRAY(batch->arena, item_t *, batch->item_count);
    size_t other_count = 0;
    size_t leading_count = 0;
    for (size_t i = 0; i < batch->item_count; i++) {
        item_t *item = batch->items[i];
        if (item->subject->left_line || item->subject->frees_slot) {
            batch->items[leading_count++] = item;
        } else {
            others[other_count++] = item;
        }
    }
    for (size_t i = 0; i < other_count; i++) {
        batch->items[leading_count + i] = others[i];
    }
    return leading_count;
}
