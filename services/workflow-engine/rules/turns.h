/* A turn: one prompt, from its grant to the agent's last word. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

#define STOP_REASON_COMPLETED "end_turn"
#define STOP_REASON_CANCELLED "cancelled"
#define STOP_REASON_INTERRUPTED "interrupted"

/* The agent is ready. Grants the next prompt, or stops an agent that no longer has one. */
void turn_grant(decision_t *decision, SessionRecord *session, const Report__Ready *ready);
/* The agent has answered the prompt with an event: it is delivered. */
void turn_begin(decision_t *decision, SessionRecord *session);
/* A line that a person typed into the agent's terminal is a prompt that needs no grant. */
void turn_take_typed_line(decision_t *decision, SessionRecord *session, const char *author);
/* False if there was nothing to cancel. */
bool turn_cancel(decision_t *decision, SessionRecord *session);
/* The turn is over, with no consequence for the workflow. */
void turn_close(decision_t *decision, SessionRecord *session, const char *stop_reason);
/* The turn is over, and the workflow reacts if it completed. */
void turn_finish(decision_t *decision, SessionRecord *session, const char *stop_reason);
