/* Changes to workflows. Each makes a draft of the whole workflow, completes it, and writes how it
 * differs from what is stored. */
#pragma once

#include "services/workflow-engine/configuration/kind.h"

/* Checks the draft, gives new steps their ids, and turns the names that steps use into ids. */
MUST_CHECK Problem *workflow_complete(edit_t *edit, Workflow *draft);
/* Whether the workspace can take so many more workflows. */
MUST_CHECK Problem *workflows_check_room(const edit_t *edit, const char *workspace_id,
                                         size_t added);

/* Writes the steps that differ, and what that does to their tasks. `before` is NULL for a new
 * workflow. The tasks of a step that is gone move to `refuge`. Without one, such a step must be
 * empty, and `hint` says what to do if it is not. */
void workflow_write_steps(edit_t *edit, const Workflow *before, const Workflow *after,
                          const Step *refuge, const char *hint);

MUST_CHECK Problem *steps_create(edit_t *edit, const StepRequest *request);
MUST_CHECK Problem *steps_update(edit_t *edit, const StepRequest *request);
MUST_CHECK Problem *steps_delete(edit_t *edit, const DeleteStepRequest *request);

MUST_CHECK Problem *workflows_import(edit_t *edit, const ImportWorkflowsRequest *request);
/* Writes the workflow that a new workspace starts with, under the id that it has as its default. */
void workflows_insert_default(edit_t *edit, const Workspace *workspace);

/* Workflows keep a profile by its name, so those of its workspace must follow a change of that. */
void workflows_rename_profile(edit_t *edit, const AgentProfile *profile, const char *new_name);
