/* MCP's methods, in both its styles: with an `initialize` handshake, and stateless. */
#pragma once

#include "services/gateway/mcp/rpc.h"

#include <jansson.h>

/* Finishes `rpc`, perhaps later. It keeps no reference to `message`. */
void methods_serve(rpc_t *rpc, const json_t *message);
