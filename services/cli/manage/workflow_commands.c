#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/workflow.h"
#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/manage/workflow_files.h"

static const char *step_name(const Workflow *workflow, const char *id)
{
    const Step *step = workflow_step(workflow, id);
    return step ? step->name : "";
}

static void append_trait(buffer_t *text, const char *label, const char *value)
{
    buffer_printf(text, "%s%s%s", text->size > 0 ? "; " : "", label, value);
}

static void append_trigger(buffer_t *text, arena_t *arena, const Workflow *workflow,
                           const Step *step, trigger_t trigger)
{
    action_list_t actions = step_actions(step, trigger);
    if (*actions.count > 0) {
        append_trait(text, TRIGGER_NAMES[trigger], ":");
    }
    for (size_t i = 0; i < *actions.count; i++) {
        const StepAction *action = (*actions.items)[i];
        const char *target = text_or(step_name(workflow, action->workflow_step_id), action->mode);
        buffer_printf(text, "%s %s%s%s", i > 0 ? "," : "",
                      proto_enum_name(arena, &step_action__type__descriptor, action->type),
                      text_empty(target) ? "" : " ", target);
    }
}

static const char *describe_step(arena_t *arena, const Workflow *workflow, const Step *step)
{
    buffer_t text = {0};
    if (step->is_start_step) {
        append_trait(&text, "start step", "");
    }
    if (step->complete_task_on_enter) {
        append_trait(&text, "completes the task", "");
    }
    if (step->agent_profile) {
        append_trait(&text, "agent ", step->agent_profile->agent_name);
    }
    if (!text_empty(step->pull_from_step_id)) {
        append_trait(&text, "pulls from ", step_name(workflow, step->pull_from_step_id));
    }
    if (step->auto_advance_requires_signal) {
        append_trait(&text, "waits for step_complete", "");
    }
    for (trigger_t trigger = 0; trigger < TRIGGER_COUNT; trigger++) {
        append_trigger(&text, arena, workflow, step, trigger);
    }
    return buffer_finish(&text, arena);
}

static void print_workflow(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const Workflow *workflow = result;
    grid_t fields = {.arena = arena};
    grid_add_field(&fields, "Workflow", workflow->name);
    grid_add_field(&fields, "Id", workflow->id);
    grid_add_field(&fields, "Description", workflow->description);
    grid_add_field(&fields, "Agent",
                   workflow->agent_profile ? workflow->agent_profile->agent_name : "");
    grid_print(&fields);
    putchar('\n');

    grid_t steps = {.arena = arena, .has_heading = true};
    GRID_ROW(&steps, "STEP", "WIP LIMIT", "BEHAVIOUR");
    for (size_t i = 0; i < workflow->n_steps; i++) {
        const Step *step = workflow->steps[i];
        GRID_ROW(&steps, step->name,
                 step->wip_limit > 0 ? arena_printf(arena, "%d", step->wip_limit) : "-",
                 describe_step(arena, workflow, step));
    }
    grid_print(&steps);
}

static void print_workflows(invocation_t *invocation, const void *result)
{
    const WorkflowList *list = result;
    grid_t grid = {.arena = invocation->arena, .has_heading = true};
    GRID_ROW(&grid, "NAME", "STEPS");
    for (size_t i = 0; i < list->n_workflows; i++) {
        const Workflow *workflow = list->workflows[i];
        buffer_t steps = {0};
        for (size_t j = 0; j < workflow->n_steps; j++) {
            buffer_printf(&steps, "%s%s", j > 0 ? " → " : "", workflow->steps[j]->name);
        }
        GRID_ROW(&grid, workflow->name, buffer_finish(&steps, invocation->arena));
    }
    print_list(&grid, "No workflows.");
}

static void print_step(invocation_t *invocation, const void *result)
{
    const Step *step = result;
    output_line(invocation->arena, "Step %s is at position %d.", step->name, step->position);
}

