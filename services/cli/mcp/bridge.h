/* `slipway mcp`: carries MCP between standard input and output and a gateway's endpoint. */
#pragma once

#include "services/cli/command/command.h"

extern const command_t MCP_COMMANDS[];
