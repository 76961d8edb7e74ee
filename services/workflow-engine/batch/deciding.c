/* Running the rules over a batch, so that each decision sees the ones before it. */
#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/batch/batch.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/rules/catalog.h"

static WorkspaceLoad *find_workspace(WorkspaceLoad *const *loads, size_t count, const char *id)
{
    for (size_t i = 0; i < count; i++) {
        if (text_equal(loads[i]->id, id)) {
            return loads[i];
        }
    }
    return NULL;
}

static void describe_limits(batch_t *batch)
{
    const waiting_line_t *line = batch->engine->line;
    moment_t *moment = &batch->moment;
    moment->workspace_loads =
        shares_limited_loads(&line->shares, batch->arena, &moment->workspace_load_count);
    for (const lane_t *lane = LIST_FIRST(&line->lanes); lane; lane = LIST_NEXT(lane, link)) {
        if (lane_is_moving(lane) && lane->share->max_live_agents) {
            find_workspace(moment->workspace_loads, moment->workspace_load_count,
                           lane->share->workspace_id)
                ->spoken_for = true;
        }
    }
}

static void begin_moment(batch_t *batch)
{
    const engine_t *engine = batch->engine;
    moment_t *moment = &batch->moment;
    LauncherRecord *const *known = roster_launchers(engine->roster, &moment->launcher_count);
    LauncherRecord **launchers =
        ARENA_ARRAY(batch->arena, LauncherRecord *, moment->launcher_count);
    for (size_t i = 0; i < moment->launcher_count; i++) {
        /* Of its texts, only the id is used after the decisions, when the roster may have changed.
         */
        launchers[i] = proto_copy_shallow(batch->arena, known[i]);
        launchers[i]->id = arena_text(batch->arena, known[i]->id);
    }
    describe_limits(batch);
    moment->launchers = launchers;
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

static void count_in_workspace(batch_t *batch, const char *workspace_id, int32_t agents)
{
    const moment_t *moment = &batch->moment;
    WorkspaceLoad *load =
        find_workspace(moment->workspace_loads, moment->workspace_load_count, workspace_id);
    WorkspaceLoad *change =
        find_workspace(batch->workspace_changes, batch->workspace_change_count, workspace_id);
    if (!change) {
        change = PROTO_NEW(batch->arena, workspace_load);
        change->id = workspace_id;
        ARENA_PUSH(batch->arena, batch->workspace_changes, batch->workspace_change_count, change);
    }
    change->live_agents += agents;
    if (load) {
        load->live_agents += agents;
    }
}

static void count_executions(batch_t *batch, const TaskAggregate *task, int32_t sign)
{
    int32_t agents = sign * task_live_executions(task);
    if (!agents) {
        return;
    }
    count_in_workspace(batch, task->record->workspace_id, agents);
    for (size_t i = 0; i < batch->moment.launcher_count; i++) {
        LauncherRecord *launcher = batch->moment.launchers[i];
        if (launcher->epoch == task->record->launcher_epoch) {
            launcher->used_slots += agents;
            batch->slots_taken[i] += agents;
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

/* What a command shares with another that asks for the same thing, or NULL if only its id. */
static const char *external_key(batch_t *batch, const item_t *item)
{
    const Command *command = item->input.command;
    if (item->workspace_id) {
        return arena_printf(batch->arena, "%s%s", item->workspace_id,
                            command->create_task->external_id);
    }
    const char *key = command_request_key(batch->arena, command);
    return key == command->id ? NULL
                              : arena_printf(batch->arena, "%s%s", item->subject->task_id, key);
}

/* A repeat of a request in this same batch waits for the next, which will find the first stored. */
static bool must_wait(batch_t *batch, const item_t *item)
{
    if (!text_equal(item->letter->task_id, item->subject->task_id)) {
        return true; /* redirected to a task that this batch has not read */
    }
    if (!item->input.command || !batch->decided_requests) {
        return false;
    }
    const char *key = external_key(batch, item);
    return zhashx_lookup(batch->decided_requests, item->input.command->id) ||
           (key && zhashx_lookup(batch->decided_requests, key));
}

static void note_request(batch_t *batch, item_t *item)
{
    if (!batch->decided_requests) {
        batch->decided_requests = table_new();
    }
    zhashx_insert(batch->decided_requests, item->input.command->id, item);
    const char *key = item->outcome->n_events ? external_key(batch, item) : NULL;
    if (key) {
        zhashx_insert(batch->decided_requests, key, item);
    }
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
    if (item->outcome->acknowledgement) {
        subject->last_report = item;
    }
    if (item->input.command) {
        note_request(batch, item);
    }
}

/* `is_line_in_batch`: tasks of the batch itself are ahead in line, though the line lacks them. */
static void reserve_launchers(batch_t *batch, bool is_line_in_batch)
{
    moment_t *moment = &batch->moment;
    bool *spoken_for = ARENA_ARRAY(batch->arena, bool, moment->launcher_count);
    waiting_line_t *line = batch->engine->line;
    /* An agent that has ended in this batch makes room for its workspace's line. */
    shares_expect(&line->shares, batch->workspace_changes, batch->workspace_change_count);
    for (size_t i = 0; i < moment->launcher_count; i++) {
        spoken_for[i] = is_line_in_batch || waiting_line_next(line, moment->launchers[i]);
    }
    shares_expect_nothing(&line->shares);
    moment->launcher_spoken_for = spoken_for;
}

static void decide_items(batch_t *batch, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        item_t *item = batch->items[i];
        if (item->letter->redirected && !item->subject->current &&
            text_equal(item->letter->task_id, item->subject->task_id)) {
            /* The task that had the external id has gone since, so this creates its own. */
            letter_address(item->letter, item->input.command->id);
            item->letter->redirected = false;
        }
        if (!must_wait(batch, item)) {
            decide_item(batch, item);
        }
    }
}

static bool any_awaits_launcher(item_t *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const TaskAggregate *task = items[i]->subject->current;
        if (task && waiting_line_is_for(task->record)) {
            return true;
        }
    }
    return false;
}

/* If newcomers queued behind a line that the batch has just emptied, they would be the next batch's
 * line, and a steady flow would never find the free slots. */
void batch_decide(batch_t *batch)
{
    begin_moment(batch);
    size_t leading_count = batch_put_line_first(batch);
    if (leading_count) {
        reserve_launchers(batch, true);
        decide_items(batch, 0, leading_count);
    }
    reserve_launchers(batch, any_awaits_launcher(batch->items, leading_count));
    decide_items(batch, leading_count, batch->item_count);
}
