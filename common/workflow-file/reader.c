#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/inert.h"
#include "common/workflow-file/pasting.h"
#include "common/workflow-file/reading.h"
#include "common/workflow-file/validation.h"
#include "common/workflow-file/workflow.h"
#include "common/workflow-file/workflow_file.h"

#include <strings.h>

#include <string.h>

enum {
    LATEST_VERSION = 3,
    MAX_WORKFLOWS_IN_FILE = 200
};

static const char *const STEP_FIELDS[] = {"name",
                                          "position",
                                          "color",
                                          "prompt",
                                          "events",
                                          "is_start_step",
                                          "wip_limit",
                                          "pull_from_step_position",
                                          "agent_profile",
                                          "auto_advance_requires_signal",
                                          "cancel_triggers_turn_complete",
                                          "complete_task_on_enter",
                                          "session_target",
                                          "profile_session_start_policy",
                                          "profile_session_end_policy",
                                          "auto_archive_after_hours",
                                          "allow_manual_move",
                                          "show_in_command_panel",
                                          "stage_type",
                                          "disable_unclassified_fallback"};

static const char *const INERT_STEP_FIELDS[] = {"stage_type", "disable_unclassified_fallback"};

static void read_own_name(reading_t *reading, const node_t *map, const char **name)
{
    read_text(reading, read_required(reading, map, "name"), name);
    *name = text_trim(reading->arena, *name);
}

static ProfileChoice *read_profile(reading_t *reading, const node_t *node)
{
    const node_t *map = read_map(reading, node, "profile field",
                                 NAMES_OF("agent_name", "model", "mode", "config_options"));
    if (!map || map->count == 0) {
        return NULL;
    }
    ProfileChoice *choice = PROTO_NEW(reading->arena, profile_choice);
    read_text(reading, read_required(reading, map, "agent_name"), &choice->agent_name);
    choice->agent_name = text_trim(reading->arena, choice->agent_name);
    read_text(reading, node_member(map, "model"), &choice->model);
    read_text(reading, node_member(map, "mode"), &choice->mode);
    const node_t *options = read_kind(reading, node_member(map, "config_options"), NODE_MAP);
    reading_remember(reading, (const void *)&choice->config_options, options);
    for (size_t i = 0; options && i < options->count; i++) {
        ProfileChoice__ConfigOptionsEntry *option =
            PROTO_NEW(reading->arena, profile_choice__config_options_entry);
        option->key = options->children[i]->key;
        read_text(reading, options->children[i], &option->value);
        PROTO_PUSH(reading->arena, choice, config_options, option);
    }
    return choice;
}

static SessionTarget *read_session_target(reading_t *reading, const node_t *node,
                                          const Workflow *workflow)
{
    const node_t *map =
        read_map(reading, node, "session target field", NAMES_OF("kind", "step_position"));
    if (!map || map->count == 0) {
        return NULL;
    }
    SessionTarget *target = PROTO_NEW(reading->arena, session_target);
    reading_remember(reading, target, map);
    const char *kind = read_name(reading, read_required(reading, map, "kind"), "kind",
                                 NAMES_OF("initial", "step"));
    target->kind = proto_enum_value(&session_target__kind__descriptor, kind);
    const node_t *position = target->kind == SESSION_TARGET__KIND__STEP
                                 ? read_required(reading, map, "step_position")
                                 : node_member(map, "step_position");
    read_step_position(reading, position, workflow, &target->workflow_step_id);
    return target;
}

/* The first of the choices is the default. */
static int read_policy(reading_t *reading, const node_t *node, const ProtobufCEnumDescriptor *type,
                       names_t choices)
{
    bool absent = !node || (node->kind == NODE_SCALAR && text_empty(node->text));
    return proto_enum_value(type, absent ? choices.names[0]
                                         : read_name(reading, node, "choice", choices));
}

