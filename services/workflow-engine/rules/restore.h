/* After a restore, any prompt that the backup shows as pending may have been delivered since. */
#pragma once

#include "services/workflow-engine/rules/decision.h"

void restore_doubt_prompts(decision_t *decision);
