#include "services/cli/storm/distil.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/storm/plan.h"

#include <sys/param.h>

enum {
    /* Below the usual five minutes, after which Slipway would fail the turn before its agent does.
     */
    LONGEST_SILENT_FAILURE_MS = 4 * 60 * 1000
};

/* 0 if it is not among the steps that a trace has room for. */
static int step_number(const Workflow *workflow, const char *step_id)
{
    for (size_t i = 0; i < MIN(workflow->n_steps, MAX_TRACE_STEPS); i++) {
        if (text_equal(workflow->steps[i]->id, step_id)) {
            return (int)i + 1;
        }
    }
    return 0;
}

static int first_move(const Workflow *workflow, int from, StepAction *const *actions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        switch (actions[i]->type) {
        case STEP_ACTION__TYPE__MOVE_TO_NEXT:
            return (size_t)from < MIN(workflow->n_steps, MAX_TRACE_STEPS) ? from + 1 : 0;
        case STEP_ACTION__TYPE__MOVE_TO_PREVIOUS:
            return from - 1;
        case STEP_ACTION__TYPE__MOVE_TO_STEP:
            return step_number(workflow, actions[i]->workflow_step_id);
        default:
            break;
        }
    }
    return 0;
}

TraceWorkflow *distil_workflow(arena_t *arena, const Workflow *workflow)
{
    TraceWorkflow *shape = PROTO_NEW(arena, trace_workflow);
    for (int number = 1; (size_t)number <= MIN(workflow->n_steps, MAX_TRACE_STEPS); number++) {
        const Step *real = workflow->steps[number - 1];
        TraceStep *step = PROTO_NEW(arena, trace_step);
        step->wip_limit = MIN(real->wip_limit, MAX_TRACE_WIP_LIMIT);
        step->completes = real->complete_task_on_enter && (size_t)number == workflow->n_steps;
        for (size_t i = 0; i < real->n_on_enter; i++) {
            step->auto_start |= real->on_enter[i]->type == STEP_ACTION__TYPE__AUTO_START_AGENT;
        }
        step->turn_start_step_number =
            first_move(workflow, number, real->on_turn_start, real->n_on_turn_start);
        int target = first_move(workflow, number, real->on_turn_complete, real->n_on_turn_complete);
        bool loops = target && target < number && shape->steps[target - 1]->auto_start;
        step->turn_complete_step_number = loops || real->auto_advance_requires_signal ? 0 : target;
        PROTO_PUSH(arena, shape, steps, step);
    }
    return shape;
}

/* A launch and its failure end in one decision, and so at one time. NULL if it did not fail. */
static const char *failure_of(const Activity *activity, const ActivityLaunch *launch)
{
    for (size_t i = 0; i < activity->n_events; i++) {
        const ActivityEvent *event = activity->events[i];
        if (event->kind == EVENT__KIND__FAILED && event->created_at == launch->finished_at) {
            return event->failure_cause;
        }
    }
    return NULL;
}

static TraceTurn__End end_of(const ActivityLaunch *launch, const char *cause)
{
    if (!launch->finished_at || (launch->completed && launch->answered)) {
        return TRACE_TURN__END__COMPLETED;
    }
    if (!cause) {
        return TRACE_TURN__END__CANCELLED;
    }
    int end = proto_enum_value(&trace_turn__end__descriptor, cause);
    return end >= TRACE_TURN__END__AGENT_EXITED ? (TraceTurn__End)end
                                                : TRACE_TURN__END__AGENT_ERROR;
}

static void add_turns(arena_t *arena, const distilling_t *setting, const Activity *activity,
                      TraceTask *task)
{
    for (size_t i = 0; i < activity->n_launches; i++) {
        const ActivityLaunch *launch = activity->launches[i];
        const char *cause = failure_of(activity, launch);
        if (i == 0 && task->repository_number && text_equal(cause, "branch_not_found")) {
            task->base_missing = true;
            continue;
        }
        TraceTurn *turn = PROTO_NEW(arena, trace_turn);
        int64_t until_us = launch->finished_at ? launch->finished_at : setting->end_us;
        int64_t duration_ms = launch->granted_at ? (until_us - launch->granted_at) / 1000 : 0;
        turn->duration_ms = (int32_t)MAX(0, MIN(duration_ms, MAX_TRACE_TURN_MS));
        turn->output_bytes =
            (int32_t)MIN(MAX(launch->output_bytes, launch->answered), MAX_TRACE_OUTPUT_BYTES);
        turn->end = end_of(launch, cause);
        if (turn->end >= TRACE_TURN__END__AGENT_EXITED && turn->output_bytes == 0) {
            turn->duration_ms = MIN(turn->duration_ms, LONGEST_SILENT_FAILURE_MS);
        }
        PROTO_PUSH(arena, task, turns, turn);
    }
}

