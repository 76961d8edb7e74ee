/* Slipway's own MCP server, as an agent is handed it. */
#include "common/api/mcp_names.h"
#include "common/base/text.h"
#include "services/launcher/acp/client.h"

enum {
    NAME_SUFFIX_BYTES = 8
};

/* Where a file of settings could take the plain name, it ends with the random part of an id. */
static const char *server_name(const client_t *client, arena_t *arena)
{
    const char *id = text_or(client->spec.session_id, "");
    if (!client->known || !client->known->prefers_own_servers || strlen(id) < NAME_SUFFIX_BYTES) {
        return MCP_SERVER_NAME;
    }
    return arena_printf(arena, MCP_SERVER_NAME "_%s", id + strlen(id) - NAME_SUFFIX_BYTES);
}

void own_tools_write_server(const client_t *client, buffer_t *json)
{
    const host_t *host = client->spec.host;
    const char *url = host->service->settings.gateway_url;
    const char *token = client->spec.start->agent_token;
    if (text_empty(token)) {
        return;
    }
    const char *name = server_name(client, client->arena);
    if (client->can_use_http_tools) {
        bool by_name = client->known && client->known->expands_headers;
        wire_write(
            json,
            "{'type':'http','name':%s,'url':%s,'headers':[{'name':'Authorization','value':%s}]}",
            name, arena_printf(client->arena, "%s" MCP_PATH, url),
            arena_printf(client->arena, "Bearer %s", by_name ? "${SLIPWAY_TOKEN}" : token));
        return;
    }
    /* Some agents give a server no variables but these. */
    wire_write(json,
               "{'name':%s,'command':%s,'args':['mcp'],"
               "'env':[{'name':'SLIPWAY_URL','value':%s},{'name':'SLIPWAY_TOKEN','value':%s}]}",
               name, host->cli_path, url, token);
}

/* A title proves nothing, since a model or a repository can choose it. These fields are written by
 * the agent's program. */
bool own_tools_include(const client_t *client, arena_t *arena, const json_t *request,
                       const ToolCall *call)
{
    const char *name = server_name(client, arena);
    /* Codex names the server first in the input of the call that it asks about. */
    if (wire_has(json_object_get(request, "_meta"), "is_mcp_tool_approval")) {
        return text_starts_with(call->input, arena_printf(arena, "{\"server\":\"%s\",", name));
    }
    const json_t *about = json_object_get(json_object_get(request, "toolCall"), "_meta");
    /* Gemini lets the client's server replace any other of its name. */
    const json_t *gemini = json_object_get(json_object_get(about, "gemini-cli"), "mcp");
    /* Claude calls a server "dynamic" if it came from the client and not from a file. */
    const json_t *claude = json_object_get(json_object_get(about, "claudeCode"), "mcpServer");
    return text_equal(wire_text(gemini, "server_name"), name) ||
           (text_equal(wire_text(claude, "name"), name) &&
            text_equal(wire_text(claude, "source"), "dynamic"));
}
