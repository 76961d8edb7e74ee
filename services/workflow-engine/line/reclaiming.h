/* Idle agents make room: on a full launcher for the tasks in line, and on a draining one always. */
#pragma once

#include "services/workflow-engine/engine.h"

/* Asks full launchers for the slots that the line could use. True if one that it could use is free
 * already. */
bool reclaim_for_line(const engine_t *engine);
void reclaim_draining(const engine_t *engine);
