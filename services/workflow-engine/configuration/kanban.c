#include "services/workflow-engine/configuration/kanban.h"

#include "common/base/proto.h"

static Step *insert_step(edit_t *edit, Workflow *workflow, const char *name, const char *color)
{
    Step *step = PROTO_NEW(edit->arena, step);
    step->id = edit_new_id(edit);
    step->workflow_id = workflow->id;
    step->name = name;
    step->position = (int32_t)workflow->n_steps;
    step->color = color;
    step->profile_session_start_policy = STEP__START_POLICY__REUSE;
    step->profile_session_end_policy = STEP__END_POLICY__COMPLETE;
    step->allow_manual_move = true;
    PROTO_PUSH(edit->arena, workflow, steps, step);
    edit_write(edit, WRITE_INSERT, step);
    return step;
}

static StepAction *action(arena_t *arena, StepAction__Type type)
{
    StepAction *made = PROTO_NEW(arena, step_action);
    made->type = type;
    return made;
}

void kanban_insert(edit_t *edit, const Workspace *workspace)
{
    arena_t *arena = edit->arena;
    Workflow *workflow = PROTO_NEW(arena, workflow);
    workflow->id = workspace->default_workflow_id;
    workflow->workspace_id = workspace->id;
    workflow->name = "Kanban";
    workflow->description = "An agent works on a task, and a person reviews the result.";
    workflow->created_at = workspace->created_at;
    edit_write(edit, WRITE_INSERT, workflow);

    Step *backlog = insert_step(edit, workflow, "Backlog", "bg-neutral-400");
    Step *in_progress = insert_step(edit, workflow, "In Progress", "bg-blue-500");
    Step *review = insert_step(edit, workflow, "Review", "bg-yellow-500");
    Step *done = insert_step(edit, workflow, "Done", "bg-green-500");

    StepAction *to_review = action(arena, STEP_ACTION__TYPE__MOVE_TO_STEP);
    to_review->workflow_step_id = review->id;
    backlog->is_start_step = true;
    PROTO_PUSH(arena, backlog, on_turn_start, action(arena, STEP_ACTION__TYPE__MOVE_TO_NEXT));
    PROTO_PUSH(arena, backlog, on_turn_complete, to_review);
    PROTO_PUSH(arena, in_progress, on_enter, action(arena, STEP_ACTION__TYPE__AUTO_START_AGENT));
    PROTO_PUSH(arena, in_progress, on_turn_complete,
               action(arena, STEP_ACTION__TYPE__MOVE_TO_NEXT));
    PROTO_PUSH(arena, review, on_turn_start, action(arena, STEP_ACTION__TYPE__MOVE_TO_PREVIOUS));
    done->complete_task_on_enter = true;
}
