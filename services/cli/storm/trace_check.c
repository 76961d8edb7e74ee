#include "common/api/storm.h"
#include "common/base/checks.h"
#include "services/cli/storm/plan.h"

#include <inttypes.h>

static Problem *check_room(arena_t *arena, size_t count, int most, const char *things)
{
    return count < (size_t)most
               ? NULL
               : problem_invalid(arena, "", "a trace has at most %d %s", most, things);
}

static Problem *check_step(arena_t *arena, const TraceWorkflow *workflow, int number)
{
    const TraceStep *step = workflow->steps[number - 1];
    int count = (int)workflow->n_steps;
    int target = step->turn_complete_step_number;
    Problem *problem = FIRST_PROBLEM(
        check_range(arena, "wip_limit", step->wip_limit, 0, MAX_TRACE_WIP_LIMIT),
        check_range(arena, "turn_start_step_number", step->turn_start_step_number, 0, count),
        check_range(arena, "turn_complete_step_number", target, 0, count),
        check_fault(arena, "completes",
                    step->completes && number < count ? "is only for the last step" : NULL));
    if (!problem && target && target < number && workflow->steps[target - 1]->auto_start) {
        problem = check_fault(arena, "turn_complete_step_number",
                              "leads back to a step that starts by itself, which could never end");
    }
    if (problem) {
        problem->detail = arena_printf(arena, "in step %d, %s", number, problem->detail);
    }
    return problem;
}

Problem *trace_check_workflow(arena_t *arena, const trace_t *trace, const TraceWorkflow *workflow)
{
    if (workflow->n_steps < 1 || workflow->n_steps > MAX_TRACE_STEPS) {
        return problem_invalid(arena, "steps", "a workflow has 1 to %d steps", MAX_TRACE_STEPS);
    }
    Problem *problem = check_room(arena, trace->workflow_count, MAX_TRACE_WORKFLOWS, "workflows");
    for (int number = 1; !problem && number <= (int)workflow->n_steps; number++) {
        problem = check_step(arena, workflow, number);
    }
    return problem;
}

Problem *trace_check_repository(arena_t *arena, const trace_t *trace,
                                const TraceRepository *repository)
{
    return FIRST_PROBLEM(
        check_room(arena, trace->repository_count, MAX_TRACE_REPOSITORIES, "repositories"),
        check_range(arena, "files", repository->files, 1, MAX_SYNTHETIC_FILES));
}

static Problem *check_time(arena_t *arena, int64_t at_ms, int64_t earliest_ms, const char *whose)
{
    if (at_ms < 0 || at_ms > MAX_TRACE_AT_MS) {
        return problem_invalid(arena, "at_ms",
                               "at_ms must be from 0 to %" PRId64 ", which is a year",
                               MAX_TRACE_AT_MS);
    }
    return at_ms >= earliest_ms
               ? NULL
               : problem_invalid(arena, "at_ms", "at_ms %" PRId64 " is before %s %" PRId64, at_ms,
                                 whose, earliest_ms);
}

static Problem *check_reference(arena_t *arena, const char *noun, int number, size_t count)
{
    return number >= 0 && (size_t)number <= count
               ? NULL
               : problem_invalid(arena, "", "no earlier line defines %s %d", noun, number);
}

static Problem *check_turns(arena_t *arena, const TraceTask *task)
{
    if (task->n_turns > MAX_SCRIPT_TURNS) {
        return problem_invalid(arena, "turns", "a task has at most %d turns", MAX_SCRIPT_TURNS);
    }
    for (size_t i = 0; i < task->n_turns; i++) {
        TraceTurn *turn = task->turns[i];
        turn->end = turn->end ? turn->end : TRACE_TURN__END__COMPLETED;
        Problem *problem = FIRST_PROBLEM(
            check_range(arena, "duration_ms", turn->duration_ms, 0, MAX_TRACE_TURN_MS),
            check_range(arena, "output_bytes", turn->output_bytes, 0, MAX_TRACE_OUTPUT_BYTES));
        if (problem) {
            problem->detail = arena_printf(arena, "in turn %zu, %s", i + 1, problem->detail);
            return problem;
        }
    }
    return NULL;
}

static Problem *check_action(arena_t *arena, const TraceTask *task, size_t index, int step_count)
{
    const TraceAction *action = task->actions[index];
    bool moves = action->kind == TRACE_ACTION__KIND__MOVE;
    /* Of the others, a second copy is no duplicate: it may rightly start a turn of its own. */
    bool repeatable =
        action->kind == TRACE_ACTION__KIND__MESSAGE || action->kind == TRACE_ACTION__KIND__RECOVER;
    bool early_archive = action->kind == TRACE_ACTION__KIND__ARCHIVE && index + 1 < task->n_actions;
    return FIRST_PROBLEM(
        check_fault(arena, "kind", action->kind ? NULL : "is required"),
        check_fault(arena, "kind", early_archive ? "can be archive only at the end" : NULL),
        index ? check_time(arena, action->at_ms, task->actions[index - 1]->at_ms,
                           "the previous action's")
              : check_time(arena, action->at_ms, task->at_ms, "the task's"),
        moves ? check_range(arena, "step_number", action->step_number, 1, step_count)
              : check_fault(arena, "step_number", action->step_number ? "is for a move" : NULL),
        check_range(arena, "prompt_bytes", action->prompt_bytes, 0, MAX_TRACE_PROMPT_BYTES),
        repeatable ? check_range(arena, "repeats", action->repeats, 0, MAX_TRACE_REPEATS)
                   : check_fault(arena, "repeats",
                                 action->repeats ? "is for a message or a recovery" : NULL));
}

static Problem *check_actions(arena_t *arena, const TraceTask *task, int step_count)
{
    if (task->n_actions > MAX_TRACE_ACTIONS) {
        return problem_invalid(arena, "actions", "a task has at most %d actions",
                               MAX_TRACE_ACTIONS);
    }
    for (size_t i = 0; i < task->n_actions; i++) {
        Problem *problem = check_action(arena, task, i, step_count);
        if (problem) {
            problem->detail = arena_printf(arena, "in action %zu, %s", i + 1, problem->detail);
            return problem;
        }
    }
    return NULL;
}

Problem *trace_check_task(arena_t *arena, const trace_t *trace, TraceTask *task)
{
    task->workflow_number = task->workflow_number ? task->workflow_number : 1;
    int64_t previous_ms = trace->plan_count ? trace->plans[trace->plan_count - 1]->task->at_ms : 0;
    bool stray_base = !task->repository_number && (task->branch_number || task->base_missing);
    Problem *problem = FIRST_PROBLEM(
        check_room(arena, trace->plan_count, MAX_TRACE_TASKS, "tasks"),
        check_time(arena, task->at_ms, previous_ms, "the previous task's"),
        check_reference(arena, "workflow", task->workflow_number, trace->workflow_count),
        check_reference(arena, "repository", task->repository_number, trace->repository_count),
        check_range(arena, "branch_number", task->branch_number, 0, SYNTHETIC_BRANCHES),
        check_fault(arena, "repository_number", stray_base ? "is required with a base" : NULL),
        check_range(arena, "prompt_bytes", task->prompt_bytes, 0, MAX_TRACE_PROMPT_BYTES),
        check_range(arena, "repeats", task->repeats, 0, MAX_TRACE_REPEATS));
    if (problem) {
        return problem;
    }
    int step_count = (int)trace->workflows[task->workflow_number - 1]->n_steps;
    return FIRST_PROBLEM(check_range(arena, "step_number", task->step_number, 0, step_count),
                         check_turns(arena, task), check_actions(arena, task, step_count));
}
