/* The statements of store/launcher_store.c. */
#include "common/base/proto.h"
#include "tests/simulation/database/statements.h"

#include <string.h>

static bool id_is_lower(const void *left, const void *right)
{
    return strcmp(((const LauncherRecord *)left)->id, ((const LauncherRecord *)right)->id) < 0;
}

static rows_t live_launchers(const transaction_t *transaction)
{
    rows_t all = rows_sorted(visible_rows(transaction, TABLE_LAUNCHERS, NULL), id_is_lower);
    rows_t live = {.items = all.items};
    for (size_t i = 0; i < all.count; i++) {
        if (((const LauncherRecord *)all.items[i])->epoch) {
            live.items[live.count++] = all.items[i];
        }
    }
    return live;
}

static const LauncherRecord *find_epoch(const transaction_t *transaction, int64_t epoch)
{
    rows_t live = live_launchers(transaction);
    for (size_t i = 0; i < live.count; i++) {
        if (((const LauncherRecord *)live.items[i])->epoch == epoch) {
            return live.items[i];
        }
    }
    return NULL;
}

static progress_t select_launchers(transaction_t *transaction, db_query_t *query)
{
    query_give_rows(query, live_launchers(transaction));
    return STATEMENT_DONE;
}

static progress_t lock_launchers(transaction_t *transaction, db_query_t *query)
{
    bool locked = rows_lock(transaction, TABLE_LAUNCHERS, live_launchers(transaction));
    return locked ? select_launchers(transaction, query) : STATEMENT_WAITS;
}

static progress_t renew(transaction_t *transaction, db_query_t *query)
{
    const parameter_t *parameters = query->parameters;
    LauncherRecord *row = PROTO_NEW(simulation.arena, launcher_record);
    row->id = parameters[0].text;
    row->name = parameters[1].text;
    row->epoch = parameters[2].integer;
    row->incarnation = parameters[3].integer;
    row->renewal = parameters[4].integer;
    row->lease_s = (int32_t)parameters[5].integer;
    row->slots = (int32_t)parameters[6].integer;
    for (size_t i = 0; i < parameters[7].count; i++) {
        PROTO_PUSH(simulation.arena, row, labels,
                   arena_text(simulation.arena, parameters[7].texts[i]));
    }
    if (!row_lock(transaction, TABLE_LAUNCHERS, row)) {
        return STATEMENT_WAITS;
    }
    const LauncherRecord *stored = visible_row(transaction, TABLE_LAUNCHERS, row);
    bool same_epoch = stored && stored->epoch == row->epoch;
    row->used_slots = same_epoch ? stored->used_slots : 0;
    if (!stored || stored->incarnation < row->incarnation ||
        (same_epoch && stored->renewal < row->renewal)) {
        row_put(transaction, TABLE_LAUNCHERS, row);
    }
    return STATEMENT_DONE;
}

static progress_t end_epoch(transaction_t *transaction, db_query_t *query)
{
    const LauncherRecord *stored = find_epoch(transaction, query->parameters[1].integer);
    if (!stored || stored->renewal > query->parameters[2].integer) {
        return STATEMENT_DONE;
    }
    if (!row_lock(transaction, TABLE_LAUNCHERS, stored)) {
        return STATEMENT_WAITS;
    }
    LauncherRecord *row = proto_copy_shallow(simulation.arena, stored);
    row->epoch = 0;
    row->used_slots = 0;
    row_put(transaction, TABLE_LAUNCHERS, row);
    REACHED(EPOCH_ENDED);
    return STATEMENT_DONE;
}

static progress_t use_slots(transaction_t *transaction, db_query_t *query)
{
    if (!rows_lock(transaction, TABLE_LAUNCHERS, query->rows)) {
        return STATEMENT_WAITS;
    }
    for (size_t i = 0; i < query->rows.count; i++) {
        const LauncherRecord *change = query->rows.items[i];
        LauncherRecord *row =
            proto_copy_shallow(simulation.arena, visible_row(transaction, TABLE_LAUNCHERS, change));
        row->used_slots += change->used_slots;
        if (row->epoch != change->epoch ||
            (change->used_slots >= 0 && row->used_slots > row->slots)) {
            REACHED(SLOT_CONFLICT);
            return STATEMENT_CONFLICT;
        }
        row_put(transaction, TABLE_LAUNCHERS, row);
    }
    return STATEMENT_DONE;
}

static progress_t require_ended(transaction_t *transaction, db_query_t *query)
{
    return find_epoch(transaction, query->parameters[0].integer) ? STATEMENT_CONFLICT
                                                                 : STATEMENT_DONE;
}

const model_t LAUNCHER_MODELS[] = {
    {"FROM launchers WHERE epoch <> 0 ORDER BY id FOR NO KEY UPDATE", lock_launchers},
    {"FROM launchers WHERE epoch <> 0 ORDER BY id", select_launchers},
    {"WHERE l.incarnation < $4 OR (l.epoch = $3 AND l.renewal < $5)", renew},
    {"WHERE id = $1 AND epoch = $2 AND renewal <= $3", end_epoch},
    {"AND (r.used_slots < 0 OR l.used_slots + r.used_slots <= l.slots)", use_slots},
    {"require(false, 'the launchers') FROM launchers WHERE epoch = $1", require_ended},
    {"SET repository_ids =", ignore_statement},
    {"FROM launcher_keys", ignore_statement},
    {0},
};
