/* The statements of common/db/task_reader.c and store/task_finder.c. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/task_rows.h"
#include "services/workflow-engine/rules/catalog.h"
#include "tests/simulation/database/statements.h"

#include <string.h>

const TaskAggregate *parts_on_row(const TaskRecord *row)
{
    TaskAggregate *task = PROTO_NEW(simulation.arena, task_aggregate);
    if (row) {
        task->record = proto_copy_shallow(simulation.arena, row);
        task_row_unpack(simulation.arena, task);
    }
    return task;
}

rows_t parts_beside_rows(const transaction_t *transaction, rows_t parts)
{
    rows_t others = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const char *id = proto_text(parts.items[i], "id");
        TaskRecord key = {.id = proto_text(parts.items[i], "task_id")};
        const TaskAggregate *task = parts_on_row(visible_row(transaction, TABLE_TASKS, &key));
        bool on_row = (task->n_sessions && text_equal(task->sessions[0]->id, id)) ||
                      (task->n_prompts && text_equal(task->prompts[0]->id, id));
        if (!on_row) {
            ARENA_PUSH(simulation.arena, others.items, others.count, parts.items[i]);
        }
    }
    return others;
}

static bool id_is_lower(const void *left, const void *right)
{
    return strcmp(((const TaskRecord *)left)->id, ((const TaskRecord *)right)->id) < 0;
}

static void give_parts(db_query_t *query, size_t index, rows_t parts)
{
    for (size_t i = 0; i < parts.count; i++) {
        query_give(query, (result_t){.message = parts.items[i], .integers[0] = (int64_t)index + 1});
    }
}

/* Rows come in the order in which they were inserted. */
static progress_t select_parts(transaction_t *transaction, db_query_t *query, table_t table)
{
    for (size_t i = 0; i < query->parameters[0].count; i++) {
        rows_t parts = visible_rows(transaction, table, query->parameters[0].texts[i]);
        bool may_be_on_row = table == TABLE_SESSIONS || table == TABLE_PROMPTS;
        give_parts(query, i, may_be_on_row ? parts_beside_rows(transaction, parts) : parts);
    }
    return STATEMENT_DONE;
}

static progress_t select_tasks(transaction_t *transaction, db_query_t *query)
{
    select_parts(transaction, query, TABLE_TASKS);
    for (size_t i = 0; i < query->result_count; i++) {
        TaskRecord *task = proto_copy_shallow(query->arena, query->results[i].message);
        task->workflow_step_name =
            workflow_step(simulation.world->workflow, task->workflow_step_id)->name;
        query->results[i].message = task;
    }
    return STATEMENT_DONE;
}

static progress_t select_repositories(transaction_t *transaction, db_query_t *query)
{
    return select_parts(transaction, query, TABLE_REPOSITORIES);
}

static progress_t select_sessions(transaction_t *transaction, db_query_t *query)
{
    select_parts(transaction, query, TABLE_SESSIONS);
    for (size_t i = 0; i < query->result_count; i++) {
        query->results[i].message = session_pack(query->arena, query->results[i].message);
    }
    return STATEMENT_DONE;
}

static progress_t select_prompts(transaction_t *transaction, db_query_t *query)
{
    return select_parts(transaction, query, TABLE_PROMPTS);
}

static progress_t select_failures(transaction_t *transaction, db_query_t *query)
{
    return select_parts(transaction, query, TABLE_FAILURES);
}

static bool summary_is_current(const char *task_id)
{
    const TaskRecord *task = committed_row(TABLE_TASKS, task_id, "");
    const ErrorSummary *summary = committed_row(TABLE_SUMMARIES, task_id, "");
    return task && summary && summary->failure_count == task->failure_count;
}

static progress_t select_current_summaries(UNUSED transaction_t *transaction, db_query_t *query)
{
    for (size_t i = 0; i < query->parameters[0].count; i++) {
        const char *task_id = query->parameters[0].texts[i];
        if (summary_is_current(task_id)) {
            give_parts(query, i, committed_rows(TABLE_SUMMARIES, task_id));
        }
    }
    return STATEMENT_DONE;
}

static progress_t select_unprojected(UNUSED transaction_t *transaction, db_query_t *query)
{
    for (size_t i = 0; i < query->parameters[0].count; i++) {
        const char *task_id = query->parameters[0].texts[i];
        if (!summary_is_current(task_id)) {
            give_parts(query, i, committed_rows(TABLE_FAILURES, task_id));
        }
    }
    REACHED_IF(query->result_count, SUMMARY_BEHIND);
    return STATEMENT_DONE;
}

static progress_t find_by_external_id(transaction_t *transaction, db_query_t *query)
{
    rows_t tasks = visible_rows(transaction, TABLE_TASKS, NULL);
    for (size_t key = 0; key < query->parameters[0].count; key++) {
        for (size_t i = 0; i < tasks.count; i++) {
            const TaskRecord *task = tasks.items[i];
            if (text_equal(task->workspace_id, query->parameters[0].texts[key]) &&
                text_equal(task->external_id, query->parameters[1].texts[key])) {
                query_give(query,
                           (result_t){.integers[0] = (int64_t)key + 1, .texts[1] = task->id});
            }
        }
    }
    return STATEMENT_DONE;
}

