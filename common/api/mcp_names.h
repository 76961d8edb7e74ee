/* What the MCP server, its stdio bridge and the launcher agree on. */
#pragma once

#define MCP_PATH "/mcp"
#define MCP_SERVER_NAME "slipway"

#define MCP_VERSION_HEADER "MCP-Protocol-Version"
#define MCP_METHOD_HEADER "Mcp-Method"
#define MCP_NAME_HEADER "Mcp-Name"
/* These enclose a header's value that is in base64. */
#define MCP_ENCODED_START "=?base64?"
#define MCP_ENCODED_END "?="

/* Keys of `_meta`. */
#define MCP_VERSION_KEY "io.modelcontextprotocol/protocolVersion"
#define MCP_CAPABILITIES_KEY "io.modelcontextprotocol/clientCapabilities"
#define MCP_SERVER_INFO_KEY "io.modelcontextprotocol/serverInfo"

enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
    RPC_HEADER_MISMATCH = -32020,
    RPC_UNSUPPORTED_VERSION = -32022,
    RPC_OVERLOADED = 429, /* ours, so outside the range that JSON-RPC and MCP reserve */
};
