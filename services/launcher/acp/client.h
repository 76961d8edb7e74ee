/* The ACP driver's state, and what its files call in each other. */
#pragma once

#include "services/launcher/acp/acp.h"
#include "services/launcher/acp/known_agents.h"
#include "services/launcher/acp/pipes.h"
#include "services/launcher/acp/setbacks.h"
#include "services/launcher/acp/updates.h"
#include "services/launcher/acp/wire.h"

/* Exactly one of `result` and `error` is set. */
typedef void reply_fn(client_t *client, json_t *result, const json_t *error);

/* The model, the mode and the other options of the agent's session. */
typedef struct {
    json_t *offered;  /* the result that opened the session, kept current */
    json_t *defaults; /* the value that each setting had before it was first changed */
    json_t *applied;  /* the value that each was last given */
    json_t *wanted;   /* those that are still to be looked at, in order */
    bool plan_mode;
} options_t;

struct client {
    driver_t driver;
    driver_spec_t spec;
    arena_t *arena;
    pipes_t *pipes;
    const known_agent_t *known;

    /* The client has one request open at a time. */
    int64_t request_id;
    reply_fn *on_reply;

    bool born_spare;
    bool born_ahead; /* of its checkouts, as a spare or by an early start */
    bool can_resume;
    bool can_load;
    bool can_use_http_tools;
    bool has_tried_sign_in;
    const char *conversation;
    bool conversation_lost;
    bool conversation_is_new;
    bool in_turn;

    options_t options;
    updates_t updates;
    setbacks_t setbacks;
    json_t *permissions; /* the id of each open request, by the id of its message */
};

/* The pattern, as wire_write takes it, is that of the parameters. */
void client_request(client_t *client, const char *method, reply_fn *on_reply, const char *pattern,
                    ...);
/* For replies and notifications. The pattern is that of the members that follow `jsonrpc`. */
void client_send(client_t *client, const char *pattern, ...);
void client_fail(client_t *client, FailureFacts__Cause cause, const char *evidence);
/* `setting` is the value that the agent was asked to take, or NULL. */
void client_fail_with_error(client_t *client, const json_t *error, const char *setting);

/* Initializes the agent, opens its session and goes on to the options. */
void handshake_begin(client_t *client);
/* Opens the session, if the agent is initialized and no longer held. */
void handshake_continue(client_t *client);

/* Appends the item of a session's `mcpServers`: Slipway's own, if this execution has a token. */
void own_tools_write_server(const client_t *client, buffer_t *json);
/* Whether a permission request is certainly about one of that server's tools. */
bool own_tools_include(const client_t *client, arena_t *arena, const json_t *request,
                       const ToolCall *call);

/* Leads to on_ready. */
void options_apply(client_t *client, const AgentSettings *settings);
/* Follows a change that the agent made by itself. */
void options_take_update(options_t *options, const json_t *update);
void options_free(options_t *options);

void permissions_take_request(client_t *client, json_t *request_id, const json_t *parameters);
void permissions_answer(client_t *client, const char *message_id, const char *option_id);
void permissions_cancel_all(client_t *client);