static const Message *find_message(const transaction_t *transaction, const Event *event)
{
    rows_t entries = visible_rows(transaction, TABLE_TRANSCRIPT, event->task_id);
    for (size_t i = entries.count; i-- > 0;) {
        const Message *entry = entries.items[i];
        if (text_equal(entry->id, event->message_id) && !entry->continues) {
            return entry;
        }
    }
    return NULL;
}

static progress_t find_requests(transaction_t *transaction, db_query_t *query)
{
    for (size_t key = 0; key < query->parameters[0].count; key++) {
        rows_t events = visible_rows(transaction, TABLE_HISTORY, query->parameters[0].texts[key]);
        for (size_t i = 0; i < events.count; i++) {
            const Event *event = events.items[i];
            if (text_equal(event->request_key, query->parameters[1].texts[key])) {
                query_give(query, (result_t){.message = find_message(transaction, event),
                                             .integers[0] = (int64_t)key + 1});
            }
        }
    }
    return STATEMENT_DONE;
}

static progress_t find_receipts(transaction_t *transaction, db_query_t *query)
{
    for (size_t i = 0; i < query->parameters[0].count; i++) {
        const char *id = query->parameters[0].texts[i];
        const Receipt *receipt = visible_row(transaction, TABLE_RECEIPTS, &(Receipt){.id = id});
        if (receipt) {
            query_give(query, (result_t){.message = receipt, .texts[0] = id});
        }
    }
    return STATEMENT_DONE;
}

static progress_t lock_tasks(transaction_t *transaction, db_query_t *query)
{
    const parameter_t *ids = &query->parameters[0];
    rows_t tasks = rows_sorted(visible_rows(transaction, TABLE_TASKS, NULL), id_is_lower);
    for (size_t i = 0; i < tasks.count; i++) {
        const TaskRecord *task = tasks.items[i];
        if (text_in_list(task->id, ids->texts, ids->count) &&
            !row_lock(transaction, TABLE_TASKS, task)) {
            return STATEMENT_WAITS;
        }
    }
    return STATEMENT_DONE;
}

static const LauncherRecord *launcher_of(const transaction_t *transaction, const TaskRecord *task)
{
    return visible_row(transaction, TABLE_LAUNCHERS, &(LauncherRecord){.id = task->launcher_id});
}

/* The runs have too few tasks to reach any statement's LIMIT. */
static progress_t select_due(transaction_t *transaction, db_query_t *query)
{
    rows_t tasks = visible_rows(transaction, TABLE_TASKS, NULL);
    for (size_t i = 0; i < tasks.count; i++) {
        const TaskRecord *task = tasks.items[i];
        const LauncherRecord *launcher = launcher_of(transaction, task);
        bool orphaned = task->launcher_epoch && launcher->epoch != task->launcher_epoch;
        bool stranded = task->queued_at && task->admitted && !task->stranded_at &&
                        task->obstacle == TASK__WAITING_FOR__LAUNCHER_SLOT && launcher &&
                        !launcher->epoch;
        if (orphaned || stranded ||
            (task->wake_at && task->wake_at <= query->parameters[0].integer)) {
            query_give(query, (result_t){.texts[0] = task->id});
        }
    }
    return STATEMENT_DONE;
}

/* The housekeeper's walk. Archived tasks are kept for ever here. */
static progress_t select_expired(transaction_t *transaction, db_query_t *query)
{
    rows_t tasks = visible_rows(transaction, TABLE_TASKS, NULL);
    for (size_t i = 0; i < tasks.count; i++) {
        const TaskRecord *task = tasks.items[i];
        if (task->state == TASK__STATE__COMPLETED && !task->archived_at &&
            !task->checkouts_released && !text_empty(task->launcher_id) && !task->launcher_epoch &&
            task->updated_at <= query->parameters[1].integer) {
            query_give(query, (result_t){.texts[0] = task->id, .integers[1] = true});
        }
    }
    return STATEMENT_DONE;
}

const model_t READING_MODELS[] = {
    {"SELECT place, t.*", select_tasks},
    {"SELECT place, r.*", select_repositories},
    {"SELECT place, s.*", select_sessions},
    {"SELECT place, p.*", select_prompts},
    {"SELECT place, e.*", select_current_summaries},
    {"WHERE NOT EXISTS (SELECT FROM error_summaries e", select_unprojected},
    {"SELECT place, f.*", select_failures},
    {"AND external_id = k.text", find_by_external_id},
    {"AND request_key = k.text", find_requests},
    {"FROM tasks WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE", lock_tasks},
    {"WITH RECURSIVE in_use (epoch)", select_due},
    {"AND NOT checkouts_released", select_expired},
    {"SELECT id, refusal FROM receipts", find_receipts},
    {0},
};
