#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/editor.h"
#include "services/cli/manage/commands.h"
#include "services/cli/terminal/output.h"

#include <inttypes.h>
#include <unistd.h>

static Problem *read_plan(invocation_t *invocation, TaskPlan **plan)
{
    TaskRequest *request = PROTO_NEW(invocation->arena, task_request);
    request->task_id = invocation_value(invocation, "TASK");
    return client_call(invocation->client, invocation->arena, "get_task_plan", request, plan);
}

/* A task without a plan has an empty one at revision 0. */
static Problem *read_plan_to_replace(invocation_t *invocation, TaskPlan **plan)
{
    *plan = PROTO_NEW(invocation->arena, task_plan);
    Problem *problem = read_plan(invocation, plan);
    return problem && text_equal(problem->code, "no_plan") ? NULL : problem;
}

static Problem *show_plan(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    TaskPlan *plan = NULL;
    Problem *problem = read_plan(invocation, &plan);
    if (problem) {
        bool missing = text_equal(problem->code, "no_plan");
        return missing ? problem_with_hint(problem, "Write one with --edit or --set.") : problem;
    }
    if (invocation->json) {
        output_message_json(plan);
        return NULL;
    }
    output_note(arena, STYLE_DIM, "Revision %" PRId64 ", by %s", plan->revision, plan->author);
    output_text(arena, stdout, STYLE_PLAIN, plan->text);
    output_text(arena, stdout, STYLE_PLAIN, text_ends_with(plan->text, "\n") ? "" : "\n");
    return NULL;
}

static Problem *write_plan(invocation_t *invocation, const char *text, int64_t revision)
{
    UpdatePlanRequest *request = PROTO_NEW(invocation->arena, update_plan_request);
    request->task_id = invocation_value(invocation, "TASK");
    request->text = text;
    request->revision = revision;
    const char *given[] = {"text", "revision"};
    call_t call = {"update_task_plan", request, .given = given, .given_count = COUNT_OF(given)};
    Problem *problem = client_send(invocation->client, invocation->arena, &call);
    if (!problem && invocation->json) {
        output_json(call.json);
    } else if (!problem) {
        output_line(invocation->arena, "The plan is at revision %" PRId64 ".",
                    ((const TaskPlan *)call.result)->revision);
    }
    return problem;
}

static Problem *set_plan(invocation_t *invocation, const char *text, const char *revision_text)
{
    int64_t revision = 0;
    if (revision_text) {
        return text_to_integer(revision_text, &revision)
                   ? write_plan(invocation, text, revision)
                   : usage_problem(invocation->arena, "--revision takes a whole number");
    }
    TaskPlan *plan = NULL;
    Problem *problem = read_plan_to_replace(invocation, &plan);
    return problem ? problem : write_plan(invocation, text, plan->revision);
}

static Problem *edit_plan(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    TaskPlan *plan = NULL;
    draft_t draft = {0};
    Problem *problem = read_plan_to_replace(invocation, &plan);
    problem = problem ? problem : editor_run(arena, plan->text, &draft);
    if (!problem && !text_equal(draft.text, plan->text)) {
        problem = write_plan(invocation, draft.text, plan->revision);
    } else if (!problem && invocation->json) {
        output_message_json(plan);
    } else if (!problem) {
        output_line(arena, "The plan is unchanged.");
    }
    if (problem && draft.path) {
        problem->hint = arena_printf(arena, "Your text is kept in %s", draft.path);
    } else if (draft.path) {
        unlink(draft.path);
    }
    return problem;
}

static Problem *run_plan(invocation_t *invocation)
{
    const char *text = invocation_value(invocation, "--set");
    const char *revision = invocation_value(invocation, "--revision");
    bool edits = invocation_value(invocation, "--edit") != NULL;
    if (text && edits) {
        return usage_problem(invocation->arena, "--set and --edit exclude each other");
    }
    if (revision && !text) {
        return usage_problem(invocation->arena, "--revision goes with --set");
    }
    if (text) {
        return set_plan(invocation, text, revision);
    }
    return edits ? edit_plan(invocation) : show_plan(invocation);
}

const command_t PLAN_COMMANDS[] = {
    {
        "task plan",
        "Show, set or edit a task's plan",
        .parameters = PARAMETERS(
            TASK_PARAMETER, {"--set", "TEXT", .from_stdin = true, .help = "Replace the plan"},
            {"--revision", "N", .help = "With --set: only if the plan is still at this revision"},
            {"--edit", .help = "Change it in $VISUAL or $EDITOR"}),
        .details =
            "If someone writes the plan while you edit, yours is refused and kept in a file.",
        .run = run_plan,
    },
    {0},
};
