/* The statements of the error-projector. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/simulation/database/statements.h"

#include <string.h>

static bool task_is_lower(const void *left, const void *right)
{
    return strcmp(((const Failure *)left)->task_id, ((const Failure *)right)->task_id) < 0;
}

static progress_t find_backlog(UNUSED transaction_t *transaction, db_query_t *query)
{
    query_give(query, (result_t){0});
    return STATEMENT_DONE;
}

static progress_t read_backlog(transaction_t *transaction, db_query_t *query)
{
    rows_t owed = rows_sorted(visible_rows(transaction, TABLE_BACKLOG, NULL), task_is_lower);
    ErrorSummary *summary = NULL;
    for (size_t i = 0; i < owed.count; i++) {
        const Failure *state = owed.items[i];
        if (!summary || !text_equal(summary->task_id, state->task_id)) {
            summary = PROTO_NEW(query->arena, error_summary);
            summary->task_id = state->task_id;
            query_give(query, (result_t){.message = summary});
        }
        summary->failure_count = state->seq;
    }
    return STATEMENT_DONE;
}

static progress_t read_states(transaction_t *transaction, db_query_t *query)
{
    for (size_t i = 0; i < query->parameters[0].count; i++) {
        const char *task_id = query->parameters[0].texts[i];
        query_give_rows(query, visible_rows(transaction, TABLE_FAILURES, task_id));
    }
    return STATEMENT_DONE;
}

static progress_t write_summaries(transaction_t *transaction, db_query_t *query)
{
    if (!rows_lock(transaction, TABLE_SUMMARIES, query->rows)) {
        return STATEMENT_WAITS;
    }
    for (size_t i = 0; i < query->rows.count; i++) {
        const ErrorSummary *summary = query->rows.items[i];
        const ErrorSummary *stored = visible_row(transaction, TABLE_SUMMARIES, summary);
        if (stored && stored->failure_count >= summary->failure_count) {
            REACHED(SUMMARY_RACED);
        } else if (committed_row(TABLE_TASKS, summary->task_id, "")) {
            row_put(transaction, TABLE_SUMMARIES, summary);
            ErrorsProjected *written = PROTO_NEW(query->arena, errors_projected);
            written->task_id = summary->task_id;
            query_give(query, (result_t){.message = written});
        }
    }
    return STATEMENT_DONE;
}

static progress_t clear_backlog(transaction_t *transaction, db_query_t *query)
{
    for (size_t i = 0; i < query->rows.count; i++) {
        const ErrorSummary *summary = query->rows.items[i];
        rows_t owed = visible_rows(transaction, TABLE_BACKLOG, summary->task_id);
        for (size_t j = 0; j < owed.count; j++) {
            const Failure *state = owed.items[j];
            if (state->seq > summary->failure_count) {
                continue;
            }
            if (!row_lock(transaction, TABLE_BACKLOG, state)) {
                return STATEMENT_WAITS;
            }
            row_delete(transaction, TABLE_BACKLOG, state);
        }
    }
    return STATEMENT_DONE;
}

const model_t PROJECTION_MODELS[] = {
    {"to_regclass('projection_backlog')", find_backlog},
    {"max(seq) AS failure_count FROM projection_backlog", read_backlog},
    {"SELECT * FROM failure_states WHERE task_id = ANY", read_states},
    {"WHERE summary.failure_count < excluded.failure_count", write_summaries},
    {"AND backlog.seq <= r.failure_count", clear_backlog},
    {0},
};
