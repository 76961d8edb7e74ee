/* The part of a check that the engine answers itself: whether GitHub would serve the gate. */
#pragma once

#include "services/workflow-engine/engine.h"

/* False if the query is of another kind. */
bool github_probe_take_query(engine_t *engine, const char *peer, const Query *query);
