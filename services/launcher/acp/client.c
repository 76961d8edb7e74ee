/* The JSON-RPC connection to an agent, and its turns. */
#include "services/launcher/acp/client.h"

#include "common/api/storm.h"
#include "common/base/text.h"
#include "services/launcher/acp/errors.h"
#include "services/launcher/storms.h"

enum {
    METHOD_NOT_FOUND = -32601,
    MAX_STOP_REASON_BYTES = 64
};

static void finish_line(client_t *client, buffer_t *line, const char *pattern, va_list values)
{
    wire_vwrite(line, pattern, values);
    buffer_append_text(line, "}\n");
    pipes_write(client->pipes, line);
}

void client_request(client_t *client, const char *method, reply_fn *on_reply, const char *pattern,
                    ...)
{
    client->on_reply = on_reply;
    buffer_t line = {0};
    wire_write(&line, "{'jsonrpc':'2.0','id':%i,'method':%s,'params':", ++client->request_id,
               method);
    va_list values;
    va_start(values, pattern);
    finish_line(client, &line, pattern, values);
    va_end(values);
}

void client_send(client_t *client, const char *pattern, ...)
{
    buffer_t line = {0};
    wire_write(&line, "{'jsonrpc':'2.0',");
    va_list values;
    va_start(values, pattern);
    finish_line(client, &line, pattern, values);
    va_end(values);
}

void client_fail(client_t *client, FailureFacts__Cause cause, const char *evidence)
{
    FailureFacts facts = FAILURE_FACTS__INIT;
    facts.cause = cause;
    client->spec.events->on_failed(client->spec.context, &facts, evidence);
}

void client_fail_with_error(client_t *client, const json_t *error, const char *setting)
{
    FailureFacts facts = FAILURE_FACTS__INIT;
    facts.error_code = (int32_t)wire_integer(error, "code");
    facts.cause = error_cause(error);
    if (setting && facts.cause == FAILURE_FACTS__CAUSE__AGENT_ERROR) {
        facts.cause = FAILURE_FACTS__CAUSE__SETTING_REJECTED;
        facts.ref = setting;
    }
    /* The message stands unescaped, so that a secret in it looks as it does in the profile. */
    const char *evidence = arena_printf(client->arena, "%s\n%s", wire_text(error, "message"),
                                        wire_show(client->arena, json_object_get(error, "data")));
    client->spec.events->on_failed(client->spec.context, &facts, evidence);
}

static void take_update(client_t *client, const json_t *parameters)
{
    /* Before the session is open, updates are the replay of what is stored already. */
    if (client->conversation) {
        json_t *update = json_object_get(parameters, "update");
        options_take_update(&client->options, update);
        if (!setbacks_take_update(client, update)) {
            updates_take(&client->updates, update);
        }
    }
}

static void take_call(client_t *client, const char *method, json_t *id, const json_t *parameters)
{
    if (text_equal(method, "session/update")) {
        take_update(client, parameters);
    } else if (id && text_equal(method, "session/request_permission")) {
        permissions_take_request(client, id, parameters);
    } else if (!id && text_equal(method, "_claude/sdkMessage")) {
        setbacks_take_claude_retry(client, json_object_get(parameters, "message"));
    } else if (id) {
        client_send(client, "'id':%v,'error':{'code':%i,'message':'Method not found'}", id,
                    (int64_t)METHOD_NOT_FOUND);
    }
}

/* False if it is not a call, nor the reply to the open request. */
static bool take_message(client_t *client, const json_t *message)
{
    const char *method = wire_text(message, "method");
    if (*method) {
        take_call(client, method, wire_has(message, "id") ? json_object_get(message, "id") : NULL,
                  json_object_get(message, "params"));
        return true;
    }
    json_t *result = json_object_get(message, "result");
    const json_t *error = json_object_get(message, "error");
    bool failed = json_is_object(error);
    reply_fn *on_reply = client->on_reply;
    if (!on_reply || wire_integer(message, "id") != client->request_id || !(result || failed)) {
        return false;
    }
    client->on_reply = NULL;
    on_reply(client, failed ? NULL : result, failed ? error : NULL);
    return true;
}

static void on_overflow(void *client)
{
    client_fail(client, FAILURE_FACTS__CAUSE__OUTPUT_TOO_LARGE, "");
}

static void on_line(void *context, const char *line, size_t size)
{
    client_t *client = context;
    if (wire_is_too_intricate(line, size)) {
        on_overflow(client);
        return;
    }
    json_t *message = wire_parse(line, size);
    if (size && !take_message(client, message)) {
        client->spec.events->on_junk(client->spec.context, line, size);
    }
    json_decref(message);
}

static void on_read(void *context)
{
    const client_t *client = context;
    client->spec.events->on_activity(client->spec.context);
}

static void on_hung_up(void *context)
{
    const client_t *client = context;
    client->spec.events->on_hung_up(client->spec.context);
}

