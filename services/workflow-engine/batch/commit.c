/* Writing a batch's decisions, with a check of everything that they assumed. */
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "services/workflow-engine/batch/batch.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/store/catalog_store.h"
#include "services/workflow-engine/store/launcher_store.h"
#include "services/workflow-engine/store/line_store.h"
#include "services/workflow-engine/store/receipt_store.h"
#include "services/workflow-engine/store/step_store.h"
#include "services/workflow-engine/store/tally_store.h"
#include "services/workflow-engine/store/task_writer.h"

enum {
    STATUS_TOO_MANY_REQUESTS = 429
};

static void append_rows(task_writer_t *writer, const void *list, size_t count)
{
    const void *const *rows = list;
    for (size_t i = 0; i < count; i++) {
        task_writer_append(writer, rows[i]);
    }
}

static void append_outcome(task_writer_t *writer, const outcome_t *outcome)
{
    append_rows(writer, (const void *)outcome->entries, outcome->n_entries);
    append_rows(writer, (const void *)outcome->events, outcome->n_events);
    append_rows(writer, (const void *)outcome->failure_states, outcome->n_failure_states);
    append_rows(writer, (const void *)outcome->past_launches, outcome->n_past_launches);
    append_rows(writer, (const void *)outcome->deliveries, outcome->n_deliveries);
    if (outcome->plan) {
        task_writer_append(writer, outcome->plan);
    }
}

static void write_tasks(batch_t *batch, db_batch_t *statements)
{
    task_writer_t *writer = task_writer_new(batch->arena);
    for (size_t i = 0; i < batch->subject_count; i++) {
        subject_t *subject = batch->subjects[i];
        if (subject->current) {
            subject->changed = task_writer_compare(writer, subject->stored, subject->current);
        }
        if (subject->purge) {
            task_writer_purge(writer, subject->task_id);
        }
    }
    for (size_t i = 0; i < batch->item_count; i++) {
        if (batch->items[i]->outcome) {
            append_outcome(writer, batch->items[i]->outcome);
        }
    }
    task_writer_add_to(writer, statements);
}

static void write_steps(batch_t *batch, db_batch_t *statements)
{
    size_t changed = 0;
    for (size_t i = 0; i < batch->step_change_count; i++) {
        if (batch->step_changes[i]->admitted_tasks) {
            batch->step_changes[changed++] = batch->step_changes[i];
        }
    }
    step_store_admit(statements, batch->step_changes, changed);

    const char **step_ids = ARENA_ARRAY(batch->arena, const char *, batch->moment.step_load_count);
    for (size_t i = 0; i < batch->moment.step_load_count; i++) {
        step_ids[i] = batch->moment.step_loads[i]->id;
    }
    if (batch->moment.step_load_count) {
        batch->admissible =
            step_store_find_admissible(statements, step_ids, batch->moment.step_load_count);
    }
}

/* In order of id, as every engine locks them. Those without a limit have no counter. */
static void write_workspaces(batch_t *batch, db_batch_t *statements)
{
    const shares_t *shares = &batch->engine->line->shares;
    WorkspaceLoad **changes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < batch->moment.workspace_load_count; i++) {
        WorkspaceLoad *change = proto_copy_shallow(batch->arena, batch->moment.workspace_loads[i]);
        change->live_agents -= shares_find(shares, change->id)->live_agents;
        if (change->live_agents) {
            ARENA_PUSH(batch->arena, changes, count, change);
        }
    }
    line_store_add_agents(statements, changes, count);
}

/* A batch that takes as many slots as it frees leaves the launcher's row alone. */
static void write_launchers(batch_t *batch, db_batch_t *statements)
{
    LauncherRecord **changes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < batch->moment.launcher_count; i++) {
        if (batch->slots_taken[i]) {
            LauncherRecord *change = proto_copy_shallow(batch->arena, batch->moment.launchers[i]);
            change->used_slots = batch->slots_taken[i];
            ARENA_PUSH(batch->arena, changes, count, change);
        }
    }
    launcher_store_use_slots(statements, changes, count);

    int64_t checked_epoch = 0;
    for (size_t i = 0; i < batch->item_count; i++) {
        const outcome_t *outcome = batch->items[i]->outcome;
        if (outcome && outcome->lost_epoch && outcome->lost_epoch != checked_epoch) {
            checked_epoch = outcome->lost_epoch;
            launcher_store_require_ended(statements, checked_epoch);
        }
    }
}

static bool needs_receipt(const item_t *item)
{
    const Command *command = item->input.command;
    if (!command || !item->outcome || item->has_receipt) {
        return false;
    }
    /* Turning work away must cost no write. */
    if (item->outcome->problem) {
        return item->outcome->problem->status != STATUS_TOO_MANY_REQUESTS;
    }
    return command->request_case != COMMAND__REQUEST_CREATE_TASK || item->outcome->existed;
}

/* Returns how many. */
static size_t write_receipts(batch_t *batch, db_batch_t *statements)
{
    Receipt **receipts = NULL;
    size_t count = 0;
    for (size_t i = 0; i < batch->item_count; i++) {
        if (needs_receipt(batch->items[i])) {
            Receipt *receipt = PROTO_NEW(batch->arena, receipt);
            receipt->id = batch->items[i]->input.command->id;
            receipt->refusal = batch->items[i]->outcome->problem;
            ARENA_PUSH(batch->arena, receipts, count, receipt);
        }
    }
    receipt_store_add(statements, receipts, count);
    return count;
}

static bool changes_a_task(const batch_t *batch)
{
    for (size_t i = 0; i < batch->subject_count; i++) {
        if (batch->subjects[i]->changed) {
            return true;
        }
    }
    return false;
}

static void write_tallies(batch_t *batch, db_batch_t *statements)
{
    tally_changes_t changes = {0};
    for (size_t i = 0; i < batch->subject_count; i++) {
        if (batch->subjects[i]->changed) {
            tally_count(&changes, batch->arena, batch->subjects[i]->stored, -1);
            tally_count(&changes, batch->arena, batch->subjects[i]->current, +1);
        }
    }
    tally_store_add(statements, &changes);
}

db_batch_t *batch_write(batch_t *batch)
{
    db_batch_t *statements = db_batch_new();
    if (!batch->in_transaction) {
        catalog_store_require(statements, batch->catalog->deployment->catalog_revision);
    }
    write_tasks(batch, statements);
    write_steps(batch, statements);
    write_launchers(batch, statements);
    write_workspaces(batch, statements);
    bool writes = write_receipts(batch, statements) > 0 || changes_a_task(batch);
    /* The cache holds only what this engine has seen replicated. */
    if (batch->in_transaction && !writes) {
        db_add(statements, &DB_AWAIT_STANDBY);
    }
    write_tallies(batch, statements);
    if (batch->in_transaction) {
        db_add(statements, &DB_COMMIT);
    }
    batch->written_us = clock_monotonic_us();
    return statements;
}
