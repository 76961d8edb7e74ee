/* Recognises the known agents, and gives them what they need. */
#pragma once

#include "common/agents/known_agents.h"
#include "proto/domain.pb-c.h"
#include "services/launcher/environment.h"

/* Both give NULL for any other agent. */
const known_agent_t *known_agent_by_name(const char *name);
const known_agent_t *known_agent_by_command(const AgentProfile *profile);

/* Whether the command is a file of the folder that it starts in, or a program that may look there
 * for what to run or for its settings. Such a one must not start before its checkouts are complete.
 */
bool command_reads_folder(const AgentProfile *profile);

/* Adds the variables that the agent needs in that folder. It replaces none that is set. */
void known_agent_equip(const known_agent_t *agent, const AgentProfile *profile, const char *folder,
                       arena_t *arena, environment_t *environment);

bool known_agent_falls_back_on(const known_agent_t *agent, const char *model);
