#include "services/cli/scripted-agent/acp.h"

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "services/cli/scripted-agent/wire.h"

enum {
    PROTOCOL_VERSION = 1
};

const char *acp_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *acp_prompt_text(arena_t *arena, const json_t *params)
{
    const json_t *blocks = json_object_get(params, "prompt");
    buffer_t text = {0};
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        buffer_append_text(&text, text_or(acp_text(json_array_get(blocks, i), "text"), ""));
    }
    return buffer_finish(&text, arena);
}

json_t *acp_introduction(const char *name)
{
    return json_pack("{si s{s{s{}}} s{ss ss ss} s[]}", "protocolVersion", PROTOCOL_VERSION,
                     "agentCapabilities", "sessionCapabilities", "resume", "agentInfo", "name",
                     name, "title", "Scripted agent (no model)", "version", SLIPWAY_VERSION,
                     "authMethods");
}

void acp_update(const char *session_id, json_t *update)
{
    wire_notify("session/update", json_pack("{ss so}", "sessionId", session_id, "update", update));
}

void acp_say(const char *session_id, const char *text)
{
    acp_update(session_id, json_pack("{ss s{ss ss}}", "sessionUpdate", "agent_message_chunk",
                                     "content", "type", "text", "text", text));
}
