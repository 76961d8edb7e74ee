/* Which conversation a step's prompts go to, and with what settings. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* The primary session, chosen now if this step has not chosen yet. If none can be, the task has a
 * failure that says why, and this gives NULL. */
SessionRecord *session_for_step(decision_t *decision);
/* What that would give, if it exists already. Changes nothing. */
SessionRecord *session_expected(const decision_t *decision);
/* On entering a step that would choose the primary session anyway, applies its settings now. */
void session_keep_if_chosen(decision_t *decision);
/* The session that a person asked for: that profile's (or the step's, for NULL), or a new one
 * beside the others. It becomes primary. NULL as above. */
SessionRecord *session_on_request(decision_t *decision, const AgentProfile *profile, bool fresh);

void session_leave_plan_mode(decision_t *decision, SessionRecord *session);
/* Its next prompt is a first one, to an agent that knows nothing of the task. */
void session_lose_conversation(SessionRecord *session);
