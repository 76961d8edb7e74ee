#include "services/workflow-engine/batch/batcher.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/metrics.h"
#include "common/service/quota.h"
#include "services/workflow-engine/batch/batch.h"
#include "services/workflow-engine/batch/pacer.h"
#include "services/workflow-engine/line/reclaiming.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/store/catalog_store.h"
#include "services/workflow-engine/store/line_store.h"
#include "services/workflow-engine/sweeper.h"

enum {
    /* A launch that ends sends three reports, and a few hundred may end between two commits. */
    MAX_BATCH_INPUTS = 2048,
    MAX_BATCH_BYTES = 16 << 20,
    MAX_CONFLICTS_IN_A_ROW = 8,
    GUARD_MS = 1000,
};

struct batcher {
    engine_t *engine;
    inbox_t *inbox;
    task_cache_t *cache;
    alarm_t *start;
    bool busy;
    pacer_t pacer;
    batch_t *batch;

    arena_t *catalog_arena;
    const Catalog *catalog;
    const catalog_reader_t *catalog_reader;
    const db_query_t *workspace_loads;
    bool catalog_is_current;

    bool careful;
    int64_t guarded_until_ms;
    /* Conflicts in a row, all under one revision of the catalog. */
    int conflicts;
    int64_t conflict_revision;
    /* After a refusal, this many inputs go one at a time, so that only the bad one fails. */
    size_t suspects;
};

/* Puts inputs back at the head of the inbox: all of them, or those that were not decided. */
static void return_letters(batcher_t *batcher, bool all)
{
    for (size_t i = batcher->batch->item_count; i-- > 0;) {
        item_t *item = batcher->batch->items[i];
        if (all || !item->outcome) {
            inbox_return(batcher->inbox, item->letter);
            item->letter = NULL;
        }
    }
}

/* A careful batch can lose a race only for a new key or to a new catalog, and then finds the
 * winner. A conflict that outlasts that is no race, and trying for ever would hold up every other
 * input. */
static bool conflict_recurs(batcher_t *batcher)
{
    int64_t revision = batcher->catalog->deployment->catalog_revision;
    bool again = batcher->batch->careful && revision == batcher->conflict_revision;
    batcher->conflicts = again ? batcher->conflicts + 1 : 1;
    batcher->conflict_revision = revision;
    return batcher->conflicts >= MAX_CONFLICTS_IN_A_ROW;
}

static void refuse_commands(const batch_t *batch, Problem *problem)
{
    for (size_t i = 0; problem && i < batch->item_count; i++) {
        const item_t *item = batch->items[i];
        if (item->input.command) {
            engine_refuse(batch->engine, item->letter->peer, item->input.command, problem);
        }
    }
}

static void on_failure(batcher_t *batcher, db_outcome_t outcome)
{
    const batch_t *batch = batcher->batch;
    for (size_t i = 0; i < batch->subject_count; i++) {
        task_cache_forget(batcher->cache, batch->subjects[i]->task_id);
    }
    if (outcome == DB_CONFLICT) {
        /* With everything else locked, what has changed must be the catalog. */
        batcher->catalog_is_current = batcher->catalog_is_current && !batch->careful;
        batcher->careful = true;
        batcher->guarded_until_ms = clock_monotonic_ms() + GUARD_MS;
        metric_count(METRIC_BATCH_CONFLICTS, NO_LABELS);
        return_letters(batcher, true);
    } else if (outcome == DB_REFUSED && batch->item_count > 1) {
        batcher->suspects = batch->item_count;
        return_letters(batcher, true);
    } else {
        refuse_commands(batch, engine_problem_of(batch->arena, batcher->engine->db, outcome));
    }
    /* If the outcome is unknown, nothing is guessed. Gateways and launchers send again, and the
     * stored receipts and report numbers then tell what did commit. */
}

static void finish(batcher_t *batcher, db_outcome_t outcome)
{
    if (outcome == DB_CONFLICT && conflict_recurs(batcher)) {
        log_error("a conflict in the database keeps recurring; --log-level debug shows which");
        outcome = DB_REFUSED;
    }
    if (outcome != DB_CONFLICT && batcher->suspects) {
        batcher->suspects--;
    }
    if (outcome == DB_OK) {
        batch_measure(batcher->batch);
        batch_publish(batcher->batch, batcher->cache);
        pacer_note_commit(&batcher->pacer, batcher->batch);
        batcher_add_chores(batcher, INPUT_ADMISSION, batcher->batch->admissible);
        return_letters(batcher, false);
    } else {
        on_failure(batcher, outcome);
    }
    batch_destroy(&batcher->batch);
    task_cache_tidy(batcher->cache);
    batcher->busy = false;
    batcher_serve_line(batcher);
}

static void on_written(void *context, db_outcome_t outcome)
{
    finish(context, outcome);
}

static void decide_and_write(batcher_t *batcher)
{
    batch_decide(batcher->batch);
    db_batch_t *statements = batch_write(batcher->batch);
    db_submit(batcher->engine->db, &statements, on_written, batcher);
}

static void on_read(void *context, db_outcome_t outcome)
{
    batcher_t *batcher = context;
    if (outcome != DB_OK) {
        finish(batcher, outcome);
        return;
    }
    batch_take_readings(batcher->batch);
    decide_and_write(batcher);
}

