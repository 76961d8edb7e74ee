/* Running the rules over a batch, so that each decision sees the ones before it. */
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/batch/batch.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/rules/catalog.h"
#include "services/workflow-engine/waiting_line.h"

static void begin_moment(batch_t *batch)
{
    const engine_t *engine = batch->engine;
    moment_t *moment = &batch->moment;
    LauncherRecord *const *known = roster_launchers(engine->roster, &moment->launcher_count);
    LauncherRecord **launchers =
        ARENA_ARRAY(batch->arena, LauncherRecord *, moment->launcher_count);
    bool *spoken_for = ARENA_ARRAY(batch->arena, bool, moment->launcher_count);
    bool line_is_served = batch->items[batch->item_count - 1]->input.kind == INPUT_LAUNCHER_SLOT;
    for (size_t i = 0; i < moment->launcher_count; i++) {
        launchers[i] = proto_copy(batch->arena, known[i]);
        spoken_for[i] = line_is_served || waiting_line_length(engine->line, "") ||
                        waiting_line_length(engine->line, known[i]->id);
    }
    moment->launchers = launchers;
    moment->launcher_spoken_for = spoken_for;
    moment->catalog = batch->catalog;
    moment->max_automatic_starts = engine->service->settings.max_automatic_starts;
    moment->checkout_retention_us =
        engine->service->settings.checkout_retention_s * MICROSECONDS_PER_SECOND;
    moment->archive_retention_us =
        engine->service->settings.archive_retention_s * MICROSECONDS_PER_SECOND;
    moment->lease_us = engine->service->settings.lease_s * MICROSECONDS_PER_SECOND;
    roster_describe_watch(engine->roster, batch->arena, moment);
    batch->slots_taken = ARENA_ARRAY(batch->arena, int32_t, moment->launcher_count);
}

static void count_executions(batch_t *batch, const TaskAggregate *task, int32_t sign)
{
    for (size_t i = 0; i < batch->moment.launcher_count; i++) {
        LauncherRecord *launcher = batch->moment.launchers[i];
        if (launcher->epoch == task->record->launcher_epoch) {
            launcher->used_slots += sign * task_live_executions(task);
            batch->slots_taken[i] += sign * task_live_executions(task);
        }
    }
}

static StepLoad *find_load(StepLoad *const *loads, size_t count, const char *step_id)
{
    for (size_t i = 0; i < count; i++) {
        if (text_equal(loads[i]->id, step_id)) {
            return loads[i];
        }
    }
    return NULL;
}

static void count_admission(batch_t *batch, const TaskRecord *task, int32_t sign)
{
    const Workflow *workflow =
        catalog_workflow(batch->catalog, task->workspace_id, task->workflow_id);
    const Step *step = workflow ? workflow_step(workflow, task->workflow_step_id) : NULL;
    if (!step || !step->wip_limit || task->archived_at) {
        return;
    }
    StepLoad *load = find_load(batch->moment.step_loads, batch->moment.step_load_count, step->id);
    if (load) {
        load->admitted_tasks += task->admitted ? sign : 0;
        load->has_queue = load->has_queue || (!task->admitted && sign > 0);
    }
    StepLoad *change = find_load(batch->step_changes, batch->step_change_count, step->id);
    if (!change) {
        change = PROTO_NEW(batch->arena, step_load);
        change->id = step->id;
        ARENA_PUSH(batch->arena, batch->step_changes, batch->step_change_count, change);
    }
    change->admitted_tasks += task->admitted ? sign : 0;
}

/* Adds a task's share of launchers and steps to the moment, or with -1 takes it out. */
static void count_task(batch_t *batch, const TaskAggregate *task, int32_t sign)
{
    if (task) {
        count_executions(batch, task, sign);
        count_admission(batch, task->record, sign);
    }
}

static bool same_request(batch_t *batch, const item_t *one, const item_t *other)
{
    const Command *command = one->input.command;
    const Command *earlier = other->input.command;
    if (earlier && text_equal(command->id, earlier->id)) {
        return true;
    }
    if (!earlier || !other->outcome || other->outcome->n_events == 0) {
        return false;
    }
    if (one->workspace_id) {
        return other->workspace_id == one->workspace_id &&
               text_equal(command->create_task->external_id, earlier->create_task->external_id);
    }
    return one->subject == other->subject && text_equal(command_request_key(batch->arena, command),
                                                        command_request_key(batch->arena, earlier));
}

/* A repeat of a request in this same batch waits for the next, which will find the first stored. */
static bool must_wait(batch_t *batch, size_t index)
{
    const item_t *item = batch->items[index];
    if (!text_equal(item->letter->task_id, item->subject->task_id)) {
        return true; /* redirected to a task that this batch has not read */
    }
    const Command *command = item->input.command;
    bool may_repeat =
        command && (command->repeated || item->workspace_id || item->subject->current);
    for (size_t i = 0; may_repeat && i < index; i++) {
        if (same_request(batch, item, batch->items[i])) {
            return true;
        }
    }
    return false;
}

static void decide_item(batch_t *batch, item_t *item)
{
    subject_t *subject = item->subject;
    /* Strictly rising, so that a batch's own order survives in queues and ids. */
    int64_t now_us = clock_now_us();
    batch->moment.now_us = now_us > batch->moment.now_us ? now_us : batch->moment.now_us + 1;
    batch->moment.seed = (uint64_t)id_random_number();

    item->outcome = task_decide(batch->arena, subject->current, &item->input, &batch->moment);
    count_task(batch, subject->current, -1);
    count_task(batch, item->outcome->task, +1);
    subject->current = item->outcome->task;
    subject->purge = subject->purge || item->outcome->purge;
}

void batch_decide(batch_t *batch)
{
    begin_moment(batch);
    for (size_t i = 0; i < batch->item_count; i++) {
        item_t *item = batch->items[i];
        if (item->letter->redirected && !item->subject->current &&
            text_equal(item->letter->task_id, item->subject->task_id)) {
            /* The task that had the external id has gone since, so this creates its own. */
            letter_address(item->letter, item->input.command->id);
            item->letter->redirected = false;
        }
        if (!must_wait(batch, i)) {
            decide_item(batch, item);
        }
    }
}
