#include "services/cli/storm/stage.h"

#include "common/api/storm.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/run/interrupt.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME_SUFFIX_DIGITS = 8,
    OBJECTS_PER_PULSE = 16
};

const char *stage_workflow_name(arena_t *arena, int number)
{
    return arena_printf(arena, "workflow-%d", number);
}

const char *stage_step_name(arena_t *arena, int number)
{
    return number ? arena_printf(arena, "step-%d", number) : "";
}

const char *stage_repository_name(arena_t *arena, int number)
{
    return arena_printf(arena, "repository-%d", number);
}

const char *stage_task_title(arena_t *arena, int64_t number)
{
    return arena_printf(arena, "task-%" PRId64, number);
}

int64_t stage_number_in(const char *name)
{
    const char *dash = strchr(name, '-');
    int64_t number = 0;
    return dash && text_to_integer(dash + 1, &number) ? number : 0;
}

UpdateTaskRequest stage_pulse(stage_t *stage)
{
    UpdateTaskRequest request = UPDATE_TASK_REQUEST__INIT;
    request.task_id = stage->pulse_task_id;
    request.priority = ++stage->pulses;
    return request;
}

Problem *stage_list_launchers(client_t *client, arena_t *arena, StormLauncherList **list)
{
    Problem *problem =
        client_call(client, arena, "list_storm_launchers", PROTO_NEW(arena, empty), (void *)list);
    if (problem && problem->status == 403) {
        problem->hint = "A storm has a workspace of its own, so this needs the operator's token.";
    }
    return problem;
}

static Problem *add_workspace(stage_t *stage, int slots)
{
    arena_t *arena = stage->arena;
    WorkspaceRequest request = WORKSPACE_REQUEST__INIT;
    const char *id = id_new(arena);
    request.name =
        arena_printf(arena, STAGE_NAME_PREFIX "%s", id + strlen(id) - NAME_SUFFIX_DIGITS);
    request.storm = true;
    request.max_live_agents = slots;
    return client_call(stage->client, arena, "create_workspace", &request,
                       (void *)&stage->workspace);
}

static Problem *add_pulse_task(stage_t *stage)
{
    CreateTaskRequest request = CREATE_TASK_REQUEST__INIT;
    request.workspace_id = stage->workspace->id;
    request.title = "The replay's sign of life";
    request.external_id = "pulse";
    Task *task = NULL;
    Problem *problem =
        client_call(stage->client, stage->arena, "create_task", &request, (void *)&task);
    stage->pulse_task_id = problem ? "" : task->id;
    return problem;
}

static Problem *add_profile(const stage_t *stage)
{
    AgentProfileRequest request = AGENT_PROFILE_REQUEST__INIT;
    request.workspace_id = stage->workspace->id;
    request.name = "storm-agent";
    PROTO_PUSH(stage->arena, &request, command, STORM_AGENT);
    /* Each launch is then a new process, and no idle one takes up a slot. */
    const char *given[] = {"idle_timeout_s"};
    call_t call = {"create_agent_profile", &request, given, .given_count = COUNT_OF(given)};
    return client_send(stage->client, stage->arena, &call);
}

static StepAction *action_new(arena_t *arena, StepAction__Type type, int target)
{
    StepAction *action = PROTO_NEW(arena, step_action);
    action->type = type;
    action->workflow_step_id = stage_step_name(arena, target);
    return action;
}

static StepRequest *describe_step(arena_t *arena, const TraceStep *step, int number)
{
    StepRequest *request = PROTO_NEW(arena, step_request);
    request->name = stage_step_name(arena, number);
    request->wip_limit = step->wip_limit;
    request->complete_task_on_enter = step->completes;
    /* This is how an agent sees the step that each of its prompts was given in. */
    StepAction *mode = action_new(arena, STEP_ACTION__TYPE__SET_SESSION_MODE, 0);
    mode->mode = arena_printf(arena, "%d", number);
    PROTO_PUSH(arena, request, on_enter, mode);
    if (step->auto_start) {
        request->prompt = "{{task_prompt}}";
        PROTO_PUSH(arena, request, on_enter,
                   action_new(arena, STEP_ACTION__TYPE__AUTO_START_AGENT, 0));
    }
    if (step->turn_start_step_number) {
        PROTO_PUSH(
            arena, request, on_turn_start,
            action_new(arena, STEP_ACTION__TYPE__MOVE_TO_STEP, step->turn_start_step_number));
    }
    if (step->turn_complete_step_number) {
        PROTO_PUSH(
            arena, request, on_turn_complete,
            action_new(arena, STEP_ACTION__TYPE__MOVE_TO_STEP, step->turn_complete_step_number));
    }
    return request;
}

static Problem *add_workflow(const stage_t *stage, const TraceWorkflow *workflow, int number)
{
    arena_t *arena = stage->arena;
    CreateWorkflowRequest request = CREATE_WORKFLOW_REQUEST__INIT;
    request.workspace_id = stage->workspace->id;
    request.name = stage_workflow_name(arena, number);
    for (size_t i = 0; i < workflow->n_steps; i++) {
        PROTO_PUSH(arena, &request, steps, describe_step(arena, workflow->steps[i], (int)i + 1));
    }
    return client_call(stage->client, arena, "create_workflow", &request, NULL);
}

static Problem *add_repository(const stage_t *stage, const TraceRepository *repository, int number)
{
    RepositoryRequest request = REPOSITORY_REQUEST__INIT;
    request.workspace_id = stage->workspace->id;
    request.name = stage_repository_name(stage->arena, number);
    request.url = arena_printf(stage->arena, SYNTHETIC_URL_PREFIX "%d", repository->files);
    return client_call(stage->client, stage->arena, "create_repository", &request, NULL);
}

Problem *stage_set_up(stage_t *stage, const trace_t *trace, int slots)
{
    Problem *problem = add_workspace(stage, slots);
    problem = problem ? problem : add_pulse_task(stage);
    problem = problem ? problem : add_profile(stage);
    size_t count = trace->workflow_count + trace->repository_count;
    for (size_t i = 0; !problem && i < count && !interrupt_arrived(); i++) {
        size_t repository = i - trace->workflow_count;
        problem = i < trace->workflow_count
                      ? add_workflow(stage, trace->workflows[i], (int)i + 1)
                      : add_repository(stage, trace->repositories[repository], (int)repository + 1);
        if (!problem && (i + 1) % OBJECTS_PER_PULSE == 0) {
            UpdateTaskRequest pulse = stage_pulse(stage);
            problem = client_call(stage->client, stage->arena, "update_task", &pulse, NULL);
        }
    }
    return problem;
}
