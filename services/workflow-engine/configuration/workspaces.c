#include "common/base/problem.h"
#include "common/base/text.h"
#include "services/workflow-engine/configuration/controls.h"
#include "services/workflow-engine/configuration/storms.h"
#include "services/workflow-engine/configuration/workflows.h"
#include "services/workflow-engine/rules/catalog.h"

static object_list_t list(const change_basis_t *basis)
{
    return (object_list_t){(void *const *)basis->catalog->workspaces, basis->catalog->n_workspaces};
}

static Problem *refuse_for_default(const edit_t *edit, const char *field, const char *verb)
{
    Problem *problem = problem_new(edit->arena, 409, "default_workspace",
                                   "cannot %s workspace \"" DEFAULT_WORKSPACE_NAME "\"", verb);
    problem->field = field;
    return problem_with_hint(problem, "Requests that name no workspace go to it.");
}

/* Turns names into ids. An empty reference leaves the workspace without that default. */
static Problem *resolve_defaults(const edit_t *edit, Workspace *workspace)
{
    const Catalog *catalog = edit->basis->catalog;
    const char *reference = workspace->default_workflow_id;
    if (!text_empty(reference)) {
        const Workflow *workflow = catalog_workflow(catalog, workspace->id, reference);
        if (!workflow) {
            return problem_not_found(edit->arena, "default_workflow_id", "workflow", reference);
        }
        workspace->default_workflow_id = workflow->id;
    }
    reference = workspace->default_agent_profile_id;
    if (!text_empty(reference)) {
        const AgentProfile *profile = catalog_profile(catalog, workspace->id, reference);
        if (!profile) {
            return problem_not_found(edit->arena, "default_agent_profile_id", "agent profile",
                                     reference);
        }
        workspace->default_agent_profile_id = profile->id;
    }
    return NULL;
}

static Problem *complete(edit_t *edit, void *object, const void *before)
{
    Workspace *workspace = object;
    const Workspace *earlier = before;
    if (earlier && text_equal(earlier->name, DEFAULT_WORKSPACE_NAME) &&
        !text_equal(workspace->name, earlier->name)) {
        return refuse_for_default(edit, "name", "rename");
    }
    Problem *problem = storms_check_workspace(edit, workspace, earlier);
    problem = problem ? problem : resolve_defaults(edit, workspace);
    if (!earlier) {
        workspace->default_workflow_id = edit_new_id(edit);
    }
    return problem ? problem : controls_check_limit(edit, workspace->max_live_agents);
}

static void after_insert(edit_t *edit, const void *object)
{
    workflows_insert_default(edit, object);
    controls_record_limit(edit, object);
}

static void after_update(edit_t *edit, const void *object, UNUSED const void *before)
{
    controls_record_limit(edit, object);
}

static Problem *before_delete(edit_t *edit, const void *object)
{
    const Workspace *workspace = object;
    if (text_equal(workspace->name, DEFAULT_WORKSPACE_NAME)) {
        return refuse_for_default(edit, "id", "delete");
    }
    return NULL;
}

const object_kind_t WORKSPACE_KIND = {
    .noun = "workspace",
    .type = &workspace__descriptor,
    .in_use_hint = "Delete its tasks first, the archived ones too.",
    .list = list,
    .complete = complete,
    .after_insert = after_insert,
    .after_update = after_update,
    .before_delete = before_delete,
};
