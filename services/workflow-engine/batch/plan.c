/* Gathering a batch's inputs, and reading what deciding them needs. */
#include "common/base/text.h"
#include "services/workflow-engine/batch/batch.h"
#include "services/workflow-engine/line/waiting_line.h"
#include "services/workflow-engine/roster.h"
#include "services/workflow-engine/rules/catalog.h"
#include "services/workflow-engine/store/catalog_store.h"
#include "services/workflow-engine/store/launcher_store.h"
#include "services/workflow-engine/store/line_store.h"
#include "services/workflow-engine/store/receipt_store.h"
#include "services/workflow-engine/store/step_store.h"

batch_t *batch_new(engine_t *engine, const Catalog *catalog, bool careful, bool guarded)
{
    arena_t *arena = arena_new();
    batch_t *batch = ARENA_NEW(arena, batch_t);
    batch->engine = engine;
    batch->arena = arena;
    batch->catalog = catalog;
    batch->careful = careful;
    batch->guarded = guarded;
    batch->subjects_by_id = table_new();
    return batch;
}

void batch_destroy(batch_t **batch)
{
    if (!*batch) {
        return;
    }
    for (size_t i = 0; i < (*batch)->item_count; i++) {
        letter_destroy(&(*batch)->items[i]->letter);
    }
    zhashx_destroy(&(*batch)->subjects_by_id);
    zhashx_destroy(&(*batch)->decided_requests);
    arena_t *arena = (*batch)->arena;
    arena_destroy(&arena);
    *batch = NULL;
}

/* Reading costs less than a conflict, so a copy that another engine may have outdated is not used.
 */
static TaskAggregate *trusted_copy(batch_t *batch, const item_t *item, const task_cache_t *cache)
{
    const letter_t *letter = item->letter;
    bool any_engine_may_act = letter->kind == INPUT_WAKE || letter->kind == INPUT_GIVE_WAY;
    if (batch->careful || letter->adopted ||
        (any_engine_may_act && batch->engine->engine_count > 1) ||
        (batch->guarded && letter->kind == INPUT_LAUNCHER_SLOT)) {
        return NULL;
    }
    TaskAggregate *copy = task_cache_get(cache, letter->task_id);
    bool started_elsewhere = copy && item->input.report && !copy->record->launcher_epoch;
    return started_elsewhere ? NULL : copy;
}

static subject_t *subject_for(batch_t *batch, const item_t *item, bool brand_new,
                              const task_cache_t *cache)
{
    const char *task_id = item->letter->task_id;
    subject_t *subject = zhashx_lookup(batch->subjects_by_id, task_id);
    if (subject) {
        return subject;
    }
    subject = ARENA_NEW(batch->arena, subject_t);
    subject->task_id = arena_text(batch->arena, task_id);
    if (!brand_new) {
        subject->current = trusted_copy(batch, item, cache);
        subject->stored = subject->current;
    }
    subject->must_read = !subject->stored && (batch->careful || !brand_new);
    zhashx_insert(batch->subjects_by_id, task_id, subject);
    ARENA_PUSH(batch->arena, batch->subjects, batch->subject_count, subject);
    return subject;
}

static void look_up(batch_t *batch, lookup_t *lookup, item_t *item, const char *id,
                    const char *text)
{
    size_t item_count = lookup->keys.count;
    ARENA_PUSH(batch->arena, lookup->items, item_count, item);
    key_list_add(&lookup->keys, batch->arena, id, text);
}

static bool has_limits(const Workflow *workflow)
{
    for (size_t i = 0; workflow && i < workflow->n_steps; i++) {
        if (workflow->steps[i]->wip_limit) {
            return true;
        }
    }
    return false;
}

static void note_workflow(batch_t *batch, const char *workspace_id, const char *reference)
{
    const Workflow *workflow = catalog_workflow(batch->catalog, workspace_id, reference);
    if (has_limits(workflow) &&
        !text_in_list(workflow->id, batch->limited_workflow_ids, batch->limited_workflow_count)) {
        ARENA_PUSH(batch->arena, batch->limited_workflow_ids, batch->limited_workflow_count,
                   workflow->id);
    }
}

static void plan_creation(batch_t *batch, item_t *item)
{
    const Command *command = item->input.command;
    const CreateTaskRequest *request = command->create_task;
    const Workspace *workspace =
        catalog_workspace(batch->catalog, command->actor, request->workspace_id);
    if (!workspace) {
        return;
    }
    note_workflow(batch, workspace->id,
                  text_or(request->workflow_id, workspace->default_workflow_id));
    if (!text_empty(request->external_id) && !item->letter->redirected) {
        item->workspace_id = workspace->id;
        look_up(batch, &batch->external_ids, item, workspace->id, request->external_id);
    }
}

