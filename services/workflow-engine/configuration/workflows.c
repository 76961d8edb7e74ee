#include "services/workflow-engine/configuration/workflows.h"

#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/validation.h"
#include "services/workflow-engine/rules/catalog.h"
#include "services/workflow-engine/rules/steps.h"

enum {
    MAX_WORKFLOWS_IN_WORKSPACE = 1000
};

/* A profile is kept by name, so that the workflow stays portable. An empty choice is none. */
static ProfileChoice *complete_profile(const edit_t *edit, const Workflow *workflow,
                                       const ProfileChoice *given)
{
    if (!given || profile_choice__get_packed_size(given) == 0) {
        return NULL;
    }
    ProfileChoice *choice = proto_copy_shallow(edit->arena, given);
    choice->agent_name = text_trim(edit->arena, choice->agent_name);
    const AgentProfile *profile =
        catalog_profile(edit->basis->catalog, workflow->workspace_id, choice->agent_name);
    choice->agent_name = profile ? profile->name : choice->agent_name;
    return choice;
}

static Step *complete_step(edit_t *edit, const Workflow *workflow, const Step *given)
{
    /* A copy, since parts of the draft are still the command's. */
    Step *step = proto_copy(edit->arena, given);
    step->id = text_empty(step->id) ? edit_new_id(edit) : step->id;
    step->workflow_id = workflow->id;
    step->name = text_trim(edit->arena, step->name);
    step->agent_profile = complete_profile(edit, workflow, step->agent_profile);
    if (step->session_target && session_target__get_packed_size(step->session_target) == 0) {
        step->session_target = NULL;
    }
    if (!step->profile_session_start_policy) {
        step->profile_session_start_policy = STEP__START_POLICY__REUSE;
    }
    if (!step->profile_session_end_policy) {
        step->profile_session_end_policy = STEP__END_POLICY__COMPLETE;
    }
    return step;
}

Problem *workflow_complete(edit_t *edit, Workflow *draft)
{
    draft->agent_profile = complete_profile(edit, draft, draft->agent_profile);
    Step **steps = ARENA_ARRAY(edit->arena, Step *, draft->n_steps);
    for (size_t i = 0; i < draft->n_steps; i++) {
        steps[i] = complete_step(edit, draft, draft->steps[i]);
    }
    draft->steps = steps;
    Problem *problem = workflow_validate(edit->arena, draft).problem;
    for (size_t i = 0; !problem && i < draft->n_steps; i++) {
        step_link_t *links = NULL;
        size_t count = step_links(edit->arena, steps[i], &links);
        for (size_t link = 0; link < count; link++) {
            *links[link].step_id = workflow_step(draft, *links[link].step_id)->id;
        }
    }
    return problem;
}

static void change_tasks(edit_t *edit, step_tasks_verb_t verb, const Step *step, const Step *target)
{
    step_tasks_change_t tasks = {.verb = verb, .step = step, .target = target};
    ARENA_PUSH(edit->arena, edit->change->task_changes, edit->change->task_change_count, tasks);
}

static void delete_step(edit_t *edit, const Step *step, const Step *refuge, const Workflow *after,
                        const char *hint)
{
    if (!refuge) {
        Problem *occupied = problem_new(edit->arena, 409, "step_occupied",
                                        "step \"%s\" of workflow \"%s\" still has tasks, on the "
                                        "board or archived",
                                        step->name, after->name);
        occupied->field = edit->command->request_case == COMMAND__REQUEST_DELETE_STEP
                              ? "move_to_step_id"
                              : "replace";
        edit_require_unused(edit, step, problem_with_hint(occupied, hint));
    }
    edit_write(edit, WRITE_DELETE, step);
    /* Even an empty step may hold deleted tasks, which need a step until their rows are gone. */
    change_tasks(edit, STEP_TASKS_MOVE, step, refuge ? refuge : after->steps[0]);
}

static void update_step(edit_t *edit, const Workflow *before, const Workflow *after,
                        const Step *step)
{
    const Step *earlier = workflow_step(before, step->id);
    if (!proto_equal(earlier, step)) {
        edit_write(edit, WRITE_UPDATE, step);
    }
    if (step->wip_limit && step->wip_limit != earlier->wip_limit) {
        change_tasks(edit, STEP_TASKS_COUNT, step, NULL);
    }
    if (step_feeds_another(before, earlier) != step_feeds_another(after, step) ||
        step->auto_archive_after_hours != earlier->auto_archive_after_hours) {
        change_tasks(edit, STEP_TASKS_WAKE, step, NULL);
    } else if (earlier->wip_limit && !step->wip_limit) {
        change_tasks(edit, STEP_TASKS_WAKE_QUEUED, step, NULL);
    }
}

