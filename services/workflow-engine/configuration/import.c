/* Workflows that come from a portable file. */
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/validation.h"
#include "common/workflow-file/workflow_file.h"
#include "services/workflow-engine/configuration/workflows.h"
#include "services/workflow-engine/rules/catalog.h"

#include <assert.h>
#include <string.h>

static const char KANBAN[] =
    "version: 2\n"
    "type: " WORKFLOW_FILE_TYPE "\n"
    "workflows:\n"
    "- name: Kanban\n"
    "  description: An agent works on a task, and a person reviews the result.\n"
    "  steps:\n"
    "  - {name: Backlog, position: 0, color: bg-neutral-400, allow_manual_move: true,\n"
    "     is_start_step: true,\n"
    "     events: {on_turn_start: [{type: move_to_next}],\n"
    "              on_turn_complete: [{type: move_to_step, config: {step_position: 2}}]}}\n"
    "  - {name: In Progress, position: 1, color: bg-blue-500, allow_manual_move: true,\n"
    "     events: {on_enter: [{type: auto_start_agent}],\n"
    "              on_turn_complete: [{type: move_to_next}]}}\n"
    "  - {name: Review, position: 2, color: bg-yellow-500, allow_manual_move: true,\n"
    "     events: {on_turn_start: [{type: move_to_previous}]}}\n"
    "  - {name: Done, position: 3, color: bg-green-500, allow_manual_move: true,\n"
    "     complete_task_on_enter: true}\n";

static Problem *insert(edit_t *edit, Workflow *workflow)
{
    workflow->created_at = edit->basis->now_us;
    Problem *problem = workflow_complete(edit, workflow);
    if (!problem) {
        edit_write(edit, WRITE_INSERT, workflow);
        workflow_write_steps(edit, NULL, workflow, NULL, NULL);
    }
    return problem;
}

void workflows_insert_default(edit_t *edit, const Workspace *workspace)
{
    WorkflowList *list = NULL;
    ProtobufCBinaryData file = {strlen(KANBAN), (uint8_t *)KANBAN};
    Problem *problem = workflow_file_read(edit->arena, file, &list);
    assert(!problem);
    list->workflows[0]->id = workspace->default_workflow_id;
    list->workflows[0]->workspace_id = workspace->id;
    problem = insert(edit, list->workflows[0]);
    assert(!problem);
}

/* Steps keep their ids, and so their tasks, if each name fits the other and no third. */
static Problem *replace(edit_t *edit, Workflow *workflow, const Workflow *before)
{
    workflow->id = before->id;
    workflow->created_at = before->created_at;
    for (size_t i = 0; i < workflow->n_steps; i++) {
        Step *step = workflow->steps[i];
        const Step *earlier = workflow_step(before, step->name);
        if (earlier && workflow_step(workflow, earlier->name) == step) {
            step->id = earlier->id;
        }
    }
    Problem *problem = workflow_complete(edit, workflow);
    if (!problem && !proto_equal(workflow, before)) {
        edit_write(edit, WRITE_UPDATE, workflow);
        workflow_write_steps(edit, before, workflow, NULL,
                             "The file has no step of that name. Rename the step first, or delete "
                             "it and say where its tasks go.");
    }
    return problem;
}

static void warn_of_missing_profile(const edit_t *edit, const Workflow *workflow, const Step *step,
                                    warnings_t *warnings)
{
    const ProfileChoice *choice = step ? step->agent_profile : workflow->agent_profile;
    if (!choice ||
        catalog_profile(edit->basis->catalog, workflow->workspace_id, choice->agent_name)) {
        return;
    }
    warnings_add(edit->arena, warnings,
                 "workflow \"%s\"%s: there is no agent profile \"%s\", so starting it will fail "
                 "until one is added",
                 workflow->name, step ? arena_printf(edit->arena, ", step \"%s\"", step->name) : "",
                 choice->agent_name);
}

static void warn(const edit_t *edit, const Workflow *workflow, warnings_t *warnings)
{
    workflow_warn(edit->arena, workflow, warnings);
    warn_of_missing_profile(edit, workflow, NULL, warnings);
    for (size_t i = 0; i < workflow->n_steps; i++) {
        warn_of_missing_profile(edit, workflow, workflow->steps[i], warnings);
    }
}

/* It comes from the command's, so that a repeat knows the workflows that it made itself. */
static const char *imported_id(const edit_t *edit, size_t index)
{
    return arena_printf(edit->arena, "%.*s%02zx", ID_TEXT_SIZE - 3, edit->command->id, index);
}

Problem *workflows_import(edit_t *edit, const ImportWorkflowsRequest *request)
{
    arena_t *arena = edit->arena;
    const char *workspace_id = NULL;
    WorkflowList *list = NULL;
    Problem *problem = edit_find_workspace(edit, request, &workspace_id);
    problem = problem ? problem : workflow_file_read(arena, request->file, &list);
    WorkflowImport *result = PROTO_NEW(arena, workflow_import);
    warnings_t warnings = {0};
    size_t added = 0;
    for (size_t i = 0; !problem && i < list->n_workflows; i++) {
        Workflow *workflow = list->workflows[i];
        workflow->id = imported_id(edit, i);
        workflow->workspace_id = workspace_id;
        const Workflow *before =
            catalog_workflow(edit->basis->catalog, workspace_id, workflow->name);
        if (!before || text_equal(before->id, workflow->id)) {
            problem = before ? NULL : insert(edit, workflow);
            added += !before;
            PROTO_PUSH(arena, result, created, workflow->name);
        } else if (request->replace) {
            problem = replace(edit, workflow, before);
            PROTO_PUSH(arena, result, replaced, workflow->name);
        } else {
            PROTO_PUSH(arena, result, skipped, workflow->name);
            continue;
        }
        warn(edit, workflow, &warnings);
    }
    result->warnings = warnings.texts;
    result->n_warnings = warnings.count;
    edit->change->result = &result->base;
    return problem ? problem : workflows_check_room(edit, workspace_id, added);
}
