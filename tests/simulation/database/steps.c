/* The statements of store/step_store.c, for the one workflow that a run has. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/simulation/database/statements.h"

static const StepLoad *load_of(const transaction_t *transaction, const char *step_id)
{
    return visible_row(transaction, TABLE_STEPS, &(StepLoad){.id = step_id});
}

static bool names_workflow(const db_query_t *query)
{
    bool named = query->parameters[0].count > 0;
    for (size_t i = 0; i < query->parameters[1].count; i++) {
        named = named || committed_row(TABLE_TASKS, query->parameters[1].texts[i], "");
    }
    return named;
}

static bool is_in_line(const TaskRecord *task, const Step *step)
{
    return !task->admitted && !task->archived_at && text_equal(task->workflow_step_id, step->id);
}

static progress_t lock_steps(transaction_t *transaction, db_query_t *query)
{
    const Workflow *workflow = simulation.world->workflow;
    for (size_t i = 0; i < workflow->n_steps; i++) {
        const Step *step = workflow->steps[i];
        if (step->wip_limit && names_workflow(query) &&
            !row_lock(transaction, TABLE_STEPS, load_of(transaction, step->id))) {
            return STATEMENT_WAITS;
        }
    }
    return STATEMENT_DONE;
}

static progress_t select_loads(transaction_t *transaction, db_query_t *query)
{
    const Workflow *workflow = simulation.world->workflow;
    rows_t tasks = visible_rows(transaction, TABLE_TASKS, NULL);
    for (size_t i = 0; i < workflow->n_steps; i++) {
        const Step *step = workflow->steps[i];
        if (!step->wip_limit || !names_workflow(query)) {
            continue;
        }
        StepLoad *load = proto_copy_shallow(query->arena, load_of(transaction, step->id));
        for (size_t j = 0; j < tasks.count; j++) {
            load->has_queue = load->has_queue || is_in_line(tasks.items[j], step);
        }
        query_give(query, (result_t){.message = load});
    }
    return STATEMENT_DONE;
}

static progress_t admit(transaction_t *transaction, db_query_t *query)
{
    if (!rows_lock(transaction, TABLE_STEPS, query->rows)) {
        return STATEMENT_WAITS;
    }
    for (size_t i = 0; i < query->rows.count; i++) {
        const StepLoad *change = query->rows.items[i];
        StepLoad *load = proto_copy_shallow(simulation.arena, load_of(transaction, change->id));
        load->admitted_tasks += change->admitted_tasks;
        row_put(transaction, TABLE_STEPS, load);
    }
    return STATEMENT_DONE;
}

static void give_admissible(db_query_t *query, const Step *step, rows_t tasks, int32_t room)
{
    for (int pulls = 0; pulls <= 1; pulls++) {
        for (size_t i = 0; i < tasks.count && room > 0; i++) {
            const TaskRecord *task = tasks.items[i];
            bool feeds =
                task->pullable && text_equal(task->workflow_step_id, step->pull_from_step_id);
            if (pulls ? feeds : is_in_line(task, step)) {
                query_give(query, (result_t){.texts = {task->id, step->id}});
                room--;
            }
        }
    }
}

static progress_t select_admissible(transaction_t *transaction, db_query_t *query)
{
    const Workflow *workflow = simulation.world->workflow;
    const parameter_t *ids = &query->parameters[0];
    rows_t tasks = rows_sorted(visible_rows(transaction, TABLE_TASKS, NULL), queued_earlier);
    for (size_t i = 0; i < workflow->n_steps; i++) {
        const Step *step = workflow->steps[i];
        if (step->wip_limit && (!ids->count || text_in_list(step->id, ids->texts, ids->count))) {
            give_admissible(query, step, tasks,
                            step->wip_limit - load_of(transaction, step->id)->admitted_tasks);
        }
    }
    return STATEMENT_DONE;
}

const model_t STEP_MODELS[] = {
    {"ORDER BY s.id FOR NO KEY UPDATE", lock_steps},
    {"SELECT s.id, s.admitted_tasks,", select_loads},
    {"SET admitted_tasks = s.admitted_tasks + r.admitted_tasks", admit},
    {"SELECT next.id, s.id", select_admissible},
    {0},
};
