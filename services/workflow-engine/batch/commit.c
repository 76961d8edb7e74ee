/* Writing a batch's decisions, and acting on them once they are committed. */
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/batch/batch.h"
#include "services/workflow-engine/batch/narration.h"
#include "services/workflow-engine/credentials.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/pull_requests.h"
#include "services/workflow-engine/remedies/desk.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/store/catalog_store.h"
#include "services/workflow-engine/store/launcher_store.h"
#include "services/workflow-engine/store/line_store.h"
#include "services/workflow-engine/store/receipt_store.h"
#include "services/workflow-engine/store/step_store.h"
#include "services/workflow-engine/store/tally_store.h"
#include "services/workflow-engine/store/task_writer.h"

#include <sys/param.h>

enum {
    STATUS_TOO_MANY_REQUESTS = 429
};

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
        const outcome_t *outcome = batch->items[i]->outcome;
        for (size_t j = 0; outcome && j < outcome->n_entries; j++) {
            task_writer_append(writer, outcome->entries[j]);
        }
        for (size_t j = 0; outcome && j < outcome->n_events; j++) {
            task_writer_append(writer, outcome->events[j]);
        }
        for (size_t j = 0; outcome && j < outcome->n_failure_states; j++) {
            task_writer_append(writer, outcome->failure_states[j]);
        }
        for (size_t j = 0; outcome && j < outcome->n_past_launches; j++) {
            task_writer_append(writer, outcome->past_launches[j]);
        }
        for (size_t j = 0; outcome && j < outcome->n_deliveries; j++) {
            task_writer_append(writer, outcome->deliveries[j]);
        }
        if (outcome && outcome->plan) {
            task_writer_append(writer, outcome->plan);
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

static void publish_outcome(const batch_t *batch, const item_t *item)
{
    const engine_t *engine = batch->engine;
    const outcome_t *outcome = item->outcome;
    for (size_t i = 0; i < outcome->n_orders; i++) {
        credentials_add_to_order(batch->arena, &engine->service->settings, outcome->orders[i]);
        bus_send(engine->launchers, outcome->task->record->launcher_id, outcome->orders[i]);
    }
    if (outcome->lookup) {
        pull_requests_look_up(batch->engine, outcome->lookup);
    }
    if (outcome->n_deliveries) {
        engine_announce_deliveries(engine, outcome->n_deliveries);
    }
    if (outcome->acknowledgement) {
        bus_send(engine->launchers, item->letter->peer, outcome->acknowledgement);
    }
    narrate(batch->arena, item->subject->task_id, &item->input, outcome);
    if (item->input.command) {
        Reply reply = REPLY__INIT;
        reply.command_id = item->input.command->id;
        reply.problem = outcome->problem;
        reply.existed = outcome->existed;
        if (outcome->result) {
            reply.result = proto_pack(batch->arena, outcome->result);
        }
        if (!desk_take_reply(engine->desk, item->letter->peer, &reply)) {
            bus_send(engine->commands, item->letter->peer, &reply);
        }
    }
}

static void announce(engine_t *engine, const subject_t *subject)
{
    static const TaskRecord NOTHING = TASK_RECORD__INIT;
    const TaskRecord *before = subject->stored ? subject->stored->record : &NOTHING;
    const TaskRecord *record = subject->current->record;
    Changed changed = CHANGED__INIT;
    changed.task_id = record->id;
    changed.workspace_id = record->workspace_id;
    changed.revised = record->revision != before->revision;
    if (changed.revised || record->message_count != before->message_count) {
        engine_announce(engine, &changed);
    }
    if (record->failure_count != before->failure_count) {
        FailureChanged failure = FAILURE_CHANGED__INIT;
        failure.task_id = record->id;
        bus_broadcast(engine->commands, "error-projector", &failure);
    }
}

static bool is_in_line(const TaskRecord *record)
{
    return record->queued_at && record->admitted;
}

/* A task that only waits on is left to the engine that has it in its line. */
static bool takes_new_place(const subject_t *subject)
{
    const TaskRecord *before = subject->stored ? subject->stored->record : NULL;
    const TaskRecord *record = subject->current->record;
    return subject->left_line || !before || !is_in_line(before) ||
           before->priority != record->priority || before->queued_at != record->queued_at ||
           !text_equal(before->launcher_id, record->launcher_id) ||
           !text_equal(before->awaited_profile_id, record->awaited_profile_id);
}

static void note_repositories(engine_t *engine, const TaskAggregate *task)
{
    for (size_t i = 0; task->record->launcher_epoch && i < task->n_repositories; i++) {
        if (!text_empty(task->repositories[i]->branch)) {
            roster_note_repository(engine->roster, task->record->launcher_epoch,
                                   task->repositories[i]->repository_id);
        }
    }
}

static void count_agents(const batch_t *batch)
{
    for (size_t i = 0; i < batch->moment.launcher_count; i++) {
        if (batch->slots_taken[i]) {
            roster_use_slots(batch->engine->roster, batch->moment.launchers[i]->epoch,
                             batch->slots_taken[i]);
        }
    }
    for (size_t i = 0; i < batch->workspace_change_count; i++) {
        const WorkspaceLoad *change = batch->workspace_changes[i];
        share_t *share = shares_find(&batch->engine->line->shares, change->id);
        if (share) {
            share->live_agents = MAX(share->live_agents + change->live_agents, 0);
        }
    }
}

static void remember(engine_t *engine, task_cache_t *cache, const subject_t *subject)
{
    const TaskRecord *record = subject->current->record;
    bool awaits_launcher = is_in_line(record);
    if (awaits_launcher && takes_new_place(subject)) {
        waiting_line_add(engine->line, record, false);
    }
    note_repositories(engine, subject->current);
    if (!subject->purge && (awaits_launcher || record->launcher_epoch)) {
        task_cache_put(cache, subject->current);
    } else {
        task_cache_forget(cache, subject->task_id);
    }
}

void batch_publish(const batch_t *batch, task_cache_t *cache)
{
    for (size_t i = 0; i < batch->item_count; i++) {
        if (batch->items[i]->outcome) {
            publish_outcome(batch, batch->items[i]);
        }
    }
    for (size_t i = 0; i < batch->subject_count; i++) {
        const subject_t *subject = batch->subjects[i];
        if (subject->changed) {
            announce(batch->engine, subject);
        }
        if (subject->current) {
            remember(batch->engine, cache, subject);
        }
    }
    count_agents(batch);
}
