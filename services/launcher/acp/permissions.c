/* An agent's requests for permission. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/acp/client.h"

enum {
    MAX_OPEN_REQUESTS = 64,
    MAX_OPTIONS = 32,
    MAX_OPTION_BYTES = 1024
};

static void select_option(client_t *client, json_t *request_id, const char *option_id)
{
    client_send(client, "'id':%v,'result':{'outcome':{'outcome':'selected','optionId':%s}}",
                request_id, option_id);
}

static void dismiss(client_t *client, json_t *request_id)
{
    client_send(client, "'id':%v,'result':{'outcome':{'outcome':'cancelled'}}", request_id);
}

static void read_options(arena_t *arena, Message *entry, const json_t *options)
{
    for (size_t i = 0; i < json_array_size(options) && entry->n_options < MAX_OPTIONS; i++) {
        const json_t *given = json_array_get(options, i);
        PermissionOption *option = PROTO_NEW(arena, permission_option);
        option->option_id = wire_text(given, "optionId");
        option->name = text_cut(arena, wire_text(given, "name"), MAX_OPTION_BYTES);
        option->kind = text_cut(arena, wire_text(given, "kind"), MAX_OPTION_BYTES);
        if (*option->option_id && strlen(option->option_id) <= MAX_OPTION_BYTES) {
            PROTO_PUSH(arena, entry, options, option);
        }
    }
}

/* "Once" is preferred, because an agent may store "always" in the user's own settings. */
static const char *allowing_option(const Message *entry)
{
    const char *always = "";
    for (size_t i = 0; i < entry->n_options; i++) {
        if (text_equal(entry->options[i]->kind, "allow_once")) {
            return entry->options[i]->option_id;
        }
        if (text_equal(entry->options[i]->kind, "allow_always")) {
            always = text_or(always, entry->options[i]->option_id);
        }
    }
    return always;
}

static void put_to_transcript(client_t *client, json_t *request_id, Message *entry)
{
    if (client->spec.start->profile->permissions == AGENT_PROFILE__PERMISSIONS__ALLOW) {
        entry->answer = allowing_option(entry);
    }
    if (*entry->answer) {
        entry->status = MESSAGE__STATUS__ANSWERED;
        select_option(client, request_id, entry->answer);
    } else {
        entry->status = MESSAGE__STATUS__PENDING;
        client->permissions = client->permissions ? client->permissions : json_object();
        json_object_set(client->permissions, entry->id, request_id);
        client->driver.waits_for_person = true;
    }
    transcript_add(client->spec.transcript, entry);
}

void permissions_take_request(client_t *client, json_t *request_id, const json_t *parameters)
{
    arena_t *arena = arena_new();
    Message entry = MESSAGE__INIT;
    entry.id = id_new(arena);
    entry.kind = MESSAGE__KIND__PERMISSION;
    entry.tool_call = tool_calls_describe(&client->updates.tool_calls, arena,
                                          json_object_get(parameters, "toolCall"));
    entry.text = text_or(entry.tool_call->title, "The agent asks for permission.");
    read_options(arena, &entry, json_object_get(parameters, "options"));
    bool is_own = own_tools_include(client, arena, parameters, entry.tool_call);
    if (client->in_turn && is_own && *allowing_option(&entry)) {
        /* The agent's token allows these anyway, and the transcript shows the call itself. */
        select_option(client, request_id, allowing_option(&entry));
    } else if (client->in_turn && entry.n_options &&
               json_object_size(client->permissions) < MAX_OPEN_REQUESTS) {
        put_to_transcript(client, request_id, &entry);
    } else {
        dismiss(client, request_id);
    }
    arena_destroy(&arena);
}

void permissions_answer(client_t *client, const char *message_id, const char *option_id)
{
    json_t *request_id = json_object_get(client->permissions, message_id);
    if (request_id) {
        select_option(client, request_id, option_id);
        json_object_del(client->permissions, message_id);
        client->driver.waits_for_person = json_object_size(client->permissions) > 0;
    }
}

void permissions_cancel_all(client_t *client)
{
    for (void *at = json_object_iter(client->permissions); at;
         at = json_object_iter_next(client->permissions, at)) {
        dismiss(client, json_object_iter_value(at));
    }
    json_object_clear(client->permissions);
    client->driver.waits_for_person = false;
}
