/* Acting on a batch's decisions, once they are committed. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/batch/batch.h"
#include "services/workflow-engine/batch/narration.h"
#include "services/workflow-engine/credentials.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/pull_requests.h"
#include "services/workflow-engine/remedies/desk.h"
#include "services/workflow-engine/roster.h"

#include <sys/param.h>

/* Acknowledgements are cumulative, so of one execution's only the highest need be sent. */
static bool is_acknowledged_later(const item_t *item)
{
    const item_t *last = item->subject->last_report;
    const Acknowledgement *own = item->outcome->acknowledgement;
    const Acknowledgement *later = last->outcome->acknowledgement;
    return last != item && later->number >= own->number &&
           later->stamp->execution_number == own->stamp->execution_number &&
           later->stamp->launcher_epoch == own->stamp->launcher_epoch &&
           text_equal(later->stamp->session_id, own->stamp->session_id) &&
           text_equal(last->letter->peer, item->letter->peer);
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
    if (outcome->acknowledgement && !is_acknowledged_later(item)) {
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

/* A task that only waits on is left to the engine that has it in its line. */
static bool takes_new_place(const subject_t *subject)
{
    const TaskRecord *before = subject->stored ? subject->stored->record : NULL;
    const TaskRecord *record = subject->current->record;
    return subject->left_line || !before || !waiting_line_is_for(before) ||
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
    bool awaits_launcher = waiting_line_is_for(record);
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
