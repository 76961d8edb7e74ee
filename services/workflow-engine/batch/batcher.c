#include "services/workflow-engine/batch/batcher.h"

#include "common/base/log.h"
#include "common/base/problem.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/metrics.h"
#include "services/workflow-engine/batch/batch.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/store/catalog_store.h"
#include "services/workflow-engine/waiting_line.h"

enum {
    MAX_BATCH_INPUTS = 512,
    MAX_BATCH_BYTES = 16 << 20,
    MAX_CONFLICTS_IN_A_ROW = 8,
    /* A commit costs PostgreSQL about as much as ten more inputs in it do. In a storm, spacing
     * commits a little gives the processor back to the launches; a quiet engine never waits. */
    CROWDED_BATCH_TASKS = 3,
    CROWDED_INTERVAL_MS = 2,
};

struct batcher {
    engine_t *engine;
    inbox_t inbox;
    task_cache_t *cache;
    alarm_t *start;
    bool busy;
    alarm_t *rest;
    batch_t *batch;

    arena_t *catalog_arena;
    const Catalog *catalog;
    const catalog_reader_t *catalog_reader;
    bool catalog_is_current;

    bool careful;
    /* Conflicts in a row, all under one revision of the catalog. */
    int conflicts;
    int64_t conflict_revision;
    /* After a refusal, this many inputs go one at a time, so that only the bad one fails. */
    size_t suspects;
};

static void refuse(const batcher_t *batcher, const char *peer, const Command *command, int status,
                   const char *code, const char *detail)
{
    arena_t *arena = arena_new();
    Reply reply = REPLY__INIT;
    reply.command_id = command->id;
    reply.problem = problem_new(arena, status, code, "%s", detail);
    bus_send(batcher->engine->commands, peer, &reply);
    arena_destroy(&arena);
}

