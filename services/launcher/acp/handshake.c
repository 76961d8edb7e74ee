/* From a new process to an open session: resumed if it can be, else loaded, else new. */
#include "common/base/text.h"
#include "services/launcher/acp/client.h"
#include "services/launcher/acp/errors.h"

#include <string.h>

enum {
    PROTOCOL_VERSION = 1,
    MAX_CONVERSATION_BYTES = 1024
};

static void open_session(client_t *client);

static void on_opened(client_t *client, const char *conversation, json_t *result)
{
    client->conversation = conversation;
    client->options.offered = json_is_object(result) ? json_incref(result) : json_object();
    options_apply(client, client->spec.start->settings);
}

static void on_created(client_t *client, json_t *result, const json_t *error)
{
    const char *conversation = wire_text(result, "sessionId");
    if (error) {
        client_fail_with_error(client, error, NULL);
    } else if (!*conversation || strlen(conversation) > MAX_CONVERSATION_BYTES) {
        client_fail(client, FAILURE_FACTS__CAUSE__PROTOCOL_ERROR, "the new session has no id");
    } else {
        client->conversation_is_new = true;
        on_opened(client, arena_text(client->arena, conversation), result);
    }
}

static void on_signed_in(client_t *client, UNUSED json_t *result, const json_t *error)
{
    if (error) {
        client_fail_with_error(client, error, NULL);
    } else {
        client->can_load = true;
        open_session(client);
    }
}

static void on_trial_session(client_t *client, UNUSED json_t *result, const json_t *error)
{
    if (error) {
        client_fail_with_error(client, error, NULL);
    } else {
        client_request(client, "authenticate", on_signed_in, "{'methodId':%s}",
                       client->known->loading_method);
    }
}

/* `authenticate` erases a stored sign-in of another kind. There is none if a new session opens
 * where the old one did not. */
static void try_signing_in(client_t *client)
{
    client->has_tried_sign_in = true;
    client_request(client, "session/new", on_trial_session, "{'cwd':%s,'mcpServers':[]}",
                   client->spec.folder);
}

static void on_reopened(client_t *client, json_t *result, const json_t *error)
{
    if (!error) {
        on_opened(client, client->spec.start->conversation, result);
        return;
    }
    FailureFacts__Cause cause = error_cause(error);
    if (cause == FAILURE_FACTS__CAUSE__AGENT_ERROR) {
        open_session(client);
    } else if (cause == FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED && client->known &&
               client->known->loading_method && !client->has_tried_sign_in) {
        try_signing_in(client);
    } else {
        /* A lapsed sign-in or an outage passes, and must not cost the conversation. */
        client_fail_with_error(client, error, NULL);
    }
}

/* Claude's adapter, when nothing stands between it and the launcher. */
static bool takes_session_variables(const client_t *client, const json_t *initialized)
{
    const known_agent_t *known = known_agent_by_command(client->spec.start->profile);
    const char *version = wire_text(json_object_get(initialized, "agentInfo"), "version");
    return known && known->session_environment_version &&
           strverscmp(version, known->session_environment_version) >= 0;
}

static bool could_be_spare(const client_t *client, const json_t *initialized)
{
    const json_t *extensions =
        json_object_get(json_object_get(initialized, "agentCapabilities"), "_meta");
    return (wire_has(json_object_get(extensions, "slipway"), "sessionEnvironment") ||
            takes_session_variables(client, initialized)) &&
           !command_reads_folder(client->spec.start->profile);
}

/* The variables that a spare could not have from birth. */
static void write_variables(const client_t *client, buffer_t *json)
{
    if (client->born_spare) {
        const environment_t *environment = &client->spec.environment;
        wire_write(json, "'env':{'SLIPWAY_TASK_ID':%s,'SLIPWAY_TOKEN':%s}",
                   environment_get(environment, "SLIPWAY_TASK_ID"),
                   environment_get(environment, "SLIPWAY_TOKEN"));
    }
}