static void on_gone(void *context, process_end_t end, const char *last_words)
{
    const client_t *client = context;
    client->spec.events->on_gone(client->spec.context, end, last_words);
}

static void on_prompt_reply(client_t *client, json_t *result, const json_t *error)
{
    client->in_turn = false;
    permissions_cancel_all(client);
    const char *stop_reason = wire_text(result, "stopReason");
    if (error) {
        client_fail_with_error(client, error, NULL);
    } else if (!*stop_reason || strlen(stop_reason) > MAX_STOP_REASON_BYTES) {
        client_fail(client, FAILURE_FACTS__CAUSE__PROTOCOL_ERROR,
                    "the reply to the prompt has no stop reason");
    } else {
        updates_end_turn(&client->updates, result);
        if (!text_equal(stop_reason, "end_turn") || !setbacks_fail_turn(client)) {
            client->spec.events->on_turn_ended(client->spec.context, stop_reason);
        }
    }
}

static void prompt(driver_t *driver, const char *text)
{
    client_t *client = (client_t *)driver;
    client->in_turn = true;
    updates_begin_turn(&client->updates);
    setbacks_begin_turn(client, text);
    client_request(client, "session/prompt", on_prompt_reply,
                   "{'sessionId':%s,'prompt':[{'type':'text','text':%s}]}", client->conversation,
                   text);
}

static void cancel(driver_t *driver)
{
    client_t *client = (client_t *)driver;
    client->in_turn = false;
    client_send(client, "'method':'session/cancel','params':{'sessionId':%s}",
                client->conversation);
    permissions_cancel_all(client);
}

static void configure(driver_t *driver, const AgentSettings *settings)
{
    options_apply((client_t *)driver, settings);
}

static void permit(driver_t *driver, const Order__Permit *order)
{
    permissions_answer((client_t *)driver, order->message_id, order->option_id);
}

static void set_paused(driver_t *driver, bool paused)
{
    pipes_pause(((client_t *)driver)->pipes, paused);
}

static void stop(driver_t *driver, stop_t how)
{
    pipes_t *pipes = ((client_t *)driver)->pipes;
    pipes_close(pipes);
    process_t *process = pipes_process(pipes);
    if (process && how == STOP_BY_TERMINATING) {
        process_terminate(process);
    } else if (process && how == STOP_BY_KILLING) {
        process_kill(process);
    }
}

static void destroy(driver_t **driver)
{
    client_t *client = (client_t *)*driver;
    pipes_destroy(&client->pipes);
    options_free(&client->options);
    updates_free(&client->updates);
    setbacks_free(&client->setbacks);
    json_decref(client->permissions);
    arena_t *arena = client->arena;
    arena_destroy(&arena);
    *driver = NULL;
}

static void take_spec(client_t *client, const driver_spec_t *spec)
{
    const AgentProfile *profile = spec->start->profile;
    const known_agent_t *known = known_agent_by_command(profile);
    client->spec = *spec;
    client->updates.transcript = spec->transcript;
    if (known) {
        client->spec.environment = environment_copy(client->arena, &spec->environment);
        known_agent_equip(known, profile, spec->folder, client->arena, &client->spec.environment);
    }
}

static void adopt(driver_t *driver, const driver_spec_t *spec)
{
    take_spec((client_t *)driver, spec);
    handshake_continue((client_t *)driver);
}

static driver_t *start(const driver_spec_t *spec)
{
    const AgentProfile *profile = spec->start->profile;
    arena_t *arena = arena_new();
    client_t *client = ARENA_NEW(arena, client_t);
    client->driver.type = &ACP_DRIVER;
    client->arena = arena;
    client->born_spare = spec->is_spare;
    client->born_ahead = spec->held;
    client->known = known_agent_by_command(profile);
    client->driver.known_agent = client->known ? client->known->name : "";
    take_spec(client, spec);

    const char **arguments = ARENA_ARRAY(arena, const char *, profile->n_command + 1);
    for (size_t i = 0; i < profile->n_command; i++) {
        arguments[i] = profile->command[i];
    }
    if (storm_is_agent(profile)) {
        arguments[0] = storms_equip_agent(spec->host, profile, arena, &client->spec.environment);
    }
    process_spec_t process = {.arguments = arguments,
                              .environment = client->spec.environment.variables,
                              .folder = spec->folder};
    pipes_handlers_t handlers = {on_line, on_read, on_overflow, on_hung_up, on_gone, client};
    client->pipes = pipes_start(spec->host, process, handlers);
    if (!client->pipes) {
        arena_destroy(&arena);
        return NULL;
    }
    handshake_begin(client);
    return &client->driver;
}

const driver_type_t ACP_DRIVER = {
    .start = start,
    .adopt = adopt,
    .configure = configure,
    .prompt = prompt,
    .cancel = cancel,
    .permit = permit,
    .pause = set_paused,
    .stop = stop,
    .destroy = destroy,
};
