/* Turns a tool's arguments into a call, the same one that REST would make. */
#pragma once

#include "services/gateway/mcp/rpc.h"

#include <jansson.h>

/* Finishes `rpc`, perhaps later. `arguments` may be NULL. */
void tool_call(rpc_t *rpc, const char *name, json_t *arguments);
