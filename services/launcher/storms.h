/* A launcher's part in a storm: it finds the storm agent, and serves the journal that those agents
 * write. */
#pragma once

#include "services/launcher/host.h"

/* Tells the storm agent where its journal is, and returns the path of its program. */
const char *storms_equip_agent(const host_t *host, const AgentProfile *profile, arena_t *arena,
                               environment_t *environment);
/* False if the query is of another kind. */
bool storms_answer(const host_t *host, const char *engine, const Query *query);
