/* Gives the agent's session its model, mode and other options, one request at a time. An agent
 * offers them as `configOptions`, or in the older `models` and `modes`. */
#include "common/base/text.h"
#include "services/launcher/acp/client.h"

static const char MODEL[] = "model";
static const char MODE[] = "mode";
static const char PLAN[] = "plan";

static void apply_next(client_t *client);

void options_free(options_t *options)
{
    json_decref(options->offered);
    json_decref(options->defaults);
    json_decref(options->applied);
    json_decref(options->wanted);
}

static json_t *find_option(const options_t *options, const char *name)
{
    const json_t *list = json_object_get(options->offered, "configOptions");
    json_t *option = wire_find(list, "id", name);
    return option ? option : wire_find(list, "category", name);
}

static const char *current_value(const options_t *options, const char *name)
{
    const json_t *option = find_option(options, name);
    if (!option && text_equal(name, MODE)) {
        return wire_text(json_object_get(options->offered, "modes"), "currentModeId");
    }
    if (!option && text_equal(name, MODEL)) {
        return wire_text(json_object_get(options->offered, "models"), "currentModelId");
    }
    return wire_text(option, "currentValue");
}

static void set_current_value(const options_t *options, const char *name, json_t *value)
{
    json_object_set(find_option(options, name), "currentValue", value);
    if (text_equal(name, MODE)) {
        json_object_set(json_object_get(options->offered, "modes"), "currentModeId", value);
    } else if (text_equal(name, MODEL)) {
        json_object_set(json_object_get(options->offered, "models"), "currentModelId", value);
    }
}

static void take_list(const options_t *options, const json_t *holder)
{
    json_t *list = json_object_get(holder, "configOptions");
    if (json_array_size(list)) {
        json_object_set(options->offered, "configOptions", list);
    }
}

void options_take_update(options_t *options, const json_t *update)
{
    const char *kind = wire_text(update, "sessionUpdate");
    if (text_equal(kind, "config_option_update")) {
        take_list(options, update);
    } else if (text_equal(kind, "current_mode_update")) {
        set_current_value(options, MODE, json_object_get(update, "currentModeId"));
    }
}

/* An option lists either its values, or groups of them. */
static bool offers_value(const json_t *option, const char *value)
{
    const json_t *list = json_object_get(option, "options");
    bool found = wire_find(list, "value", value) != NULL;
    for (size_t i = 0; !found && i < json_array_size(list); i++) {
        found = wire_find(json_object_get(json_array_get(list, i), "options"), "value", value);
    }
    return found;
}

static bool offers_mode(const options_t *options, const char *mode)
{
    const json_t *modes = json_object_get(options->offered, "modes");
    return !text_empty(mode) && (offers_value(find_option(options, MODE), mode) ||
                                 wire_find(json_object_get(modes, "availableModes"), "id", mode));
}

/* Once for each conversation. */
static void say(const client_t *client, const char *notice)
{
    if (notice && client->conversation_is_new) {
        transcript_notice(client->spec.transcript, notice);
    }
}

/* "" leaves the agent's own. Nothing is known about an unknown agent's modes. */
static const char *asking_mode(const client_t *client)
{
    const known_agent_t *known = client->known;
    if (!known || client->spec.start->profile->permissions == AGENT_PROFILE__PERMISSIONS__ALLOW ||
        (known->asking_variable &&
         environment_get(&client->spec.environment, known->asking_variable))) {
        return "";
    }
    if (offers_mode(&client->options, known->asking_mode)) {
        say(client, known->asking_caveat);
        return known->asking_mode;
    }
    say(client, "This agent offers no mode that asks before it runs a command, so it may run "
                "commands without asking.");
    return "";
}

static const char *choose_mode(const client_t *client, const AgentSettings *settings)
{
    if (settings->plan_mode) {
        if (offers_mode(&client->options, PLAN)) {
            return PLAN;
        }
        if (client->known && offers_mode(&client->options, client->known->planning_mode)) {
            return client->known->planning_mode;
        }
        if (!client->options.plan_mode) {
            transcript_notice(client->spec.transcript,
                              "This agent has no plan mode, so it may change files.");
        }
    }
    return text_empty(settings->mode) ? asking_mode(client) : settings->mode;
}

/* The name of the first wanted setting, or NULL. */
static const char *first_wanted(const options_t *options)
{
    return json_object_iter_key(json_object_iter(options->wanted));
}

static void settle_first(const options_t *options)
{
    const char *name = first_wanted(options);
    json_object_set(options->applied, name, json_object_get(options->wanted, name));
    json_object_del(options->wanted, name);
}