/* All of a step that does not depend on the others. */
static Step *read_step(reading_t *reading, const node_t *node)
{
    const node_t *map = read_map(reading, node, "step field", NAMES(STEP_FIELDS));
    Step *step = PROTO_NEW(reading->arena, step);
    reading_remember(reading, step, node);
    read_own_name(reading, map, &step->name);
    read_integer(reading, read_required(reading, map, "position"), &step->position);
    read_text(reading, node_member(map, "color"), &step->color);
    read_text(reading, node_member(map, "prompt"), &step->prompt);
    read_integer(reading, node_member(map, "wip_limit"), &step->wip_limit);
    read_integer(reading, node_member(map, "auto_archive_after_hours"),
                 &step->auto_archive_after_hours);
    step->agent_profile = read_profile(reading, node_member(map, "agent_profile"));
    step->is_start_step = read_flag(reading, node_member(map, "is_start_step"));
    step->auto_advance_requires_signal =
        read_flag(reading, node_member(map, "auto_advance_requires_signal"));
    step->cancel_triggers_turn_complete =
        read_flag(reading, node_member(map, "cancel_triggers_turn_complete"));
    step->complete_task_on_enter = read_flag(reading, node_member(map, "complete_task_on_enter"));
    step->allow_manual_move = read_flag(reading, node_member(map, "allow_manual_move"));
    step->show_in_command_panel = read_flag(reading, node_member(map, "show_in_command_panel"));
    step->profile_session_start_policy =
        read_policy(reading, node_member(map, "profile_session_start_policy"),
                    &step__start_policy__descriptor, NAMES_OF("reuse", "new"));
    step->profile_session_end_policy =
        read_policy(reading, node_member(map, "profile_session_end_policy"),
                    &step__end_policy__descriptor, NAMES_OF("complete", "park"));
    return step;
}

static void read_step_links(reading_t *reading, const node_t *map, const Workflow *workflow,
                            Step *step)
{
    json_t *inert = inert_load(step);
    read_events(reading, node_member(map, "events"), workflow, step,
                json_object_get(inert, "events"));
    for (size_t i = 0; i < COUNT_OF(INERT_STEP_FIELDS); i++) {
        const node_t *value = node_member(map, INERT_STEP_FIELDS[i]);
        if (value) {
            json_object_set_new(inert, INERT_STEP_FIELDS[i], node_to_json(value));
        }
    }
    inert_store(reading->arena, step, inert);
    read_step_position(reading, node_member(map, "pull_from_step_position"), workflow,
                       &step->pull_from_step_id);
    step->session_target =
        read_session_target(reading, node_member(map, "session_target"), workflow);
}

/* Version 1 has no complete_task_on_enter, and goes by the last step's name. */
static void infer_completion(const reading_t *reading, Step *last)
{
    static const char *const FINAL_NAMES[] = {"done", "complete", "completed", "approved"};
    if (node_member(reading_origin(reading, last, NULL), "complete_task_on_enter")) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(FINAL_NAMES); i++) {
        last->complete_task_on_enter |= strcasecmp(last->name, FINAL_NAMES[i]) == 0;
    }
}

static void validate(reading_t *reading, const node_t *node, const Workflow *workflow)
{
    if (reading->problem) {
        return;
    }
    workflow_fault_t fault = workflow_validate(reading->arena, workflow);
    if (fault.problem) {
        node = reading_origin(reading, fault.at, reading_origin(reading, fault.step, node));
        reading_refuse(reading, node, fault.problem->hint, "%s", fault.problem->detail);
    }
}

static Workflow *read_workflow(reading_t *reading, const node_t *node, int32_t version)
{
    arena_t *arena = reading->arena;
    const node_t *map =
        read_map(reading, node, "workflow field",
                 NAMES_OF("name", "description", "prompt", "agent_profile", "steps"));
    Workflow *workflow = PROTO_NEW(arena, workflow);
    read_own_name(reading, map, &workflow->name);
    read_text(reading, node_member(map, "description"), &workflow->description);
    read_text(reading, node_member(map, "prompt"), &workflow->prompt);
    workflow->agent_profile = read_profile(reading, node_member(map, "agent_profile"));
    const node_t *steps = read_kind(reading, read_required(reading, map, "steps"), NODE_LIST);
    const Problem *miscounted = steps ? workflow_check_step_count(arena, steps->count) : NULL;
    if (miscounted) {
        reading_refuse(reading, steps, NULL, "%s", miscounted->detail);
    }
    if (!steps || reading->problem) {
        return workflow;
    }
    for (size_t i = 0; i < steps->count; i++) {
        Step *step = read_step(reading, steps->children[i]);
        PROTO_PUSH(arena, workflow, steps, step);
        step_claim_start(workflow, step);
    }
    workflow_sort_steps(workflow);
    /* A position that is used twice would otherwise show as a move to one that is missing. */
    validate(reading, node, workflow);
    for (size_t i = 0; i < workflow->n_steps && !reading->problem; i++) {
        Step *step = workflow->steps[i];
        read_step_links(reading, reading_origin(reading, step, NULL), workflow, step);
    }
    if (version == 1) {
        infer_completion(reading, workflow->steps[workflow->n_steps - 1]);
    }
    validate(reading, node, workflow);
    return workflow;
}

