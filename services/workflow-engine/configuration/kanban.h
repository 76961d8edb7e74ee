/* The workflow that each new workspace starts with. */
#pragma once

#include "services/workflow-engine/configuration/kind.h"

/* Writes the workflow, under the id that the workspace has as its default. */
void kanban_insert(edit_t *edit, const Workspace *workspace);