/* What the agent is to be told: its own first value, for a setting that is wanted no longer. */
static const char *target_value(const options_t *options, const char *name)
{
    return text_or(wire_text(options->wanted, name), wire_text(options->defaults, name));
}

static void on_applied(client_t *client, json_t *result, const json_t *error)
{
    const options_t *options = &client->options;
    const char *name = first_wanted(options);
    if (error) {
        client_fail_with_error(client, error, target_value(options, name));
        return;
    }
    json_t *value = json_string(target_value(options, name));
    set_current_value(options, name, value);
    json_decref(value);
    take_list(options, result);
    settle_first(options);
    apply_next(client);
}

/* The agent judges the value: it may take names, such as a model's alias, that it does not list. */
static void request_change(client_t *client, const char *name, const char *value)
{
    const json_t *option = find_option(&client->options, name);
    if (!option && text_equal(name, MODE)) {
        client_request(client, "session/set_mode", on_applied, "{'sessionId':%s,'modeId':%s}",
                       client->conversation, value);
    } else if (!option && text_equal(name, MODEL)) {
        client_request(client, "session/set_model", on_applied, "{'sessionId':%s,'modelId':%s}",
                       client->conversation, value);
    } else {
        client_request(client, "session/set_config_option", on_applied,
                       "{'sessionId':%s,'configId':%s,'value':%s}", client->conversation,
                       text_or(wire_text(option, "id"), name), value);
    }
}

/* A task's code goes to a free, hosted model only if somebody has named that model. */
static bool refuse_fallback_model(client_t *client)
{
    const options_t *options = &client->options;
    if (!client->known || *wire_text(options->applied, MODEL) ||
        !known_agent_falls_back_on(client->known, current_value(options, MODEL))) {
        return false;
    }
    /* It offers others once it has a key. */
    FailureFacts facts = FAILURE_FACTS__INIT;
    facts.cause = FAILURE_FACTS__CAUSE__AUTHENTICATION_REQUIRED;
    const json_t *models = json_object_get(find_option(options, MODEL), "options");
    for (size_t i = 0; i < json_array_size(models); i++) {
        const char *model = wire_text(json_array_get(models, i), "value");
        if (!known_agent_falls_back_on(client->known, model)) {
            facts.cause = FAILURE_FACTS__CAUSE__MODEL_NOT_CHOSEN;
            facts.ref = current_value(options, MODEL);
        }
    }
    client->spec.events->on_failed(client->spec.context, &facts,
                                   "no model is named, and the agent's own is a free one");
    return true;
}

static void apply_next(client_t *client)
{
    const options_t *options = &client->options;
    for (const char *name = NULL; (name = first_wanted(options)); settle_first(options)) {
        const char *current = current_value(options, name);
        if (!json_object_get(options->defaults, name)) {
            json_object_set_new(options->defaults, name, json_string(current));
        }
        const char *target = target_value(options, name);
        if (*target && !text_equal(target, current)) {
            request_change(client, name, target);
            return;
        }
    }
    if (refuse_fallback_model(client)) {
        return;
    }
    bool lost = client->conversation_lost;
    client->conversation_lost = false;
    client->conversation_is_new = false;
    client->spec.events->on_ready(client->spec.context, client->conversation, lost);
}

/* Only a change is applied, so that a mode which a person chose through the agent stays. */
static void want(options_t *options, const char *name, const char *value)
{
    if (text_equal(value, wire_text(options->applied, name))) {
        json_object_del(options->wanted, name);
        return;
    }
    options->applied = options->applied ? options->applied : json_object();
    options->defaults = options->defaults ? options->defaults : json_object();
    options->wanted = options->wanted ? options->wanted : json_object();
    json_object_set_new(options->wanted, name, json_string(value));
}

void options_apply(client_t *client, const AgentSettings *settings)
{
    options_t *options = &client->options;
    client->driver.stage = FAILURE_FACTS__STAGE__CONFIGURE;
    const known_agent_t *known = client->known;
    if (known && known->trust_variable &&
        !environment_get(&client->spec.environment, known->trust_variable)) {
        say(client, known->distrust_notice);
    }
    /* The model goes first, because it decides which other values there are. */
    want(options, MODEL, settings->model);
    want(options, MODE, choose_mode(client, settings));
    options->plan_mode = settings->plan_mode;
    for (void *at = json_object_iter(options->applied); at;
         at = json_object_iter_next(options->applied, at)) {
        const char *name = json_object_iter_key(at);
        if (!text_equal(name, MODEL) && !text_equal(name, MODE)) {
            want(options, name, "");
        }
    }
    for (size_t i = 0; i < settings->n_config_options; i++) {
        want(options, settings->config_options[i]->key, settings->config_options[i]->value);
    }
    apply_next(client);
}
