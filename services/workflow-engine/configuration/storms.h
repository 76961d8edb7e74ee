/* Keeps a storm's workspace harmless. It can hold no profile but the storm agent's and no
 * repository but a synthetic one, so nothing in it can start another program or reach a remote or
 * GitHub, whoever sends the requests. */
#pragma once

#include "services/workflow-engine/configuration/kind.h"

bool storms_include(const edit_t *edit, const char *workspace_id);

/* Each accepts what may be in the object's workspace, be that a storm's or not. */
MUST_CHECK Problem *storms_check_workspace(const edit_t *edit, const Workspace *workspace,
                                           const Workspace *before);
MUST_CHECK Problem *storms_check_profile(const edit_t *edit, const AgentProfile *profile);
/* For a storm's workspace only. */
MUST_CHECK Problem *storms_check_repository(const edit_t *edit, const Repository *repository);
