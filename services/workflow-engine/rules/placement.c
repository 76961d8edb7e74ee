#include "services/workflow-engine/rules/placement.h"

/* Each outweighs everything below it. */
#define SUITS_WORKFLOW (INT64_C(1) << 48)
#define HAS_A_REPOSITORY (INT64_C(1) << 32)

bool placement_is_paused(const Catalog *catalog, const AgentProfile *profile)
{
    for (size_t i = 0; i < catalog->n_controls; i++) {
        const Control *control = catalog->controls[i];
        if (control->action == CONTROL__ACTION__PAUSE &&
            text_equal(text_or(control->workspace_id, profile->workspace_id),
                       profile->workspace_id) &&
            text_equal(text_or(control->agent_profile_id, profile->id), profile->id)) {
            return true;
        }
    }
    return false;
}

bool placement_is_draining(const Catalog *catalog, const LauncherRecord *launcher)
{
    for (size_t i = 0; i < catalog->n_controls; i++) {
        if (text_equal(catalog->controls[i]->launcher_id, launcher->id)) {
            return true;
        }
    }
    return false;
}

static bool has_label(const LauncherRecord *launcher, const char *label)
{
    return launcher && text_in_list(label, launcher->labels, launcher->n_labels);
}

static size_t count_missing_labels(const LauncherRecord *launcher, const AgentProfile *profile)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->n_labels; i++) {
        count += !has_label(launcher, profile->labels[i]);
    }
    return count;
}

static bool is_candidate(const Catalog *catalog, const LauncherRecord *launcher,
                         const char *home_id)
{
    return launcher->epoch && (text_empty(home_id) ? !placement_is_draining(catalog, launcher)
                                                   : text_equal(home_id, launcher->id));
}

bool placement_suits(const Catalog *catalog, const LauncherRecord *launcher,
                     const AgentProfile *profile, const char *home_id)
{
    return is_candidate(catalog, launcher, home_id) && !count_missing_labels(launcher, profile);
}

/* The candidate that lacks the fewest labels, or NULL if there is none. */
static const LauncherRecord *nearest_launcher(const moment_t *moment, const AgentProfile *profile,
                                              const char *home_id)
{
    const LauncherRecord *nearest = NULL;
    for (size_t i = 0; i < moment->launcher_count; i++) {
        const LauncherRecord *launcher = moment->launchers[i];
        if (is_candidate(moment->catalog, launcher, home_id) &&
            (!nearest ||
             count_missing_labels(launcher, profile) < count_missing_labels(nearest, profile))) {
            nearest = launcher;
        }
    }
    return nearest;
}

/* NULL if the workspace has no limit. */
static const WorkspaceLoad *limited_load(const moment_t *moment, const AgentProfile *profile)
{
    for (size_t i = 0; i < moment->workspace_load_count; i++) {
        if (text_equal(moment->workspace_loads[i]->id, profile->workspace_id)) {
            return moment->workspace_loads[i];
        }
    }
    return NULL;
}

/* An agent's end adds one to both sides, so the answer does not flicker as agents come and go. */
static bool limit_is_tighter(const moment_t *moment, const WorkspaceLoad *load,
                             const AgentProfile *profile, const char *home_id)
{
    int64_t free_slots = 0;
    for (size_t i = 0; i < moment->launcher_count; i++) {
        const LauncherRecord *launcher = moment->launchers[i];
        if (launcher->slots > launcher->used_slots &&
            placement_suits(moment->catalog, launcher, profile, home_id)) {
            free_slots += launcher->slots - launcher->used_slots;
        }
    }
    return load->max_live_agents - load->live_agents <= free_slots;
}

Task__WaitingFor placement_obstacle(const moment_t *moment, const AgentProfile *profile,
                                    const char *home_id)
{
    if (placement_is_paused(moment->catalog, profile)) {
        return TASK__WAITING_FOR__PAUSED;
    }
    const LauncherRecord *nearest = nearest_launcher(moment, profile, home_id);
    if (!nearest && !text_empty(home_id)) {
        return TASK__WAITING_FOR__LAUNCHER_SLOT;
    }
    if (count_missing_labels(nearest, profile)) {
        return TASK__WAITING_FOR__LAUNCHER_LABELS;
    }
    const WorkspaceLoad *load = limited_load(moment, profile);
    return load && limit_is_tighter(moment, load, profile, home_id)
               ? TASK__WAITING_FOR__WORKSPACE_LIMIT
               : TASK__WAITING_FOR__LAUNCHER_SLOT;
}

