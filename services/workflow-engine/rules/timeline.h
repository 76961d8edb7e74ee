/* When each session's launch passed each mark. These times explain; no rule depends on them.
 *
 * A launch is one prompt's way from being due to the end of its turn. The latest is kept on its
 * session's row, which each step writes anyway. Only one that is replaced gets a row of its own. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

/* Call it last. `before` is NULL for a new task. */
void timeline_mark(decision_t *decision, const TaskAggregate *before);
/* The session's launcher has its checkouts ready. */
void timeline_mark_prepared(const decision_t *decision, SessionRecord *session);
