/* Pauses, drains and limits. They belong to the catalog, so no task batch commits under an older
 * set of them, and each leaves a row in the record. */
#pragma once

#include "services/workflow-engine/configuration/kind.h"

/* `action` is a pause or a resume. */
Problem *controls_pause(edit_t *edit, Control__Action action, const PauseRequest *request);
/* `action` is a drain or an undrain. */
Problem *controls_drain(edit_t *edit, Control__Action action, const DrainRequest *request);
Problem *controls_limit(edit_t *edit, const LimitRequest *request);

MUST_CHECK Problem *controls_check_limit(const edit_t *edit, int32_t max_live_agents);
/* Records the limit that the workspace has just been given. */
void controls_record_limit(edit_t *edit, const Workspace *workspace);
/* Ends the controls on a workspace or profile that is being deleted. */
void controls_forget(edit_t *edit, const char *object_id);
