/* Traffic that decides nothing, passed between gateways and launchers without a commit. */
#pragma once

#include "services/workflow-engine/engine.h"

/* Sends the query with its `asker` sealed, so that only this launcher can answer it. The engine
 * keeps nothing, and the answer may come back through another. False if the launcher is absent. */
bool relay_send_query(engine_t *engine, const char *launcher_id, const Query *query);

/* These pass on what an envelope has of answers and agents' requests; and of the responses. */
void relay_from_launcher(engine_t *engine, const char *launcher_id, const Envelope *envelope);
void relay_from_gateway(engine_t *engine, const Envelope *envelope);
