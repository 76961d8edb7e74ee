/* The parts of a launcher that all its executions and errands share. */
#pragma once

#include "services/launcher/acp/pipe_stock.h"
#include "services/launcher/environment.h"
#include "services/launcher/execution/runway.h"
#include "services/launcher/git/workbench.h"
#include "services/launcher/lease.h"
#include "services/launcher/terminal/screens.h"

typedef struct spare_agents spare_agents_t;

typedef struct {
    const service_t *service;
    guardian_t *guardian;
    pipe_stock_t *pipe_stock;
    workbenches_t *workbenches;
    bus_t *bus;
    lease_t *lease;
    runway_t *runway;
    screens_t *screens;
    spare_agents_t *spare_agents;
    const char *cli_path;      /* `slipway`, which bridges MCP for agents that lack HTTP */
    environment_t environment; /* the base of every agent's */
} host_t;
