/* An agent's requests for permission, which wait for a person. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* Takes the transcript entry of a new request, and marks it expired if nobody can answer it. */
void permission_open(decision_t *decision, SessionRecord *session, Message *entry);
Problem *permission_answer(decision_t *decision, const AnswerPermissionRequest *request);
/* The launcher has told the agent, or the agent no longer asks. */
void permission_settle(decision_t *decision, SessionRecord *session, const char *message_id);
void permissions_expire(decision_t *decision, SessionRecord *session);