void workflow_write_steps(edit_t *edit, const Workflow *before, const Workflow *after,
                          const Step *refuge, const char *hint)
{
    for (size_t i = 0; before && i < before->n_steps; i++) {
        if (!workflow_step(after, before->steps[i]->id)) {
            delete_step(edit, before->steps[i], refuge, after, hint);
        }
    }
    for (size_t i = 0; i < after->n_steps; i++) {
        if (before && workflow_step(before, after->steps[i]->id)) {
            update_step(edit, before, after, after->steps[i]);
        } else {
            edit_write(edit, WRITE_INSERT, after->steps[i]);
        }
    }
}

static bool rename_choice(ProfileChoice *choice, const char *old_name, const char *new_name)
{
    bool names_it = choice && text_equal(choice->agent_name, old_name);
    if (names_it) {
        choice->agent_name = new_name;
    }
    return names_it;
}

void workflows_rename_profile(edit_t *edit, const AgentProfile *profile, const char *new_name)
{
    const Catalog *catalog = edit->basis->catalog;
    for (size_t i = 0; i < catalog->n_workflows; i++) {
        if (!text_equal(catalog->workflows[i]->workspace_id, profile->workspace_id)) {
            continue;
        }
        Workflow *workflow = proto_copy(edit->arena, catalog->workflows[i]);
        if (rename_choice(workflow->agent_profile, profile->name, new_name)) {
            edit_write(edit, WRITE_UPDATE, workflow);
        }
        for (size_t j = 0; j < workflow->n_steps; j++) {
            if (rename_choice(workflow->steps[j]->agent_profile, profile->name, new_name)) {
                edit_write(edit, WRITE_UPDATE, workflow->steps[j]);
            }
        }
    }
}

Problem *workflows_check_room(const edit_t *edit, const char *workspace_id, size_t added)
{
    const Catalog *catalog = edit->basis->catalog;
    size_t count = added;
    for (size_t i = 0; i < catalog->n_workflows; i++) {
        count += text_equal(catalog->workflows[i]->workspace_id, workspace_id);
    }
    if (added && count > MAX_WORKFLOWS_IN_WORKSPACE) {
        return problem_new(edit->arena, 409, "too_many_workflows",
                           "a workspace can have at most %d workflows", MAX_WORKFLOWS_IN_WORKSPACE);
    }
    return NULL;
}

static object_list_t list(const change_basis_t *basis)
{
    return (object_list_t){(void *const *)basis->catalog->workflows, basis->catalog->n_workflows};
}

static Problem *take_steps(edit_t *edit, Workflow *workflow, const CreateWorkflowRequest *request)
{
    Problem *problem = workflow_check_step_count(edit->arena, request->n_steps);
    if (problem) {
        return problem;
    }
    bool positioned = false;
    for (size_t i = 0; i < request->n_steps; i++) {
        positioned = positioned || request->steps[i]->position;
    }
    workflow->steps = NULL;
    workflow->n_steps = 0;
    for (size_t i = 0; i < request->n_steps; i++) {
        Step *step = PROTO_NEW(edit->arena, step);
        edit_copy_fields(edit, step, request->steps[i], false);
        step->position = positioned ? step->position : (int32_t)i;
        PROTO_PUSH(edit->arena, workflow, steps, step);
        step_claim_start(workflow, step);
    }
    workflow_sort_steps(workflow);
    return workflows_check_room(edit, workflow->workspace_id, 1);
}

static Problem *complete(edit_t *edit, void *object, const void *before)
{
    Problem *problem = before ? NULL : take_steps(edit, object, edit->command->create_workflow);
    return problem ? problem : workflow_complete(edit, object);
}

static void after_insert(edit_t *edit, const void *object)
{
    workflow_write_steps(edit, NULL, object, NULL, NULL);
}

/* No other workflow takes a deleted default's place. */
static Problem *before_delete(edit_t *edit, const void *object)
{
    const Workflow *workflow = object;
    const Workspace *workspace =
        catalog_workspace(edit->basis->catalog, edit->command->actor, workflow->workspace_id);
    if (text_equal(workspace->default_workflow_id, workflow->id)) {
        Workspace *changed = proto_copy_shallow(edit->arena, workspace);
        changed->default_workflow_id = "";
        edit_write(edit, WRITE_UPDATE, changed);
    }
    return NULL;
}

const object_kind_t WORKFLOW_KIND = {
    .noun = "workflow",
    .type = &workflow__descriptor,
    .in_use_hint = "Delete its tasks first, the archived ones too.",
    .list = list,
    .complete = complete,
    .after_insert = after_insert,
    .before_delete = before_delete,
};