static void on_catalog_read(void *context, db_outcome_t outcome)
{
    batcher_t *batcher = context;
    batcher->busy = false;
    if (outcome != DB_OK) {
        batcher->catalog_is_current = false;
        inbox_clear(batcher->inbox);
        batcher->suspects = 0;
        return;
    }
    arena_reset(batcher->catalog_arena);
    batcher->catalog = catalog_reader_catalog(batcher->catalog_reader, batcher->catalog_arena);
    waiting_line_use_catalog(batcher->engine->line, batcher->catalog);
    shares_take_counts(&batcher->engine->line->shares, batcher->workspace_loads, true);
    sweeper_hurry(batcher->engine->sweeper);
    alarm_soon(batcher->start);
}

static void read_catalog(batcher_t *batcher)
{
    db_batch_t *statements = db_batch_new();
    db_add(statements, &DB_BEGIN_SNAPSHOT);
    batcher->catalog_reader = catalog_reader_add(statements);
    batcher->workspace_loads = line_store_read_limited(statements);
    db_add(statements, &DB_COMMIT);
    batcher->busy = true;
    batcher->catalog_is_current = true;
    db_submit(batcher->engine->db, &statements, on_catalog_read, batcher);
}

static batch_t *gather(batcher_t *batcher)
{
    bool guarded =
        batcher->engine->engine_count > 1 && clock_monotonic_ms() < batcher->guarded_until_ms;
    batch_t *batch = batch_new(batcher->engine, batcher->catalog, batcher->careful, guarded);
    size_t limit = batcher->suspects ? 1 : MAX_BATCH_INPUTS;
    size_t bytes = 0;
    while (!inbox_is_empty(batcher->inbox) && batch->item_count < limit &&
           bytes < MAX_BATCH_BYTES) {
        letter_t *letter = inbox_take(batcher->inbox);
        bytes += letter_bytes(letter);
        batch_add(batch, letter, batcher->cache);
    }
    if (!batcher->suspects) {
        batch_add_tasks_in_line(batch, batcher->cache);
    }
    batcher->careful = false;
    return batch;
}

static void start(void *context)
{
    batcher_t *batcher = context;
    if (batcher->busy || pacer_is_resting(&batcher->pacer)) {
        return;
    }
    if (!batcher->catalog_is_current) {
        read_catalog(batcher);
        return;
    }
    batcher->batch = gather(batcher);
    if (batcher->batch->item_count == 0) {
        batch_destroy(&batcher->batch);
        return;
    }
    batcher->busy = true;
    pacer_note_start(&batcher->pacer, !inbox_is_empty(batcher->inbox));
    db_batch_t *statements = batch_read(batcher->batch);
    if (statements) {
        db_submit(batcher->engine->db, &statements, on_read, batcher);
    } else {
        decide_and_write(batcher);
    }
}

batcher_t *batcher_new(engine_t *engine)
{
    batcher_t *batcher = memory_new(sizeof *batcher);
    batcher->engine = engine;
    batch_declare_metrics();
    batcher->inbox = inbox_new();
    batcher->cache = task_cache_new();
    batcher->start = alarm_new(engine->service->loop, start, batcher);
    batcher->pacer = pacer_new(engine, start, batcher);
    batcher->catalog_arena = arena_new();
    return batcher;
}

void batcher_destroy(batcher_t **batcher)
{
    batcher_t *self = *batcher;
    if (!self) {
        return;
    }
    batch_destroy(&self->batch);
    inbox_destroy(&self->inbox);
    task_cache_destroy(&self->cache);
    alarm_destroy(&self->start);
    pacer_free(&self->pacer);
    arena_destroy(&self->catalog_arena);
    free(self);
    *batcher = NULL;
}

static bool post(batcher_t *batcher, letter_t *letter, const char *share)
{
    alarm_soon(batcher->start);
    return inbox_post(batcher->inbox, letter, share);
}

void batcher_add_command(batcher_t *batcher, const char *peer, const Command *command)
{
    letter_t *letter = letter_new(INPUT_COMMAND, command_task_id(command), peer, command);
    if (!post(batcher, letter, command->share)) {
        arena_t *arena = arena_new();
        engine_refuse(batcher->engine, peer, command,
                      quota_problem(arena, "changes waiting for the engine"));
        arena_destroy(&arena);
    }
}

void batcher_add_report(batcher_t *batcher, const char *peer, const Report *report)
{
    letter_t *letter = letter_new(INPUT_REPORT, report->task_id, peer, report);
    letter->frees_slot = report->kind_case == REPORT__KIND_ENDED;
    pacer_note_report(&batcher->pacer, report);
    post(batcher, letter, "");
}

void batcher_add_pull_requests(batcher_t *batcher, const PullRequestLookup *answered)
{
    post(batcher, letter_new(INPUT_PULL_REQUESTS, answered->task_id, "", answered), "");
}

void batcher_add_wake(batcher_t *batcher, const char *task_id)
{
    post(batcher, letter_new(INPUT_WAKE, task_id, "", NULL), "");
}

void batcher_add_chores(batcher_t *batcher, input_kind_t kind, const db_query_t *rows)
{
    for (size_t row = 0; row < db_row_count(rows); row++) {
        arena_t *arena = arena_new();
        letter_t *letter = letter_new(kind, db_text(rows, row, 0, arena), "", NULL);
        if (kind == INPUT_ADMISSION) {
            snprintf(letter->step_id, ID_TEXT_SIZE, "%s", db_text(rows, row, 1, arena));
        }
        post(batcher, letter, "");
        arena_destroy(&arena);
    }
}

void batcher_serve_line(batcher_t *batcher)
{
    if (reclaim_for_line(batcher->engine) || !inbox_is_empty(batcher->inbox) ||
        !batcher->catalog_is_current) {
        alarm_soon(batcher->start);
    }
}

void batcher_forget_catalog(batcher_t *batcher)
{
    batcher->catalog_is_current = false;
}
