/* Tells webhooks what a decision did: one delivery for each that wants the event. */
#pragma once

#include "common/api/webhook_protocol.h"
#include "services/workflow-engine/rules/decision.h"

/* What only some events have. Each may be NULL. */
typedef struct {
    const char *session_id;
    const Failure *failure;
    const char *message_id;
    const char *stop_reason;
} event_details_t;

void webhooks_tell(decision_t *decision, const char *event, event_details_t details);