const char **placement_missing_labels(arena_t *arena, const moment_t *moment,
                                      const AgentProfile *profile, const char *home_id,
                                      size_t *count)
{
    const LauncherRecord *nearest = nearest_launcher(moment, profile, home_id);
    const char **labels = NULL;
    *count = 0;
    for (size_t i = 0; i < profile->n_labels; i++) {
        if (!has_label(nearest, profile->labels[i])) {
            ARENA_PUSH(arena, labels, *count, profile->labels[i]);
        }
    }
    return labels;
}

bool placement_obstacle_passes(Task__WaitingFor obstacle)
{
    return obstacle == TASK__WAITING_FOR__LAUNCHER_SLOT ||
           obstacle == TASK__WAITING_FOR__WORKSPACE_LIMIT;
}

static bool can_run_choice(const decision_t *decision, const LauncherRecord *launcher,
                           const ProfileChoice *choice)
{
    const AgentProfile *profile =
        choice ? catalog_profile(decision->moment->catalog, decision->record->workspace_id,
                                 choice->agent_name)
               : NULL;
    return !profile || !count_missing_labels(launcher, profile);
}

/* The checkouts stay where they are made, so the agents of the other steps matter already. */
static bool suits_workflow(const decision_t *decision, const LauncherRecord *launcher)
{
    const Workflow *workflow = decision->workflow;
    bool suits = can_run_choice(decision, launcher, workflow->agent_profile);
    for (size_t i = 0; suits && i < workflow->n_steps; i++) {
        suits = can_run_choice(decision, launcher, workflow->steps[i]->agent_profile);
    }
    return suits;
}

static int64_t merit_of(const decision_t *decision, const LauncherRecord *launcher)
{
    int64_t merit = launcher->slots - launcher->used_slots;
    for (size_t i = 0; i < decision->task->n_repositories; i++) {
        if (text_in_list(decision->task->repositories[i]->repository_id, launcher->repository_ids,
                         launcher->n_repository_ids)) {
            merit += HAS_A_REPOSITORY;
        }
    }
    return merit + (suits_workflow(decision, launcher) ? SUITS_WORKFLOW : 0);
}

const LauncherRecord *placement_choose(const decision_t *decision, const AgentProfile *profile,
                                       int32_t just_taken)
{
    const moment_t *moment = decision->moment;
    bool is_next = decision->input->kind == INPUT_LAUNCHER_SLOT;
    const WorkspaceLoad *load = limited_load(moment, profile);
    if (load && (load->live_agents + just_taken >= load->max_live_agents ||
                 (load->spoken_for && !is_next))) {
        return NULL;
    }
    const LauncherRecord *best = NULL;
    int64_t best_merit = 0;
    for (size_t i = 0; i < moment->launcher_count; i++) {
        const LauncherRecord *launcher = moment->launchers[i];
        if (launcher->used_slots + just_taken >= launcher->slots ||
            (moment->launcher_spoken_for[i] && !is_next) ||
            !placement_suits(moment->catalog, launcher, profile, decision->record->launcher_id)) {
            continue;
        }
        int64_t merit = merit_of(decision, launcher);
        if (merit > best_merit) {
            best = launcher;
            best_merit = merit;
        }
    }
    return best;
}

void placement_note_wait(decision_t *decision, const AgentProfile *profile)
{
    const moment_t *moment = decision->moment;
    TaskRecord *record = decision->record;
    record->awaited_profile_id = profile ? profile->id : "";
    record->obstacle = profile ? placement_obstacle(moment, profile, record->launcher_id)
                               : TASK__WAITING_FOR__NOTHING;
    record->missing_labels = NULL;
    record->n_missing_labels = 0;
    if (profile && record->obstacle == TASK__WAITING_FOR__LAUNCHER_LABELS) {
        record->missing_labels = placement_missing_labels(
            decision->arena, moment, profile, record->launcher_id, &record->n_missing_labels);
    }
}
