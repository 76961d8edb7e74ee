/* Serves the commands that only write down work for later: retrying an incident, and sending a
 * webhook's deliveries. Each is one transaction that is safe to repeat. They have a connection of
 * their own, so that listing a large incident's failures holds up no launch. */
#pragma once

#include "services/workflow-engine/engine.h"

typedef struct desk desk_t;

desk_t *desk_new(engine_t *engine);
void desk_destroy(desk_t **desk);

/* False if the command is not one of the desk's. */
bool desk_take_command(desk_t *desk, const char *peer, const Command *command);
/* False unless this answers a recovery that a retry sent. */
bool desk_take_reply(desk_t *desk, const char *peer, const Reply *reply);
