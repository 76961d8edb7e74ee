/* No launch passes a pause, a drain, a missing label or a limit; and nothing else holds one up. */
#include "common/base/text.h"
#include "tests/simulation/checker/checker.h"

static bool is_paused(const char *profile_id)
{
    const Catalog *catalog = simulation.world->catalog;
    bool paused = false;
    for (size_t i = 0; i < catalog->n_controls; i++) {
        const Control *control = catalog->controls[i];
        bool applies = text_empty(control->agent_profile_id) ||
                       text_equal(control->agent_profile_id, profile_id);
        paused = paused || (control->action == CONTROL__ACTION__PAUSE && applies);
    }
    return paused;
}

static bool can_run(const machine_t *machine, const char *profile_id)
{
    const Catalog *catalog = simulation.world->catalog;
    for (size_t i = 0; i < catalog->n_agent_profiles; i++) {
        if (text_equal(catalog->agent_profiles[i]->id, profile_id)) {
            return machine->has_label || catalog->agent_profiles[i]->n_labels == 0;
        }
    }
    return false;
}

static int32_t count_live_executions(void)
{
    rows_t sessions = committed_rows(TABLE_SESSIONS, NULL);
    int32_t count = 0;
    for (size_t i = 0; i < sessions.count; i++) {
        count +=
            ((const SessionRecord *)sessions.items[i])->phase != SESSION_RECORD__PHASE__DORMANT;
    }
    return count;
}

void checker_see_placement(const TaskRecord *before, const TaskRecord *task)
{
    const Catalog *catalog = simulation.world->catalog;
    bool arrives = !before || !text_equal(before->launcher_id, task->launcher_id);
    for (size_t i = 0; arrives && i < catalog->n_controls; i++) {
        expect(catalog->controls[i]->action != CONTROL__ACTION__DRAIN ||
                   !text_equal(catalog->controls[i]->launcher_id, task->launcher_id),
               "task %s was placed on a draining launcher", task->id);
    }
}

void checker_see_launch(const SessionRecord *before, const SessionRecord *session)
{
    bool starts = session->execution_number > (before ? before->execution_number : 0);
    bool offers = session->phase == SESSION_RECORD__PHASE__OFFERED && before &&
                  before->phase != session->phase;
    expect(!(starts || offers) || !is_paused(session->agent_profile_id),
           "session %s was launched during a pause", session->id);
    if (!starts) {
        return;
    }
    int32_t limit = simulation.world->catalog->workspaces[0]->max_live_agents;
    expect(!limit || count_live_executions() <= limit, "the workspace is over its limit");
    const TaskRecord *task = committed_row(TABLE_TASKS, session->task_id, "");
    for (size_t i = 0; i < machine_count; i++) {
        expect(!text_equal(machines[i].launcher_id, task->launcher_id) ||
                   can_run(&machines[i], session->agent_profile_id),
               "session %s started on a launcher without its label", session->id);
    }
}

void checker_see_workspace(void)
{
    const Workspace *workspace = simulation.world->catalog->workspaces[0];
    const WorkspaceLoad *load = committed_row(TABLE_WORKSPACES, "", workspace->id);
    expect(!workspace->max_live_agents || load->live_agents == count_live_executions(),
           "the workspace has miscounted its agents");
}

bool checker_is_rightly_held(const TaskRecord *task)
{
    if (task->waiting_for == TASK__WAITING_FOR__PAUSED) {
        return is_paused(task->awaited_profile_id);
    }
    bool lacks_label = task->waiting_for == TASK__WAITING_FOR__LAUNCHER_LABELS;
    for (size_t i = 0; i < machine_count; i++) {
        const machine_t *machine = &machines[i];
        bool eligible =
            machine->program == PROGRAM_LAUNCHER && !machine->gone &&
            (text_empty(task->launcher_id) || text_equal(task->launcher_id, machine->launcher_id));
        lacks_label = lacks_label && !(eligible && can_run(machine, task->awaited_profile_id));
    }
    return lacks_label;
}
