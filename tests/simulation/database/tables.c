#include "tests/simulation/database/tables.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/simulation/checker/checker.h"
#include "tests/simulation/platform/network.h"

#include <assert.h>

typedef struct {
    row_t **rows;
    size_t count;
    rows_t selection; /* with room for every row */
} contents_t;

#define AT(Type, field) offsetof(Type, field)

/* Where each table's rows have the parts of their key; 0 for a part that they lack. */
static const struct {
    const ProtobufCMessageDescriptor *type;
    size_t task_id;
    size_t id;
    size_t seq;
} KEYS[] = {
    [TABLE_STEPS] = {&step_load__descriptor, 0, AT(StepLoad, id), 0},
    [TABLE_WORKSPACES] = {&workspace_load__descriptor, 0, AT(WorkspaceLoad, id), 0},
    [TABLE_LAUNCHERS] = {&launcher_record__descriptor, 0, AT(LauncherRecord, id), 0},
    [TABLE_RECEIPTS] = {&receipt__descriptor, 0, AT(Receipt, id), 0},
    [TABLE_TASKS] = {&task_record__descriptor, AT(TaskRecord, id), 0, 0},
    [TABLE_REPOSITORIES] = {&task_repository__descriptor, AT(TaskRepository, task_id),
                            AT(TaskRepository, id), 0},
    [TABLE_SESSIONS] = {&session_record__descriptor, AT(SessionRecord, task_id),
                        AT(SessionRecord, id), 0},
    [TABLE_PROMPTS] = {&prompt__descriptor, AT(Prompt, task_id), AT(Prompt, id), 0},
    [TABLE_TRANSCRIPT] = {&message__descriptor, AT(Message, task_id), 0, AT(Message, seq)},
    [TABLE_HISTORY] = {&event__descriptor, AT(Event, task_id), 0, AT(Event, seq)},
    [TABLE_FAILURES] = {&failure__descriptor, AT(Failure, task_id), 0, AT(Failure, seq)},
    [TABLE_BACKLOG] = {&failure__descriptor, AT(Failure, task_id), 0, AT(Failure, seq)},
    [TABLE_SUMMARIES] = {&error_summary__descriptor, AT(ErrorSummary, task_id), 0, 0},
};

static contents_t tables[TABLE_COUNT];

table_t table_of(const ProtobufCMessageDescriptor *type)
{
    table_t table = 0;
    while (KEYS[table].type != type) {
        table++;
        assert(table < TABLE_COUNT);
    }
    return table;
}

static const char *text_at(const void *row, size_t offset)
{
    return offset ? *(const char *const *)((const char *)row + offset) : "";
}

static row_t keys_of(table_t table, const void *row)
{
    row_t keys = {.table = table, .task = hash_text(1, text_at(row, KEYS[table].task_id))};
    keys.key = hash_text(keys.task, text_at(row, KEYS[table].id));
    if (KEYS[table].seq) {
        keys.key += *(const uint64_t *)((const char *)row + KEYS[table].seq);
    }
    const TaskRecord *task = row;
    const Event *event = row;
    if (table == TABLE_TASKS && !text_empty(task->external_id)) {
        keys.unique = hash_text(hash_text(1, task->workspace_id), task->external_id);
    } else if (table == TABLE_HISTORY && !text_empty(event->request_key)) {
        keys.unique = hash_text(keys.task, event->request_key);
    }
    return keys;
}

static row_t *find(table_t table, uint64_t key)
{
    for (size_t i = 0; i < tables[table].count; i++) {
        if (tables[table].rows[i]->key == key) {
            return tables[table].rows[i];
        }
    }
    return NULL;
}

static const void *version_for(const transaction_t *transaction, const row_t *row)
{
    if (!row) {
        return NULL;
    }
    return transaction && row->holder == transaction ? row->pending : row->committed;
}

rows_t visible_rows(const transaction_t *transaction, table_t table, const char *task_id)
{
    uint64_t task = task_id ? hash_text(1, task_id) : 0;
    rows_t selected = {.items = tables[table].selection.items};
    for (size_t i = 0; i < tables[table].count; i++) {
        const row_t *row = tables[table].rows[i];
        if ((!task_id || row->task == task) && version_for(transaction, row)) {
            selected.items[selected.count++] = version_for(transaction, row);
        }
    }
    return selected;
}

const void *visible_row(const transaction_t *transaction, table_t table, const void *like)
{
    return version_for(transaction, find(table, keys_of(table, like).key));
}

rows_t committed_rows(table_t table, const char *task_id)
{
    return visible_rows(NULL, table, task_id);
}

const void *committed_row(table_t table, const char *task_id, const char *id)
{
    return version_for(NULL, find(table, hash_text(hash_text(1, task_id), id)));
}

static bool is_free_for(transaction_t *transaction, const row_t *row)
{
    transaction->waits_for = row->holder == transaction ? NULL : row->holder;
    return !transaction->waits_for;
}

