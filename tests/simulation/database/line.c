/* The statements of store/line_store.c, for the one workspace that a run has. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/workflow-engine/rules/catalog.h"
#include "tests/simulation/database/statements.h"

#include <string.h>

static const Workspace *the_workspace(void)
{
    return simulation.world->catalog->workspaces[0];
}

static const char *obstacle_of(const TaskRecord *task)
{
    return proto_enum_name(simulation.arena, &task__waiting_for__descriptor, (int)task->obstacle);
}

static int compare_lines(const TaskRecord *one, const TaskRecord *other)
{
    int order = strcmp(one->launcher_id, other->launcher_id);
    order = order ? order : strcmp(one->awaited_profile_id, other->awaited_profile_id);
    return order ? order : strcmp(obstacle_of(one), obstacle_of(other));
}

static bool stands_ahead(const void *left, const void *right)
{
    int order = compare_lines(left, right);
    return order ? order < 0 : queued_earlier(left, right);
}

static rows_t waiting_tasks(const transaction_t *transaction)
{
    rows_t all = visible_rows(transaction, TABLE_TASKS, NULL);
    rows_t waiting = {.items = all.items};
    for (size_t i = 0; i < all.count; i++) {
        const TaskRecord *task = all.items[i];
        if (task->queued_at && task->admitted) {
            waiting.items[waiting.count++] = task;
        }
    }
    return rows_sorted(waiting, stands_ahead);
}

/* Only the columns that the statements select. */
static const TaskRecord *place_in_line(const TaskRecord *task)
{
    TaskRecord *place = PROTO_NEW(simulation.arena, task_record);
    place->id = task->id;
    place->launcher_id = task->launcher_id;
    place->awaited_profile_id = task->awaited_profile_id;
    place->obstacle = task->obstacle;
    place->priority = task->priority;
    place->queued_at = task->queued_at;
    return place;
}

static progress_t select_heads(transaction_t *transaction, db_query_t *query)
{
    rows_t tasks = waiting_tasks(transaction);
    for (size_t i = 0; i < tasks.count; i++) {
        if (i == 0 || compare_lines(tasks.items[i - 1], tasks.items[i])) {
            query_give(query, (result_t){.message = place_in_line(tasks.items[i])});
        }
    }
    return STATEMENT_DONE;
}

static bool names_other_labels(const TaskRecord *task, const parameter_t *labels)
{
    bool differs = labels->count == 0 || labels->count != task->n_missing_labels;
    for (size_t i = 0; !differs && i < labels->count; i++) {
        differs = !text_equal(labels->texts[i], task->missing_labels[i]);
    }
    return differs;
}

static progress_t select_line(transaction_t *transaction, db_query_t *query)
{
    const parameter_t *parameters = query->parameters;
    rows_t tasks = waiting_tasks(transaction);
    for (size_t i = 0; i < tasks.count; i++) {
        const TaskRecord *task = tasks.items[i];
        if (text_equal(task->awaited_profile_id, parameters[0].text) &&
            text_equal(obstacle_of(task), parameters[1].text) &&
            text_equal(task->launcher_id, parameters[4].text) &&
            names_other_labels(task, &parameters[3])) {
            query_give(query, (result_t){.message = place_in_line(task), .texts[0] = task->id});
        }
    }
    return STATEMENT_DONE;
}

static progress_t select_deployment(UNUSED transaction_t *transaction, db_query_t *query)
{
    result_t result = {.integers[0] = simulation.world->catalog->deployment->catalog_revision};
    for (size_t i = 0; i < machine_count; i++) {
        result.integers[1] += machines[i].program == PROGRAM_ENGINE && machines[i].node->alive;
    }
    query_give(query, result);
    return STATEMENT_DONE;
}

static progress_t select_limited(transaction_t *transaction, db_query_t *query)
{
    if (the_workspace()->max_live_agents) {
        query_give_rows(query, visible_rows(transaction, TABLE_WORKSPACES, NULL));
    }
    return STATEMENT_DONE;
}

static progress_t lock_limited(transaction_t *transaction, db_query_t *query)
{
    rows_t rows = visible_rows(transaction, TABLE_WORKSPACES, NULL);
    bool locked = rows_lock(transaction, TABLE_WORKSPACES, rows);
    return locked ? select_limited(transaction, query) : STATEMENT_WAITS;
}

static progress_t add_agents(transaction_t *transaction, db_query_t *query)
{
    const WorkspaceLoad *change = query->rows.items[0];
    if (!row_lock(transaction, TABLE_WORKSPACES, change)) {
        return STATEMENT_WAITS;
    }
    WorkspaceLoad *load =
        proto_copy_shallow(simulation.arena, visible_row(transaction, TABLE_WORKSPACES, change));
    load->live_agents += change->live_agents;
    if (change->live_agents >= 0 && load->live_agents > the_workspace()->max_live_agents) {
        return STATEMENT_CONFLICT;
    }
    row_put(transaction, TABLE_WORKSPACES, load);
    return STATEMENT_DONE;
}

static progress_t select_idle(transaction_t *transaction, db_query_t *query)
{
    rows_t sessions = visible_rows(transaction, TABLE_SESSIONS, NULL);
    int64_t wanted = query->parameters[1].integer;
    /* Those that are on their way out count first. */
    for (int staying = 0; staying <= 1; staying++) {
        for (size_t i = 0; i < sessions.count && wanted > 0; i++) {
            const SessionRecord *session = sessions.items[i];
            const AgentProfile *profile = catalog_profile(
                simulation.world->catalog, the_workspace()->id, session->agent_profile_id);
            bool idle = session->phase == SESSION_RECORD__PHASE__IDLE;
            bool stays = idle && profile->idle_timeout_s > 0;
            if ((idle || session->phase == SESSION_RECORD__PHASE__STOPPING) && stays == staying) {
                wanted--;
                if (stays) {
                    query_give(query, (result_t){.texts[0] = session->task_id});
                }
            }
        }
    }
    return STATEMENT_DONE;
}

void database_recount_workspace(void)
{
    WorkspaceLoad *load = PROTO_NEW(simulation.arena, workspace_load);
    load->id = the_workspace()->id;
    rows_t sessions = committed_rows(TABLE_SESSIONS, NULL);
    for (size_t i = 0; i < sessions.count; i++) {
        const SessionRecord *session = sessions.items[i];
        load->live_agents += session->phase != SESSION_RECORD__PHASE__DORMANT;
    }
    transaction_t transaction = {0};
    if (row_lock(&transaction, TABLE_WORKSPACES, load)) {
        row_put(&transaction, TABLE_WORKSPACES, load);
    }
    transaction_commit(&transaction);
}

const model_t LINE_MODELS[] = {
    {"SELECT * FROM unbound UNION ALL SELECT * FROM bound", select_heads},
    {"AND awaited_profile_id = $1 AND obstacle = $2", select_line},
    {"SELECT catalog_revision, (SELECT count(*) FROM replicas", select_deployment},
    {"WHERE max_live_agents > 0 ORDER BY id FOR NO KEY UPDATE", lock_limited},
    {"WHERE max_live_agents > 0 ORDER BY id", select_limited},
    {"w.live_agents + r.live_agents <= w.max_live_agents", add_agents},
    {"AS stays", select_idle},
    {0},
};