static void print_step_deletion(invocation_t *invocation, const void *result)
{
    const StepDeletion *deletion = result;
    print_warnings(invocation->arena, deletion->warnings, deletion->n_warnings);
    output_line(invocation->arena, "Removed %s.", invocation_value(invocation, "STEP"));
}

static Problem *require_step_change(invocation_t *invocation, call_t *call)
{
    /* Two of the given fields say which step is meant. */
    return call->given_count > 2 ? NULL : usage_problem(invocation->arena, "nothing to change");
}

/* clang-format off */
#define WORKFLOW_PARAMETER {"WORKFLOW", .field = "workflow_id", .help = "The workflow's name or id"}
#define STEP_PARAMETER {"STEP", .field = "id", .help = "The step's name or id"}
#define FILE_PARAMETER {"FILE", .help = "A workflow file in YAML or JSON; - for standard input"}
#define STEP_SETTINGS \
    {"--position", "N", .field = "position", .help = "Its place among the steps, from 0"}, \
    {"--wip-limit", "N", .field = "wip_limit", .help = "The most tasks that it admits; 0 for any number"}, \
    {"--pull-from", "STEP", .field = "pull_from_step_id", .help = "The step that fills its free slots"}, \
    {"--prompt", "TEXT", .field = "prompt", .from_stdin = true, .help = "What its agent is told"}
/* clang-format on */

const command_t WORKFLOW_COMMANDS[] = {
    {
        "workflow list",
        "List the workflows",
        .operation = "list_workflows",
        .print = print_workflows,
    },
    {
        "workflow show",
        "Show a workflow's steps and what each does",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "get_workflow",
        .print = print_workflow,
    },
    {
        "workflow check",
        "Check a workflow file, without an instance",
        .parameters = PARAMETERS(FILE_PARAMETER),
        .offline = true,
        .run = workflow_files_check,
    },
    {
        "workflow import",
        "Add the workflows of a file, all or nothing",
        .parameters =
            PARAMETERS(FILE_PARAMETER, {"--replace", .field = "replace",
                                        .help = "Replace those that exist, rather than skip them"}),
        .operation = "import_workflows",
        .prepare = workflow_files_prepare_import,
        .print = workflow_files_print_import,
    },
    {
        "workflow export",
        "Print a workflow as a file: YAML, or JSON with --json",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "export_workflow",
        .run = workflow_files_export,
    },
    {
        "workflow update",
        "Rename or describe a workflow",
        .parameters =
            PARAMETERS(OBJECT_PARAMETER, {"--name", "NAME", .field = "name", .help = "A new name"},
                       {"--description", "TEXT", .field = "description", .help = "What it is for"}),
        .operation = "update_workflow",
        .prepare = require_change,
        .print = print_workflow,
    },
    {
        "workflow remove",
        "Delete a workflow that has no tasks",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "delete_workflow",
        .print = print_removed,
    },
    {
        "workflow add-step",
        "Add a step, by default as the last",
        .parameters =
            PARAMETERS(WORKFLOW_PARAMETER, {"NAME", .field = "name", .help = "The new step's name"},
                       STEP_SETTINGS),
        .operation = "create_step",
        .print = print_step,
    },
    {
        "workflow update-step",
        "Rename, move or limit a step",
        .parameters =
            PARAMETERS(WORKFLOW_PARAMETER, STEP_PARAMETER,
                       {"--name", "NAME", .field = "name", .help = "A new name"}, STEP_SETTINGS),
        .details = "For triggers and agents, export the workflow, edit the file and import it with "
                   "--replace.",
        .operation = "update_step",
        .prepare = require_step_change,
        .print = print_step,
    },
    {
        "workflow remove-step",
        "Delete a step, and move its tasks to another",
        .parameters = PARAMETERS(WORKFLOW_PARAMETER, STEP_PARAMETER,
                                 {"--move-to", "STEP", .field = "move_to_step_id",
                                  .help = "Where its tasks go, if it has any"}),
        .operation = "delete_step",
        .print = print_step_deletion,
    },
    {0},
};
