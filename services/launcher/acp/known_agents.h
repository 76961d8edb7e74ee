/* What Slipway knows about particular agents. */
#pragma once

#include "proto/domain.pb-c.h"
#include "services/launcher/environment.h"

typedef struct {
    const char *name;       /* as in FailureFacts.known_agent */
    const char *aliases[4]; /* of its program, its package and its `agentInfo`; then NULL */

    /* It asks before it runs a command once it is in this mode, or has this variable. */
    const char *asking_mode;
    const char *asking_variable;
    const char *asking_value;
    const char *asking_caveat; /* for the transcript */
    /* What serves as plan mode where it has no mode called "plan". */
    const char *planning_mode;

    /* It ignores a key in one of these variables unless `key_switch` has this value. */
    const char *key_variables[3];
    const char *key_switch;
    const char *key_switch_value;
} known_agent_t;

/* Both give NULL for any other agent. */
const known_agent_t *known_agent_by_name(const char *name);
const known_agent_t *known_agent_by_command(const AgentProfile *profile);

/* Adds the variables that the agent needs. It replaces none that is set. */
void known_agent_equip(const known_agent_t *agent, const AgentProfile *profile, arena_t *arena,
                       environment_t *environment);
