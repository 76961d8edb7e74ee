/* The MCP endpoint. It keeps no sessions, so any gateway can serve any request. */
#pragma once

#include "common/http/http.h"
#include "services/gateway/gateway.h"

typedef struct mcp mcp_t;

mcp_t *mcp_new(void);
void mcp_destroy(mcp_t **mcp);

void mcp_serve(gateway_t *gateway, http_request_t *request);
/* The tools of that role, as a JSON array that lasts as long as `mcp`. */
const char *mcp_tools_of(mcp_t *mcp, Token__Role role);
