#include "services/gateway/calls/outgoing.h"

#include "common/api/token_secret.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "services/gateway/calls/agents.h"

#include <sodium.h>
#include <string.h>

enum {
    HASHED_ID_BYTES = 7 /* those after the version and the variant */
};

/* Puts the call's request in the member of the carrier's oneof that has the operation's name. */
static void load_request(void *carrier, const call_t *call)
{
    const ProtobufCFieldDescriptor *member = protobuf_c_message_descriptor_get_field_by_name(
        ((ProtobufCMessage *)carrier)->descriptor, call->operation->name);
    proto_field_select(carrier, member);
    *(void **)proto_field(carrier, member) = call->request;
}

static Actor *actor_of(const call_t *call)
{
    Actor *actor = PROTO_NEW(call->arena, actor);
    actor->name = call->token->name;
    actor->role = call->token->role;
    if (!role_reaches_all_workspaces(call->token->role)) {
        actor->workspace_id = call->token->workspace_id;
    }
    const agent_t *agent = agent_of(call->token);
    if (agent) {
        actor->task_id = agent->task_id;
        actor->session_id = agent->stamp.session_id;
        actor->execution_number = agent->stamp.execution_number;
    }
    return actor;
}

/* The same on every gateway, for every copy of the request. It begins with the launcher's id, and
 * so sorts by time, but a launcher cannot make it that of another's Command. */
static const char *relayed_command_id(const call_t *call, const Actor *actor)
{
    uint8_t id[ID_BYTES];
    if (!id_parse(call->relay_id, id)) {
        return id_new(call->arena);
    }
    const char *subject =
        arena_printf(call->arena, "%s %s %zu", call->relay_id, actor->session_id, call->position);
    uint8_t hash[crypto_generichash_BYTES];
    crypto_generichash(hash, sizeof hash, (const uint8_t *)subject, strlen(subject), NULL, 0);
    memcpy(id + ID_BYTES - HASHED_ID_BYTES, hash, HASHED_ID_BYTES);
    return id_format(call->arena, id);
}

Command *outgoing_command(const call_t *call)
{
    Command *command = PROTO_NEW(call->arena, command);
    command->actor = actor_of(call);
    command->id = call->relay_id ? relayed_command_id(call, command->actor) : id_new(call->arena);
    command->repeated = call->relay_id != NULL;
    command->share = call->share;
    command->given = call->given;
    command->n_given = call->given_count;
    load_request(command, call);
    if (command->request_case == COMMAND__REQUEST_CREATE_TOKEN ||
        command->request_case == COMMAND__REQUEST_CREATE_WEBHOOK ||
        command->request_case == COMMAND__REQUEST_ROTATE_WEBHOOK_SECRET) {
        command->token_secret = token_secret_new(call->arena);
    }
    return command;
}

void outgoing_complete_query(const call_t *call, Query *query)
{
    query->id = id_new(call->arena);
    query->actor = actor_of(call);
    load_request(query, call);
}
