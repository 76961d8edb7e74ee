/* Finds, in committed rows, the work that a lost message or a dead replica left undone. */
#pragma once

#include "services/workflow-engine/engine.h"

typedef struct sweeper sweeper_t;

sweeper_t *sweeper_new(engine_t *engine);
void sweeper_destroy(sweeper_t **sweeper);
/* Sweeps as soon as it can, because something has probably become due. */
void sweeper_hurry(sweeper_t *sweeper);