/* Puts inputs back at the head of the inbox: all of them, or those that were not decided. */
static void return_letters(batcher_t *batcher, bool all)
{
    for (size_t i = batcher->batch->item_count; i-- > 0;) {
        item_t *item = batcher->batch->items[i];
        if (all || !item->outcome) {
            inbox_prepend(&batcher->inbox, item->letter);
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

static void refuse_for_full_disk(const batcher_t *batcher)
{
    const batch_t *batch = batcher->batch;
    for (size_t i = 0; i < batch->item_count; i++) {
        if (batch->items[i]->input.command) {
            Reply reply = REPLY__INIT;
            reply.command_id = batch->items[i]->input.command->id;
            reply.problem = problem_database_full(batch->arena);
            bus_send(batcher->engine->commands, batch->items[i]->letter->peer, &reply);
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
        metric_count(METRIC_BATCH_CONFLICTS, NO_LABELS);
        return_letters(batcher, true);
    } else if (db_is_full(batcher->engine->db)) {
        refuse_for_full_disk(batcher);
    } else if (outcome == DB_REFUSED && batch->item_count > 1) {
        batcher->suspects = batch->item_count;
        return_letters(batcher, true);
    } else if (outcome == DB_REFUSED && batch->items[0]->input.command) {
        refuse(batcher, batch->items[0]->letter->peer, batch->items[0]->input.command, 500,
               "internal_error", "the database refused the change; the engine's log says why");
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
        batcher_add_admissions(batcher, batcher->batch->admissible);
        return_letters(batcher, false);
    } else {
        on_failure(batcher, outcome);
    }
    batch_destroy(&batcher->batch);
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
        inbox_clear(&batcher->inbox);
        batcher->suspects = 0;
        return;
    }
    arena_reset(batcher->catalog_arena);
    batcher->catalog = catalog_reader_catalog(batcher->catalog_reader, batcher->catalog_arena);
    alarm_soon(batcher->start);
}

static void read_catalog(batcher_t *batcher)
{
    db_batch_t *statements = db_batch_new();
    db_add(statements, &DB_BEGIN_SNAPSHOT);
    batcher->catalog_reader = catalog_reader_add(statements);
    db_add(statements, &DB_COMMIT);
    batcher->busy = true;
    batcher->catalog_is_current = true;
    db_submit(batcher->engine->db, &statements, on_catalog_read, batcher);
}

/* Last in the batch, so that they take the slots that its reports free. */
static void add_tasks_in_line(batcher_t *batcher, batch_t *batch)
{
    size_t launcher_count = 0;
    LauncherRecord *const *launchers = roster_launchers(batcher->engine->roster, &launcher_count);
    size_t limit = batch->item_count + MAX_BATCH_INPUTS;
    for (size_t i = 0; i < launcher_count; i++) {
        int32_t free_slots = launchers[i]->slots - launchers[i]->used_slots;
        for (size_t j = 0; j < batch->item_count; j++) {
            const letter_t *letter = batch->items[j]->letter;
            free_slots += letter->frees_slot && text_equal(letter->peer, launchers[i]->id);
        }
        for (; free_slots > 0 && batch->item_count < limit; free_slots--) {
            const char *task_id =
                waiting_line_take(batcher->engine->line, batch->arena, launchers[i]->id);
            if (!task_id) {
                break;
            }
            batch_add(batch, letter_new(INPUT_LAUNCHER_SLOT, task_id, "", NULL), batcher->cache);
        }
    }
}

static batch_t *gather(batcher_t *batcher)
{
    batch_t *batch = batch_new(batcher->engine, batcher->catalog, batcher->careful);
    size_t limit = batcher->suspects ? 1 : MAX_BATCH_INPUTS;
    size_t bytes = 0;
    while (batcher->inbox.count && batch->item_count < limit && bytes < MAX_BATCH_BYTES) {
        letter_t *letter = inbox_take(&batcher->inbox);
        bytes += letter->packed.len;
        batch_add(batch, letter, batcher->cache);
    }
    if (!batcher->suspects) {
        add_tasks_in_line(batcher, batch);
    }
    batcher->careful = false;
    return batch;
}

static void start(void *context)
{
    batcher_t *batcher = context;
    if (batcher->busy || alarm_is_set(batcher->rest)) {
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
    if (batcher->batch->subject_count >= CROWDED_BATCH_TASKS) {
        alarm_after(batcher->rest, CROWDED_INTERVAL_MS);
    }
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
    inbox_init(&batcher->inbox);
    batcher->cache = task_cache_new();
    batcher->start = alarm_new(engine->service->loop, start, batcher);
    batcher->rest = alarm_new(engine->service->loop, start, batcher);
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
    inbox_clear(&self->inbox);
    task_cache_destroy(&self->cache);
    alarm_destroy(&self->start);
    alarm_destroy(&self->rest);
    arena_destroy(&self->catalog_arena);
    free(self);
    *batcher = NULL;
}

/* NULL if the inbox is full. */
static letter_t *post(batcher_t *batcher, input_kind_t kind, const char *task_id, const char *peer,
                      const void *message)
{
    if (inbox_is_full(&batcher->inbox)) {
        queue_refuse(QUEUE_INBOX);
        return NULL;
    }
    letter_t *letter = letter_new(kind, task_id, peer, message);
    inbox_append(&batcher->inbox, letter);
    alarm_soon(batcher->start);
    return letter;
}

void batcher_add_command(batcher_t *batcher, const char *peer, const Command *command)
{
    if (!post(batcher, INPUT_COMMAND, command_task_id(command), peer, command)) {
        refuse(batcher, peer, command, 429, "overloaded", "the engine has too much work waiting");
    }
}

void batcher_add_report(batcher_t *batcher, const char *peer, const Report *report)
{
    letter_t *letter = post(batcher, INPUT_REPORT, report->task_id, peer, report);
    if (letter) {
        letter->frees_slot = report->kind_case == REPORT__KIND_ENDED;
    }
}

void batcher_add_pull_requests(batcher_t *batcher, const PullRequestLookup *answered)
{
    post(batcher, INPUT_PULL_REQUESTS, answered->task_id, "", answered);
}

void batcher_add_wake(batcher_t *batcher, const char *task_id)
{
    post(batcher, INPUT_WAKE, task_id, "", NULL);
}

void batcher_add_admissions(batcher_t *batcher, const db_query_t *admissible)
{
    for (size_t row = 0; row < db_row_count(admissible); row++) {
        arena_t *arena = arena_new();
        letter_t *letter =
            post(batcher, INPUT_ADMISSION, db_text(admissible, row, 0, arena), "", NULL);
        if (letter) {
            snprintf(letter->step_id, ID_TEXT_SIZE, "%s", db_text(admissible, row, 1, arena));
        }
        arena_destroy(&arena);
    }
}

void batcher_serve_line(batcher_t *batcher)
{
    const engine_t *engine = batcher->engine;
    size_t count = 0;
    LauncherRecord *const *launchers = roster_launchers(engine->roster, &count);
    bool has_work = batcher->inbox.count > 0;
    for (size_t i = 0; i < count; i++) {
        size_t share_of_unbound = (waiting_line_length(engine->line, "") + count - 1) / count;
        Reclaim reclaim = RECLAIM__INIT;
        reclaim.wanted =
            (int32_t)(waiting_line_length(engine->line, launchers[i]->id) + share_of_unbound);
        if (reclaim.wanted && launchers[i]->used_slots >= launchers[i]->slots) {
            bus_send(engine->launchers, launchers[i]->id, &reclaim);
        } else if (reclaim.wanted) {
            has_work = true;
        }
    }
    if (has_work) {
        alarm_soon(batcher->start);
    }
}

void batcher_forget_catalog(batcher_t *batcher)
{
    batcher->catalog_is_current = false;
}
