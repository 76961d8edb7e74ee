/* Slipway's own MCP server, as an agent is handed it. */
#include "common/api/mcp_names.h"
#include "common/base/text.h"
#include "services/launcher/acp/client.h"

json_t *own_tools_servers(const client_t *client)
{
    const host_t *host = client->spec.host;
    const char *url = host->service->settings.gateway_url;
    const char *token = client->spec.start->agent_token;
    if (text_empty(token)) {
        return json_array();
    }
    if (client->can_use_http_tools) {
        bool by_name = client->known && client->known->expands_headers;
        return json_pack("[{ss ss ss+ s[{ss ss+}]}]", "type", "http", "name", MCP_SERVER_NAME,
                         "url", url, MCP_PATH, "headers", "name", "Authorization", "value",
                         "Bearer ", by_name ? "${SLIPWAY_TOKEN}" : token);
    }
    /* Some agents give a server no variables but these. */
    return json_pack("[{ss ss s[s] s[{ss ss} {ss ss}]}]", "name", MCP_SERVER_NAME, "command",
                     host->cli_path, "args", "mcp", "env", "name", "SLIPWAY_URL", "value", url,
                     "name", "SLIPWAY_TOKEN", "value", token);
}

/* A title proves nothing, since a model or a repository can choose it. Claude names the tool's
 * server, and calls it "dynamic" if it came from the client and not from a file of settings. */
bool own_tools_include(const json_t *tool_call)
{
    const json_t *about = json_object_get(json_object_get(tool_call, "_meta"), "claudeCode");
    const json_t *server = json_object_get(about, "mcpServer");
    return text_equal(wire_text(server, "name"), MCP_SERVER_NAME) &&
           text_equal(wire_text(server, "source"), "dynamic");
}
