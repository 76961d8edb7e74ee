/* What the log and the metrics say of a committed decision. */
#pragma once

#include "services/workflow-engine/rules/decide.h"

void narrate(arena_t *arena, const char *task_id, const input_t *input, const outcome_t *outcome);
