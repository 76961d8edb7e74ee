/* The operator's commands on launchers' keys and join tokens. Each is harmless twice, so one whose
 * outcome is unknown gets no reply, and the gateway sends it again. */
#pragma once

#include "services/workflow-engine/engine.h"

/* False if the command is none of these. */
bool key_commands_take(engine_t *engine, const char *peer, const Command *command);
