#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"

static const char *step_name(const Workflow *workflow, const char *id)
{
    for (size_t i = 0; i < workflow->n_steps; i++) {
        if (text_equal(workflow->steps[i]->id, id)) {
            return workflow->steps[i]->name;
        }
    }
    return id;
}

static void append_trigger(buffer_t *text, arena_t *arena, const Workflow *workflow,
                           const char *trigger, StepAction **actions, size_t count)
{
    if (count > 0) {
        buffer_printf(text, "%s%s:", text->size > 0 ? "; " : "", trigger);
    }
    for (size_t i = 0; i < count; i++) {
        const char *target =
            text_or(step_name(workflow, actions[i]->workflow_step_id), actions[i]->mode);
        buffer_printf(text, "%s %s%s%s", i > 0 ? "," : "",
                      proto_enum_name(arena, &step_action__type__descriptor, actions[i]->type),
                      text_empty(target) ? "" : " ", target);
    }
}

static const char *describe_step(arena_t *arena, const Workflow *workflow, const Step *step)
{
    buffer_t text = {0};
    if (step->is_start_step || step->complete_task_on_enter) {
        buffer_append_text(&text, step->is_start_step ? "start step" : "completes the task");
    }
    append_trigger(&text, arena, workflow, "on_enter", step->on_enter, step->n_on_enter);
    append_trigger(&text, arena, workflow, "on_turn_start", step->on_turn_start,
                   step->n_on_turn_start);
    append_trigger(&text, arena, workflow, "on_turn_complete", step->on_turn_complete,
                   step->n_on_turn_complete);
    append_trigger(&text, arena, workflow, "on_exit", step->on_exit, step->n_on_exit);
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
    {0},
};
