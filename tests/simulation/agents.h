/* Agents that behave at random, in place of the launcher's ACP driver; and the guardian that kills
 * them. They are the checker's witnesses: it goes by what they received and said. */
#pragma once

#include "services/launcher/execution/driver.h"
#include "tests/simulation/platform/nodes.h"

/* What a failing agent prints, and no failure may repeat. */
#define AGENT_SECRET "/home/agent/secret"

typedef struct {
    driver_t driver;
    driver_spec_t spec; /* its pointers last only until the driver is destroyed */
    size_t index;
    node_t *node;
    int leases_lost; /* the node's count when it started */
    const char *task_id;
    const char *session_id;
    int64_t execution_number;
    int32_t checkout_generation;

    bool alive; /* the process, whatever its launcher knows */
    bool stopping;
    bool destroyed;
    bool in_turn;
    bool idle;
    int prompts_taken;
    int chunks_said;
    int chunks_stored;
} agent_t;

extern agent_t **agents;
extern size_t agent_count;

void agents_begin(void);
void agents_kill_all(node_t *node);
