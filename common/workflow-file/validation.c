#include "common/workflow-file/validation.h"

#include "common/base/buffer.h"
#include "common/base/checks.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/inert.h"
#include "common/workflow-file/workflow.h"

enum {
    MAX_DESCRIPTION_BYTES = 64 << 10,
    MAX_SETTING_BYTES = 255,
    MAX_CONFIG_OPTIONS = 64,
    MAX_WIP_LIMIT = 1000000,
    MAX_ARCHIVE_HOURS = 1000000,
    MAX_WARNINGS = 500,
};

typedef struct {
    arena_t *arena;
    const Workflow *workflow;
    const Step *step;
    workflow_fault_t fault;
} validation_t;

/* Keeps the first problem. `problem` may be NULL. */
static void note(validation_t *validation, const void *at, Problem *problem)
{
    if (problem && !validation->fault.problem) {
        validation->fault = (workflow_fault_t){problem, validation->step, at};
    }
}

static void validate_profile(validation_t *validation, const ProfileChoice *choice)
{
    if (!choice) {
        return;
    }
    arena_t *arena = validation->arena;
    const char *options = "agent_profile.config_options";
    note(validation, &choice->agent_name,
         check_name(arena, "agent_profile.agent_name", choice->agent_name));
    note(validation, &choice->model,
         check_line(arena, "agent_profile.model", choice->model, MAX_SETTING_BYTES));
    note(validation, &choice->mode,
         check_line(arena, "agent_profile.mode", choice->mode, MAX_SETTING_BYTES));
    if (choice->n_config_options > MAX_CONFIG_OPTIONS) {
        note(validation, &choice->config_options,
             problem_invalid(arena, options, "%s can have at most %d options", options,
                             MAX_CONFIG_OPTIONS));
    }
    for (size_t i = 0; i < choice->n_config_options; i++) {
        const ProfileChoice__ConfigOptionsEntry *option = choice->config_options[i];
        note(validation, &choice->config_options,
             FIRST_PROBLEM(check_line(arena, options, option->key, MAX_SETTING_BYTES),
                           check_line(arena, options, option->value, MAX_SETTING_BYTES)));
    }
}

static Problem *misplaced_action(arena_t *arena, trigger_t trigger, StepAction__Type type)
{
    const ProtobufCEnumDescriptor *types = &step_action__type__descriptor;
    const char *field = TRIGGER_NAMES[trigger];
    buffer_t hint = {0};
    for (size_t i = 0; i < types->n_values; i++) {
        if (trigger_allows(trigger, (StepAction__Type)types->values[i].value)) {
            buffer_printf(&hint, "%s %s", hint.size ? "," : "It can run",
                          proto_enum_name(arena, types, types->values[i].value));
        }
    }
    buffer_append_text(&hint, ".");
    const char *name = text_or(proto_enum_name(arena, types, (int)type), "an action with no type");
    return problem_with_hint(problem_invalid(arena, field, "%s cannot run %s", field, name),
                             buffer_finish(&hint, arena));
}

static Problem *check_action(arena_t *arena, trigger_t trigger, const StepAction *action)
{
    const char *field = TRIGGER_NAMES[trigger];
    if (!trigger_allows(trigger, action->type)) {
        return misplaced_action(arena, trigger, action->type);
    }
    if (action->type != STEP_ACTION__TYPE__MOVE_TO_STEP && !text_empty(action->workflow_step_id)) {
        return problem_invalid(arena, field, "in %s, only move_to_step takes a step", field);
    }
    bool sets_mode = action->type == STEP_ACTION__TYPE__SET_SESSION_MODE;
    if (sets_mode == text_blank(action->mode)) {
        return problem_invalid(arena, field, "in %s, %s a mode", field,
                               sets_mode ? "set_session_mode needs"
                                         : "only set_session_mode takes");
    }
    return check_line(arena, "mode", action->mode, MAX_SETTING_BYTES);
}

static void validate_actions(validation_t *validation, trigger_t trigger)
{
    action_list_t actions = step_actions(validation->step, trigger);
    for (size_t i = 0; i < *actions.count && !validation->fault.problem; i++) {
        const StepAction *action = (*actions.items)[i];
        note(validation, action, check_action(validation->arena, trigger, action));
        if (i == MAX_TRIGGER_ACTIONS) {
            note(validation, action,
                 problem_invalid(validation->arena, TRIGGER_NAMES[trigger],
                                 "a trigger can have at most %d actions", MAX_TRIGGER_ACTIONS));
        }
    }
}

static void validate_identity(validation_t *validation, size_t index)
{
    arena_t *arena = validation->arena;
    const Step *step = validation->step;
    note(validation, &step->name, check_name(arena, "name", step->name));
    note(validation, &step->position, check_range(arena, "position", step->position, 0, INT32_MAX));
    for (size_t i = 0; i < index; i++) {
        const Step *earlier = validation->workflow->steps[i];
        if (text_equal(earlier->name, step->name)) {
            Problem *taken =
                problem_new(arena, 409, "name_taken", "two steps are named \"%s\"", step->name);
            taken->field = "name";
            note(validation, &step->name, taken);
        }
        if (earlier->position == step->position) {
            note(validation, &step->position,
                 problem_invalid(arena, "position", "step \"%s\" also has position %d",
                                 earlier->name, step->position));
        }
    }
}

