#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/document.h"
#include "common/workflow-file/inert.h"
#include "common/workflow-file/workflow.h"
#include "common/workflow-file/workflow_file.h"

#include <stdlib.h>

typedef struct {
    arena_t *arena;
    const Workflow *workflow;
    int version; /* the lowest that has every field written so far */
} writing_t;

/* Each of these leaves out a value that is the file's default. */
static void put_text(json_t *object, const char *key, const char *text)
{
    if (!text_empty(text)) {
        json_object_set_new(object, key, json_string(text));
    }
}

static void put_number(json_t *object, const char *key, int32_t number)
{
    if (number) {
        json_object_set_new(object, key, json_integer(number));
    }
}

static void put_flag(json_t *object, const char *key, bool flag)
{
    if (flag) {
        json_object_set_new(object, key, json_true());
    }
}

/* Takes the reference. */
static void put_container(json_t *object, const char *key, json_t *container)
{
    if (json_object_size(container) || json_array_size(container)) {
        json_object_set(object, key, container);
    }
    json_decref(container);
}

static void put_position(const writing_t *writing, json_t *object, const char *key,
                         const char *step_id)
{
    const Step *step = workflow_step(writing->workflow, step_id);
    if (step) {
        json_object_set_new(object, key, json_integer(step->position));
    }
}

static void put_profile(writing_t *writing, json_t *object, const ProfileChoice *choice)
{
    if (!choice) {
        return;
    }
    json_t *options = json_object();
    for (size_t i = 0; i < choice->n_config_options; i++) {
        json_object_set_new(options, choice->config_options[i]->key,
                            json_string(choice->config_options[i]->value));
        writing->version = 3;
    }
    json_t *profile = json_object();
    put_text(profile, "agent_name", choice->agent_name);
    put_text(profile, "model", choice->model);
    put_text(profile, "mode", choice->mode);
    put_container(profile, "config_options", options);
    put_container(object, "agent_profile", profile);
}

static void put_sessions(const writing_t *writing, json_t *object, const Step *step)
{
    if (step->session_target) {
        json_t *target = json_object();
        put_text(target, "kind",
                 proto_enum_name(writing->arena, &session_target__kind__descriptor,
                                 (int)step->session_target->kind));
        put_position(writing, target, "step_position", step->session_target->workflow_step_id);
        put_container(object, "session_target", target);
    }
    put_text(object, "profile_session_start_policy",
             step->profile_session_start_policy == STEP__START_POLICY__NEW ? "new" : "");
    put_text(object, "profile_session_end_policy",
             step->profile_session_end_policy == STEP__END_POLICY__PARK ? "park" : "");
}

static json_t *action_as_json(const writing_t *writing, const StepAction *action)
{
    json_t *config = json_object();
    put_position(writing, config, "step_position", action->workflow_step_id);
    put_text(config, "mode", action->mode);
    json_t *object = json_object();
    put_text(object, "type",
             proto_enum_name(writing->arena, &step_action__type__descriptor, (int)action->type));
    put_container(object, "config", config);
    return object;
}

/* The actions that run go back into the places that were kept for them. */
static json_t *trigger_as_json(const writing_t *writing, action_list_t actions, const json_t *kept)
{
    json_t *list = json_array();
    size_t next = 0;
    for (size_t i = 0; i < json_array_size(kept) || next < *actions.count; i++) {
        json_t *inert = json_array_get(kept, i);
        if (json_is_object(inert)) {
            json_array_append(list, inert);
        } else if (next < *actions.count) {
            json_array_append_new(list, action_as_json(writing, (*actions.items)[next++]));
        }
    }
    return list;
}

static void put_events_and_inert_parts(const writing_t *writing, json_t *object, const Step *step)
{
    json_t *inert = inert_load(step);
    json_t *kept = json_object_get(inert, "events");
    json_t *events = json_object();
    for (trigger_t trigger = 0; trigger < TRIGGER_COUNT; trigger++) {
        const char *name = TRIGGER_NAMES[trigger];
        put_container(
            events, name,
            trigger_as_json(writing, step_actions(step, trigger), json_object_get(kept, name)));
        json_object_del(kept, name);
    }
    json_object_update(events, kept);
    json_object_del(inert, "events");
    json_object_update(object, inert);
    put_container(object, "events", events);
    json_decref(inert);
}

static json_t *step_as_json(writing_t *writing, const Step *step)
{
    json_t *object = json_pack("{s:s, s:i}", "name", step->name, "position", step->position);
    put_text(object, "color", step->color);
    put_flag(object, "is_start_step", step->is_start_step);
    put_number(object, "wip_limit", step->wip_limit);
    put_position(writing, object, "pull_from_step_position", step->pull_from_step_id);
    put_profile(writing, object, step->agent_profile);
    put_text(object, "prompt", step->prompt);
    put_flag(object, "auto_advance_requires_signal", step->auto_advance_requires_signal);
    put_flag(object, "cancel_triggers_turn_complete", step->cancel_triggers_turn_complete);
    /* Always written, because readers of version 2 may require it. */
    json_object_set_new(object, "complete_task_on_enter",
                        json_boolean(step->complete_task_on_enter));
    put_sessions(writing, object, step);
    put_number(object, "auto_archive_after_hours", step->auto_archive_after_hours);
    put_flag(object, "allow_manual_move", step->allow_manual_move);
    put_flag(object, "show_in_command_panel", step->show_in_command_panel);
    put_events_and_inert_parts(writing, object, step);
    return object;
}

const char *workflow_file_write(arena_t *arena, const Workflow *workflow, file_syntax_t syntax)
{
    writing_t writing = {.arena = arena, .workflow = workflow, .version = 2};
    json_t *object = json_object();
    put_text(object, "name", workflow->name);
    put_text(object, "description", workflow->description);
    put_text(object, "prompt", workflow->prompt);
    put_profile(&writing, object, workflow->agent_profile);
    json_t *steps = json_array();
    for (size_t i = 0; i < workflow->n_steps; i++) {
        json_array_append_new(steps, step_as_json(&writing, workflow->steps[i]));
    }
    put_container(object, "steps", steps);
    json_t *file = json_pack("{s:i, s:s, s:[o]}", "version", writing.version, "type",
                             WORKFLOW_FILE_TYPE, "workflows", object);
    char *json = syntax == FILE_AS_JSON ? json_dumps(file, JSON_INDENT(2)) : NULL;
    const char *text = json ? arena_printf(arena, "%s\n", json) : document_write_yaml(arena, file);
    free(json);
    json_decref(file);
    return text;
}