/* The trace's workflow makes this move by itself. */
static bool is_automatic(const distilling_t *setting, const Activity *activity,
                         const ActivityEvent *move, int from, int to)
{
    if (move->cause != EVENT__CAUSE__ON_TURN_COMPLETE || !from ||
        setting->shape->steps[from - 1]->turn_complete_step_number != to) {
        return move->cause == EVENT__CAUSE__ON_TURN_START;
    }
    for (size_t i = 0; i < activity->n_launches; i++) {
        if (activity->launches[i]->finished_at == move->created_at &&
            !activity->launches[i]->completed) {
            return false;
        }
    }
    return true;
}

static TraceAction__Kind action_of(const ActivityEvent *event)
{
    switch (event->kind) {
    case EVENT__KIND__STARTED:
        return TRACE_ACTION__KIND__START;
    case EVENT__KIND__MESSAGE_SENT:
    case EVENT__KIND__CONTINUED:
    case EVENT__KIND__LINE_TYPED:
        return TRACE_ACTION__KIND__MESSAGE;
    case EVENT__KIND__MOVED:
        return TRACE_ACTION__KIND__MOVE;
    case EVENT__KIND__RECOVERY_STARTED:
        return TRACE_ACTION__KIND__RECOVER;
    case EVENT__KIND__ARCHIVED:
        return TRACE_ACTION__KIND__ARCHIVE;
    default:
        return TRACE_ACTION__KIND__NO_KIND;
    }
}

/* Returns the time of the first, or INT64_MAX. */
static int64_t add_actions(arena_t *arena, const distilling_t *setting, const Activity *activity,
                           TraceTask *task)
{
    int64_t first_us = INT64_MAX;
    int64_t at_ms = task->at_ms;
    int step = 0;
    for (size_t i = 0; i < activity->n_events; i++) {
        const ActivityEvent *event = activity->events[i];
        TraceAction__Kind kind = action_of(event);
        int from = step;
        bool moves = kind == TRACE_ACTION__KIND__MOVE;
        if (moves || event->kind == EVENT__KIND__CREATED) {
            step = step_number(setting->workflow, event->to_step_id);
        }
        if (!kind || (moves && (!step || is_automatic(setting, activity, event, from, step)))) {
            continue;
        }
        first_us = MIN(first_us, event->created_at);
        if (event->created_at > setting->end_us) {
            break;
        }
        /* An archive that was undone leaves no mark. */
        if (task->n_actions &&
            task->actions[task->n_actions - 1]->kind == TRACE_ACTION__KIND__ARCHIVE) {
            task->n_actions--;
        }
        TraceAction *action = PROTO_NEW(arena, trace_action);
        at_ms = MAX(at_ms, MIN((event->created_at - setting->origin_us) / 1000, MAX_TRACE_AT_MS));
        action->at_ms = at_ms;
        action->kind = kind;
        action->step_number = moves ? step : 0;
        action->prompt_bytes = MIN(event->prompt_bytes, MAX_TRACE_PROMPT_BYTES);
        PROTO_PUSH(arena, task, actions, action);
    }
    return first_us;
}

/* The history does not say how a creation asked for its start, so this is the way of asking that
 * has the same effects. */
static void choose_start(const distilling_t *setting, const Activity *activity,
                         int64_t first_action_us, TraceTask *task)
{
    bool triggered = false;
    for (size_t i = 0; i < activity->n_events; i++) {
        const ActivityEvent *event = activity->events[i];
        if (event->kind == EVENT__KIND__CREATED) {
            task->step_number = step_number(setting->workflow, event->to_step_id);
        }
        triggered = triggered || (event->cause == EVENT__CAUSE__ON_TURN_START &&
                                  event->created_at < first_action_us);
    }
    const TraceStep *step = setting->shape->steps[MAX(task->step_number, 1) - 1];
    bool launched = activity->n_launches && activity->launches[0]->cleared_at < first_action_us;
    if (!launched && !triggered) {
        bool in_line = !activity->admitted && first_action_us == INT64_MAX;
        task->start = in_line ? TRACE_TASK__START__AUTO : TRACE_TASK__START__NO_START;
        return;
    }
    task->start = TRACE_TASK__START__NOW;
    if (!triggered && step->turn_start_step_number) {
        if (task->step_number == plan_inferred_step(setting->shape, true)) {
            task->step_number = 0;
        } else if (step->auto_start) {
            task->start = TRACE_TASK__START__AUTO;
        }
    }
}

void distil_task(arena_t *arena, const distilling_t *setting, const Activity *activity,
                 TraceTask *task)
{
    task->priority = activity->priority;
    task->prompt_bytes = MIN(activity->prompt_bytes, MAX_TRACE_PROMPT_BYTES);
    add_turns(arena, setting, activity, task);
    choose_start(setting, activity, add_actions(arena, setting, activity, task), task);
    /* A task too long for a replay keeps its beginning. */
    while (task->n_actions && !plan_make(arena, setting->shape, task)) {
        task->n_actions /= 2;
    }
}
