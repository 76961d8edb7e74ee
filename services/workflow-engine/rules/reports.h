/* What launchers report. Reports apply in order and once, and only to their own execution. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

void report_apply(decision_t *decision, const Report *report);
/* Acknowledges a report that changes nothing, so that the launcher stops repeating it. */
void report_dismiss(decision_t *decision, const Report *report);