bool row_lock(transaction_t *transaction, table_t table, const void *like)
{
    row_t keys = keys_of(table, like);
    row_t *row = find(table, keys.key);
    if (!row) {
        contents_t *contents = &tables[table];
        row = arena_copy(simulation.arena, &keys, sizeof keys);
        ARENA_PUSH(simulation.arena, contents->rows, contents->count, row);
        ARENA_PUSH(simulation.arena, contents->selection.items, contents->selection.count, NULL);
    }
    if (!row->holder) {
        row->holder = transaction;
        row->pending = row->committed;
        ARENA_PUSH(simulation.arena, transaction->held, transaction->held_count, row);
    }
    return is_free_for(transaction, row);
}

bool rows_lock(transaction_t *transaction, table_t table, rows_t rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        if (!row_lock(transaction, table, rows.items[i])) {
            return false;
        }
    }
    return true;
}

static row_t *held_row(const transaction_t *transaction, table_t table, const void *like)
{
    row_t *row = find(table, keys_of(table, like).key);
    assert(row && row->holder == transaction);
    return row;
}

void row_put(transaction_t *transaction, table_t table, const void *row)
{
    row_t *held = held_row(transaction, table, row);
    held->pending = row;
    held->unique = keys_of(table, row).unique;
}

void row_delete(transaction_t *transaction, table_t table, const void *like)
{
    held_row(transaction, table, like)->pending = NULL;
}

bool rows_delete(transaction_t *transaction, table_t table, rows_t rows)
{
    bool locked = rows_lock(transaction, table, rows);
    for (size_t i = 0; locked && i < rows.count; i++) {
        row_delete(transaction, table, rows.items[i]);
    }
    return locked;
}

static progress_t check_unique(transaction_t *transaction, table_t table, const void *inserted)
{
    uint64_t unique = keys_of(table, inserted).unique;
    for (size_t i = 0; unique && i < tables[table].count; i++) {
        const row_t *row = tables[table].rows[i];
        if (row->unique == unique && version_for(transaction, row)) {
            return STATEMENT_CONFLICT;
        }
        if (row->unique == unique && row->pending && !is_free_for(transaction, row)) {
            return STATEMENT_WAITS;
        }
    }
    return visible_row(transaction, table, inserted) ? STATEMENT_CONFLICT : STATEMENT_DONE;
}

progress_t rows_insert(transaction_t *transaction, table_t table, rows_t rows)
{
    if (!rows_lock(transaction, table, rows)) {
        return STATEMENT_WAITS;
    }
    for (size_t i = 0; i < rows.count; i++) {
        progress_t progress = check_unique(transaction, table, rows.items[i]);
        if (progress != STATEMENT_DONE) {
            REACHED_IF(progress == STATEMENT_CONFLICT, KEY_CONFLICT);
            while (i-- > 0) {
                row_delete(transaction, table, rows.items[i]);
            }
            return progress;
        }
        row_put(transaction, table, rows.items[i]);
    }
    return STATEMENT_DONE;
}

bool transaction_has_written(const transaction_t *transaction)
{
    for (size_t i = 0; i < transaction->held_count; i++) {
        if (transaction->held[i]->pending != transaction->held[i]->committed) {
            return true;
        }
    }
    return false;
}

void transaction_roll_back(transaction_t *transaction)
{
    for (size_t i = 0; i < transaction->held_count; i++) {
        transaction->held[i]->holder = NULL;
        transaction->held[i]->pending = NULL;
    }
    *transaction = (transaction_t){0};
}

void transaction_commit(transaction_t *transaction)
{
    bool wrote = transaction_has_written(transaction);
    /* The checker sees each change with the whole transaction in place. */
    for (size_t i = 0; i < transaction->held_count; i++) {
        row_t *row = transaction->held[i];
        const void *before = row->committed;
        row->committed = row->pending;
        row->pending = before;
    }
    for (size_t i = 0; i < transaction->held_count; i++) {
        const row_t *row = transaction->held[i];
        if (row->committed && row->committed != row->pending) {
            trace_message(KEYS[row->table].type->short_name, row->committed);
            checker_see_row(row->table, row->pending, row->committed);
        } else if (!row->committed && row->pending && row->table == TABLE_TASKS) {
            checker_see_purge(row->pending);
        }
    }
    transaction_roll_back(transaction);
    if (wrote) {
        checker_see_commit();
    }
}

void tables_open(void)
{
    for (table_t table = 0; table < TABLE_COUNT; table++) {
        tables[table] = (contents_t){0};
    }
    const Workflow *workflow = simulation.world->workflow;
    transaction_t transaction = {0};
    for (size_t i = 0; i < workflow->n_steps; i++) {
        StepLoad *load = PROTO_NEW(simulation.arena, step_load);
        load->id = workflow->steps[i]->id;
        rows_insert(&transaction, TABLE_STEPS, (rows_t){(const void *[]){load}, 1});
    }
    transaction_commit(&transaction);
}