static int32_t read_heading(reading_t *reading, const node_t *file)
{
    int32_t *version = ARENA_NEW(reading->arena, int32_t);
    const node_t *node = read_required(reading, file, "version");
    read_integer(reading, node, version);
    if (node && (*version < 1 || *version > LATEST_VERSION)) {
        reading_refuse(reading, node, NULL, "expected a version from 1 to %d, not %d",
                       LATEST_VERSION, *version);
    }
    read_name(reading, read_required(reading, file, "type"), "file type",
              NAMES_OF(WORKFLOW_FILE_TYPE));
    return *version;
}

static WorkflowList *read_file(reading_t *reading, const node_t *root)
{
    const node_t *file = read_map(reading, root, "field", NAMES_OF("version", "type", "workflows"));
    int32_t version = read_heading(reading, file);
    const node_t *items = read_kind(reading, read_required(reading, file, "workflows"), NODE_LIST);
    if (items && (items->count == 0 || items->count > MAX_WORKFLOWS_IN_FILE)) {
        reading_refuse(reading, items, NULL, "expected from 1 to %d workflows",
                       MAX_WORKFLOWS_IN_FILE);
    }
    WorkflowList *list = PROTO_NEW(reading->arena, workflow_list);
    for (size_t i = 0; items && i < items->count && !reading->problem; i++) {
        reading->origin_count = 0;
        reading->origins = NULL;
        Workflow *workflow = read_workflow(reading, items->children[i], version);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (text_equal(list->workflows[earlier]->name, workflow->name)) {
                reading_refuse(reading, items->children[i], NULL, "two workflows are named \"%s\"",
                               workflow->name);
            }
        }
        PROTO_PUSH(reading->arena, list, workflows, workflow);
    }
    return list;
}

static Problem *read_document(arena_t *arena, ProtobufCBinaryData file, WorkflowList **workflows)
{
    node_t *root = NULL;
    Problem *problem = document_parse(arena, file, &root);
    if (problem || !root) {
        return problem ? problem : document_problem(arena, 1, "the file is empty");
    }
    reading_t reading = {.arena = arena};
    *workflows = read_file(&reading, root);
    return reading.problem;
}

/* The cause behind the problem, if that is how the file was copied, or else the problem. */
static Problem *trace_to_pasting(arena_t *arena, ProtobufCBinaryData file, Problem *problem)
{
    const char *text = arena_copy(arena, file.len ? (const char *)file.data : "", file.len);
    Problem *fence = pasting_find_fence(arena, text);
    Problem *space = pasting_find_no_break_space(arena, text, problem->line_number);
    if (fence || !space) {
        return fence ? fence : problem;
    }
    /* A prompt may have such spaces by right. They are to blame only if plain ones would help. */
    const char *mended = pasting_with_plain_spaces(arena, text);
    WorkflowList *unused = NULL;
    const Problem *remaining =
        read_document(arena, (ProtobufCBinaryData){strlen(mended), (uint8_t *)mended}, &unused);
    return remaining && text_equal(remaining->detail, problem->detail) ? problem : space;
}

Problem *workflow_file_read(arena_t *arena, ProtobufCBinaryData file, WorkflowList **workflows)
{
    if (file.len > WORKFLOW_FILE_MAX_BYTES) {
        return problem_new(arena, 413, "invalid_workflow_file",
                           "a workflow file must be at most %d bytes long",
                           WORKFLOW_FILE_MAX_BYTES);
    }
    Problem *problem = read_document(arena, file, workflows);
    return problem ? trace_to_pasting(arena, file, problem) : NULL;
}
