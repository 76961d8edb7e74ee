/* The text that an agent gets for a prompt. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

typedef struct {
    const char *text; /* NULL if it would be too large; blank if there is nothing to say */
    bool has_description;
    bool has_handoff;
} composition_t;

/* `session` is NULL for one that is yet to be made. Changes nothing. */
composition_t prompt_compose(const decision_t *decision, const SessionRecord *session,
                             const Prompt *prompt);