/* The parameters that every way of opening a session has. */
static buffer_t describe_session(const client_t *client)
{
    buffer_t json = {0};
    wire_write(&json, "'cwd':%s,'mcpServers':[", client->spec.folder);
    own_tools_write_server(client, &json);
    wire_write(&json, "]");
    if (client->known && client->known->takes_claude_options) {
        wire_write(&json,
                   ",'_meta':{'claudeCode':{"
                   "'emitRawSDKMessages':[{'type':'system','subtype':'api_retry'}],'options':{");
        write_variables(client, &json);
        wire_write(&json, "}}}");
    } else if (client->born_spare) {
        wire_write(&json, ",'_meta':{'slipway':{");
        write_variables(client, &json);
        wire_write(&json, "}}");
    }
    return json;
}

static void reopen_session(client_t *client, const char *method, const char *description)
{
    client->driver.stage = FAILURE_FACTS__STAGE__RESUME;
    client_request(client, method, on_reopened, "{%j,'sessionId':%s}", description,
                   client->spec.start->conversation);
}

static void open_session(client_t *client)
{
    bool has_earlier = !text_empty(client->spec.start->conversation);
    buffer_t description = describe_session(client);
    if (has_earlier && client->can_resume) {
        client->can_resume = false;
        reopen_session(client, "session/resume", description.bytes);
    } else if (has_earlier && client->can_load) {
        client->can_load = false;
        reopen_session(client, "session/load", description.bytes);
    } else {
        client->driver.stage = FAILURE_FACTS__STAGE__HANDSHAKE;
        client->conversation_lost = has_earlier;
        client_request(client, "session/new", on_created, "{%j}", description.bytes);
    }
    buffer_free(&description);
}

static void on_sign_in_status(client_t *client, json_t *result, UNUSED const json_t *error)
{
    const char *state = wire_text(result, "state");
    client->driver.signed_in = text_equal(state, "authenticated");
    if (text_equal(state, "unauthenticated")) {
        client_fail(client, FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED,
                    "auth/status: unauthenticated");
    } else {
        open_session(client);
    }
}

static void on_initialized(client_t *client, json_t *result, const json_t *error)
{
    if (!client->known) {
        client->known =
            known_agent_by_name(wire_text(json_object_get(result, "agentInfo"), "name"));
        client->driver.known_agent = client->known ? client->known->name : "";
    }
    if (error) {
        client_fail_with_error(client, error, NULL);
    } else if (wire_integer(result, "protocolVersion") != PROTOCOL_VERSION) {
        client_fail(client, FAILURE_FACTS__CAUSE__PROTOCOL_ERROR,
                    "the agent does not speak version 1 of ACP");
    } else if (client->born_ahead && client->known && client->known->reads_folder_at_start) {
        /* Its command did not give it away. This failure has it replaced. */
        client_fail(client, FAILURE_FACTS__CAUSE__PROTOCOL_ERROR,
                    "the agent was started before its project's settings were there");
    } else if (client->born_spare && !could_be_spare(client, result)) {
        client_fail(client, FAILURE_FACTS__CAUSE__PROTOCOL_ERROR,
                    "the agent no longer takes variables with a session");
    } else {
        client->driver.initialized = true;
        client->driver.could_be_spare = could_be_spare(client, result);
        const json_t *capabilities = json_object_get(result, "agentCapabilities");
        client->can_load = wire_has(capabilities, "loadSession");
        client->can_resume =
            wire_has(json_object_get(capabilities, "sessionCapabilities"), "resume");
        client->can_use_http_tools =
            wire_has(json_object_get(capabilities, "mcpCapabilities"), "http");
        if (client->spec.asks_sign_in &&
            wire_has(json_object_get(capabilities, "auth"), "status")) {
            client_request(client, "auth/status", on_sign_in_status, "{}");
        } else {
            handshake_continue(client);
        }
    }
}

void handshake_continue(client_t *client)
{
    if (client->driver.initialized && !client->spec.held) {
        open_session(client);
    }
}

void handshake_begin(client_t *client)
{
    client->driver.stage = FAILURE_FACTS__STAGE__HANDSHAKE;
    /* Without `fs` and `terminal`, agents do their own input and output. `notices` keeps Codex's
     * warnings out of its answers. */
    client_request(client, "initialize", on_initialized,
                   "{'protocolVersion':%i,'clientCapabilities':{'session':{'notices':{}}},"
                   "'clientInfo':{'name':'slipway','version':%s}}",
                   (int64_t)PROTOCOL_VERSION, SLIPWAY_VERSION);
}