void batch_add(batch_t *batch, letter_t *letter, const task_cache_t *cache)
{
    item_t *item = ARENA_NEW(batch->arena, item_t);
    input_t *input = &item->input;
    item->letter = letter;
    input->kind = letter->kind;
    input->step_id = letter->step_id;
    if (letter->kind == INPUT_COMMAND) {
        input->command = letter->message;
    } else if (letter->kind == INPUT_REPORT) {
        input->report = letter->message;
        input->reporter = letter->peer;
    } else if (letter->kind == INPUT_PULL_REQUESTS) {
        input->lookup = letter->message;
    }
    const Command *command = input->command;
    bool creates = command && command->request_case == COMMAND__REQUEST_CREATE_TASK;
    bool brand_new = creates && !command->repeated && !letter->redirected;
    item->subject = subject_for(batch, item, brand_new, cache);
    item->subject->frees_slot |= letter->frees_slot;
    if (letter->kind == INPUT_LAUNCHER_SLOT) {
        item->subject->left_line = true;
        batch->serves_line = true;
    }
    ARENA_PUSH(batch->arena, batch->items, batch->item_count, item);

    if (command && (batch->careful || command->repeated)) {
        ARENA_PUSH(batch->arena, batch->repeat_ids, batch->repeat_count, command->id);
    }
    if (creates) {
        plan_creation(batch, item);
    } else if (command) {
        /* A first sending skips this. If it is a repeat after all, its receipt objects. */
        const char *key = command_request_key(batch->arena, command);
        if (batch->careful || command->repeated || key != command->id) {
            look_up(batch, &batch->requests, item, letter->task_id, key);
        }
    }
    /* Output never moves a task, so it need not wait for its workflow's lock. */
    const TaskAggregate *cached = item->subject->stored;
    if (cached && !(input->report && input->report->kind_case == REPORT__KIND_OUTPUT)) {
        note_workflow(batch, cached->record->workspace_id, cached->record->workflow_id);
    }
}

static bool catalog_has_limits(const Catalog *catalog)
{
    for (size_t i = 0; i < catalog->n_workflows; i++) {
        if (has_limits(catalog->workflows[i])) {
            return true;
        }
    }
    return false;
}

static bool locks_first(const batch_t *batch)
{
    for (size_t i = 0; batch->guarded && i < batch->item_count; i++) {
        if (!batch->items[i]->input.report) {
            return true;
        }
    }
    return batch->careful;
}

static void add_locks(batch_t *batch, db_batch_t *statements)
{
    const char **ids = ARENA_ARRAY(batch->arena, const char *, batch->subject_count);
    for (size_t i = 0; i < batch->subject_count; i++) {
        ids[i] = batch->subjects[i]->task_id;
    }
    task_lock(statements, ids, batch->subject_count);
    batch->launchers = launcher_store_lock(statements);
    if (batch->engine->line->shares.limited_count) {
        batch->workspace_loads = line_store_lock_limited(statements);
    }
}

db_batch_t *batch_read(batch_t *batch)
{
    const char **ids = NULL;
    size_t count = 0;
    for (size_t i = 0; i < batch->subject_count; i++) {
        if (batch->subjects[i]->must_read) {
            ARENA_PUSH(batch->arena, ids, count, batch->subjects[i]->task_id);
        }
    }
    bool locks = locks_first(batch);
    if (!locks && !count && !batch->limited_workflow_count && !batch->external_ids.keys.count &&
        !batch->requests.keys.count && !batch->repeat_count) {
        return NULL;
    }
    /* Every engine takes locks in this order: the catalog, steps, tasks, launchers, workspaces. */
    db_batch_t *statements = db_batch_new();
    batch->in_transaction = true;
    db_add(statements, &DB_BEGIN);
    catalog_store_require(statements, batch->catalog->deployment->catalog_revision);
    if (batch->limited_workflow_count || (count && catalog_has_limits(batch->catalog))) {
        batch->step_loads = step_store_lock(statements, batch->limited_workflow_ids,
                                            batch->limited_workflow_count, ids, count);
    }
    if (locks) {
        add_locks(batch, statements);
    }
    /* Before the tasks, so that these show the effect of any receipt that is found. */
    batch->receipts = receipt_store_find(statements, batch->repeat_ids, batch->repeat_count);
    /* Without the lock a task can change between its statements, but then its commit fails. */
    batch->task_reader = task_reader_add(statements, ids, count, TASK_FAILURES_FROM_RECORDS);
    batch->external_ids.query = task_find_by_external_id(statements, &batch->external_ids.keys);
    batch->requests.query = task_find_requests(statements, &batch->requests.keys);
    return statements;
}

static item_t *item_of_row(const lookup_t *lookup, size_t row)
{
    return lookup->items[db_integer(lookup->query, row, 0) - 1];
}

static void take_receipts(batch_t *batch)
{
    for (size_t i = 0; i < batch->item_count; i++) {
        item_t *item = batch->items[i];
        const Command *command = item->input.command;
        const Receipt *receipt =
            command ? receipt_among(batch->receipts, batch->arena, command->id) : NULL;
        if (receipt) {
            item->has_receipt = true;
            item->input.applied_before = true;
            item->input.first_refusal = receipt->refusal;
        }
    }
}

void batch_take_readings(batch_t *batch)
{
    take_receipts(batch);
    TaskAggregate **tasks = task_reader_tasks(batch->task_reader, batch->arena);
    for (size_t i = 0; i < batch->subject_count; i++) {
        subject_t *subject = batch->subjects[i];
        if (subject->must_read) {
            subject->current = *tasks++;
            subject->stored = subject->current;
        }
    }
    for (size_t row = 0; row < db_row_count(batch->external_ids.query); row++) {
        letter_t *letter = item_of_row(&batch->external_ids, row)->letter;
        letter_address(letter, db_text(batch->external_ids.query, row, 1, batch->arena));
        letter->redirected = true;
    }
    for (size_t row = 0; row < db_row_count(batch->requests.query); row++) {
        input_t *input = &item_of_row(&batch->requests, row)->input;
        const Message *message =
            db_row(batch->requests.query, row, batch->arena, &message__descriptor);
        input->applied_before = true;
        input->first_message = text_empty(message->id) ? NULL : message;
    }
    batch->moment.step_loads = db_rows(batch->step_loads, batch->arena, &step_load__descriptor);
    batch->moment.step_load_count = db_row_count(batch->step_loads);
    if (batch->launchers) {
        roster_update(batch->engine->roster, batch->launchers);
    }
    shares_take_counts(&batch->engine->line->shares, batch->workspace_loads, true);
}
