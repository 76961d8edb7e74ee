/* The task's plan. Only its revision is part of the task; the text is written and never read. */
#include "services/workflow-engine/rules/commands.h"

#include <inttypes.h>

TaskPlan *plan_result(const decision_t *decision, const char *text, int64_t revision)
{
    TaskPlan *plan = PROTO_NEW(decision->arena, task_plan);
    plan->task_id = decision->record->id;
    plan->text = text;
    plan->revision = revision;
    plan->author = decision_actor(decision);
    plan->updated_at = decision->moment->now_us;
    return plan;
}

static void write_plan(decision_t *decision, const char *text)
{
    decision->outcome->plan = plan_result(decision, text, ++decision->record->plan_revision);
    history_add(decision, EVENT__KIND__PLAN_WRITTEN);
}

Problem *plan_create(decision_t *decision, const CreatePlanRequest *request)
{
    if (decision->record->plan_revision) {
        return problem_with_hint(
            problem_new(decision->arena, 409, "plan_exists", "the task has a plan already"),
            "Read it, and update it with its revision.");
    }
    write_plan(decision, request->text);
    return NULL;
}

Problem *plan_update(decision_t *decision, const UpdatePlanRequest *request)
{
    if (request->revision != decision->record->plan_revision) {
        Problem *problem = problem_new(decision->arena, 409, "stale_revision",
                                       "the plan is at revision %" PRId64 ", not %" PRId64,
                                       decision->record->plan_revision, request->revision);
        problem->field = "revision";
        return problem_with_hint(problem, "Read the plan again, and make your change to that.");
    }
    write_plan(decision, request->text);
    return NULL;
}