static void validate_settings(validation_t *validation)
{
    arena_t *arena = validation->arena;
    const Step *step = validation->step;
    note(validation, &step->color, check_line(arena, "color", step->color, MAX_SETTING_BYTES));
    note(validation, &step->prompt, check_text(arena, "prompt", step->prompt, MAX_WORKFLOW_BYTES));
    note(validation, &step->wip_limit,
         check_range(arena, "wip_limit", step->wip_limit, 0, MAX_WIP_LIMIT));
    note(validation, &step->auto_archive_after_hours,
         check_range(arena, "auto_archive_after_hours", step->auto_archive_after_hours, 0,
                     MAX_ARCHIVE_HOURS));
    validate_profile(validation, step->agent_profile);
    const SessionTarget *target = step->session_target;
    if (target && target->kind != SESSION_TARGET__KIND__STEP &&
        (target->kind != SESSION_TARGET__KIND__INITIAL || !text_empty(target->workflow_step_id))) {
        note(validation, target,
             check_fault(arena, "session_target",
                         "must have the kind initial and no step, or the kind step and one"));
    }
    for (trigger_t trigger = 0; trigger < TRIGGER_COUNT; trigger++) {
        validate_actions(validation, trigger);
    }
}

static void validate_links(validation_t *validation)
{
    const Workflow *workflow = validation->workflow;
    const Step *step = validation->step;
    step_link_t *links = NULL;
    size_t count = step_links(validation->arena, step, &links);
    for (size_t i = 0; i < count && !validation->fault.problem; i++) {
        if (!workflow_step(workflow, *links[i].step_id)) {
            note(validation, links[i].step_id,
                 problem_invalid(validation->arena, links[i].field,
                                 "%s must name a step of the workflow, not \"%s\"", links[i].field,
                                 text_cut(validation->arena, *links[i].step_id, MAX_NAME_BYTES)));
        }
    }
    const Step *feeder = workflow_step(workflow, step->pull_from_step_id);
    for (size_t hops = 0; feeder && feeder != step && hops < workflow->n_steps; hops++) {
        feeder = workflow_step(workflow, feeder->pull_from_step_id);
    }
    if (feeder == step) {
        note(validation, &step->pull_from_step_id,
             problem_invalid(validation->arena, "pull_from_step_id",
                             "the feeders form a cycle, so the step would pull from itself"));
    }
}

Problem *workflow_check_step_count(arena_t *arena, size_t count)
{
    if (count == 0 || count > MAX_WORKFLOW_STEPS) {
        return problem_invalid(arena, "steps", "a workflow must have from 1 to %d steps",
                               MAX_WORKFLOW_STEPS);
    }
    return NULL;
}

workflow_fault_t workflow_validate(arena_t *arena, const Workflow *workflow)
{
    validation_t validation = {.arena = arena, .workflow = workflow};
    note(&validation, &workflow->name, check_name(arena, "name", workflow->name));
    note(&validation, &workflow->description,
         check_text(arena, "description", workflow->description, MAX_DESCRIPTION_BYTES));
    note(&validation, &workflow->prompt,
         check_text(arena, "prompt", workflow->prompt, MAX_WORKFLOW_BYTES));
    validate_profile(&validation, workflow->agent_profile);
    note(&validation, &workflow->steps, workflow_check_step_count(arena, workflow->n_steps));
    if (workflow__get_packed_size(workflow) > MAX_WORKFLOW_BYTES) {
        note(&validation, &workflow->steps,
             problem_invalid(arena, "steps", "a workflow with its prompts must fit in %d bytes",
                             MAX_WORKFLOW_BYTES));
    }
    for (size_t i = 0; i < workflow->n_steps && !validation.fault.problem; i++) {
        validation.step = workflow->steps[i];
        validate_identity(&validation, i);
        validate_settings(&validation);
    }
    /* Only once names are known to be sound can steps be found by them. */
    for (size_t i = 0; i < workflow->n_steps && !validation.fault.problem; i++) {
        validation.step = workflow->steps[i];
        validate_links(&validation);
    }
    workflow_fault_t fault = validation.fault;
    if (fault.step && fault.at != &fault.step->name) {
        fault.problem->detail =
            arena_printf(arena, "step \"%s\": %s", fault.step->name, fault.problem->detail);
    }
    return fault;
}

void warnings_add(arena_t *arena, warnings_t *warnings, const char *format, ...)
{
    if (warnings->count > MAX_WARNINGS) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *text = warnings->count < MAX_WARNINGS ? arena_vprintf(arena, format, arguments)
                                                      : "further warnings are left out";
    va_end(arguments);
    ARENA_PUSH(arena, warnings->texts, warnings->count, text);
}

void workflow_warn(arena_t *arena, const Workflow *workflow, warnings_t *warnings)
{
    for (size_t i = 0; i < workflow->n_steps; i++) {
        const Step *step = workflow->steps[i];
        const char *place =
            arena_printf(arena, "workflow \"%s\", step \"%s\"", workflow->name, step->name);
        const char **parts = NULL;
        size_t count = inert_describe(arena, step, &parts);
        for (size_t part = 0; part < count; part++) {
            warnings_add(arena, warnings, "%s: %s is kept for export, but will not run", place,
                         parts[part]);
        }
        if (!text_empty(step->pull_from_step_id) && step->wip_limit == 0) {
            warnings_add(arena, warnings, "%s: without a wip_limit it pulls no tasks", place);
        }
        if (step->complete_task_on_enter && i + 1 < workflow->n_steps) {
            warnings_add(arena, warnings, "%s: complete_task_on_enter works only on the last step",
                         place);
        }
    }
}
