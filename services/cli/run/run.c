#include "services/cli/run/run.h"

#include "common/base/buffer.h"
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/workflow-file/workflow.h"
#include "services/cli/run/checkouts.h"
#include "services/cli/run/clone.h"
#include "services/cli/run/follow.h"
#include "services/cli/run/interrupt.h"
#include "services/cli/terminal/output.h"

#include <assert.h>

/* Lets a request whose reply was lost be sent again. */
static const char *request_key(arena_t *arena)
{
    return arena_printf(arena, "run-%s", id_new(arena));
}

static Problem *get_own_workspace(invocation_t *invocation, Workspace **workspace)
{
    arena_t *arena = invocation->arena;
    call_t call = {.operation = "list_workspaces", .request = PROTO_NEW(arena, list_request)};
    Problem *problem = client_list(invocation->client, arena, &call);
    if (problem) {
        return problem;
    }
    /* A token that is bound to a workspace sees only that one. */
    const WorkspaceList *list = call.result;
    const char *name = text_or(invocation->workspace, "default");
    for (size_t i = 0; i < list->n_workspaces; i++) {
        *workspace = list->workspaces[i];
        if (text_equal((*workspace)->name, name) || text_equal((*workspace)->id, name) ||
            (list->n_workspaces == 1 && text_empty(invocation->workspace))) {
            return NULL;
        }
    }
    return problem_not_found(arena, "workspace_id", "workspace", name);
}

static const char *agent_hint(arena_t *arena, const AgentProfileList *list)
{
    buffer_t hint = {0};
    for (size_t i = 0; i < list->n_agent_profiles; i++) {
        buffer_printf(&hint, "%s %s",
                      i > 0 ? "," : "Name one with --agent:", list->agent_profiles[i]->name);
    }
    if (hint.size > 0) {
        buffer_append_text(&hint, ".\n`slipway workspace update` chooses a default.\n");
    }
    buffer_append_text(&hint,
                       "To add an agent, install it and restart `slipway up`. For Claude Code:\n"
                       "  npm install --global @agentclientprotocol/claude-agent-acp\n"
                       "Or describe any ACP agent with `slipway agent add NAME -- COMMAND`.");
    return buffer_finish(&hint, arena);
}

/* The agent that the workflow names for a task that starts at once, or NULL. */
static const char *agent_of_workflow(invocation_t *invocation, const Workspace *workspace)
{
    ObjectRequest *request = PROTO_NEW(invocation->arena, object_request);
    request->workspace_id = workspace->id;
    request->id =
        text_or(invocation_value(invocation, "--workflow"), workspace->default_workflow_id);
    Workflow *workflow = NULL;
    /* If there is no such workflow, creating the task will say so. */
    if (text_empty(request->id) ||
        client_call(invocation->client, invocation->arena, "get_workflow", request, &workflow)) {
        return NULL;
    }
    const ProfileChoice *choice = workflow_first_step(workflow, true)->agent_profile;
    choice = choice ? choice : workflow->agent_profile;
    return choice ? choice->agent_name : NULL;
}

static Problem *find_agent(arena_t *arena, const AgentProfileList *list, const char *wanted,
                           const AgentProfile **agent)
{
    for (size_t i = 0; i < list->n_agent_profiles; i++) {
        *agent = list->agent_profiles[i];
        if (text_equal((*agent)->name, wanted) || text_equal((*agent)->id, wanted)) {
            return NULL;
        }
    }
    const char *lack =
        list->n_agent_profiles == 0 ? "no agent is set up" : "the workspace has no default agent";
    Problem *problem = text_empty(wanted)
                           ? problem_new(arena, 409, "no_agent", "%s", lack)
                           : problem_not_found(arena, "agent_profile_id", "agent", wanted);
    return problem_with_hint(problem, agent_hint(arena, list));
}

/* Without an agent the task could only fail, so none is made. */
static Problem *choose_agent(invocation_t *invocation, const AgentProfile **agent)
{
    arena_t *arena = invocation->arena;
    Workspace *workspace = NULL;
    Problem *problem = get_own_workspace(invocation, &workspace);
    if (problem) {
        return problem;
    }
    assert(workspace);
    ListRequest *request = PROTO_NEW(arena, list_request);
    request->workspace_id = workspace->id;
    call_t call = {.operation = "list_agent_profiles", .request = request};
    problem = client_list(invocation->client, arena, &call);
    if (problem) {
        return problem;
    }
    const char *named = invocation_value(invocation, "--agent");
    const char *prescribed = agent_of_workflow(invocation, workspace);
    if (!prescribed) {
        return find_agent(arena, call.result, text_or(named, workspace->default_agent_profile_id),
                          agent);
    }
    if (find_agent(arena, call.result, prescribed, agent)) {
        return problem_with_hint(
            problem_new(arena, 409, "no_agent",
                        "the workflow needs the agent \"%s\", which is not set up", prescribed),
            "Add it with `slipway agent add NAME -- COMMAND`, or name another in the workflow.");
    }
    assert(*agent);
    if (named && !text_equal(named, (*agent)->name) && !text_equal(named, (*agent)->id)) {
        output_note(arena, STYLE_ALERT,
                    "The workflow names its own agent, so --agent is not used.");
    }
    return NULL;
}

static Problem *add_checkouts(invocation_t *invocation, CreateTaskRequest *request)
{
    bool named = invocation_value(invocation, "--repo") != NULL;
    bool refused = invocation_value(invocation, "--no-repo") != NULL;
    if (named && refused) {
        return usage_problem(invocation->arena, "--repo and --no-repo contradict each other");
    }
    const char *here = named || refused ? NULL : clone_top_level(invocation->arena, ".");
    Problem *problem = checkouts_add(invocation, here, request);
    if (!problem && !named && !refused && !here) {
        output_note(invocation->arena, STYLE_ALERT,
                    "No git repository here: the agent gets an empty folder. --repo names one.");
    }
    return problem;
}

static Problem *run_new_task(invocation_t *invocation, const char *prompt)
{
    arena_t *arena = invocation->arena;
    CreateTaskRequest *request = PROTO_NEW(arena, create_task_request);
    const AgentProfile *agent = NULL;
    Problem *problem = choose_agent(invocation, &agent);
    problem = problem ? problem : add_checkouts(invocation, request);
    if (problem) {
        return problem;
    }
    assert(agent);
    request->workspace_id = invocation->workspace;
    request->title = text_or(invocation_value(invocation, "--title"), "");
    request->workflow_id = text_or(invocation_value(invocation, "--workflow"), "");
    request->description = prompt;
    request->agent_profile_id = agent->id;
    request->start_agent = true;
    request->external_id = request_key(arena);

    interrupt_catch();
    Task *task = NULL;
    problem = client_call(invocation->client, arena, "create_task", request, &task);
    if (problem) {
        return problem;
    }
    output_note(arena, STYLE_DIM, "Task %s, agent %s", task->id, agent->name);
    return follow_task(invocation, (follow_options_t){.task = task});
}

static Problem *send_prompt(invocation_t *invocation, const char *task_id, const char *prompt)
{
    arena_t *arena = invocation->arena;
    const char *agent = invocation_value(invocation, "--agent");
    if (agent) {
        StartTaskRequest *request = PROTO_NEW(arena, start_task_request);
        request->task_id = task_id;
        request->agent_profile_id = agent;
        request->text = prompt;
        return client_call(invocation->client, arena, "start_task", request, NULL);
    }
    SendMessageRequest *request = PROTO_NEW(arena, send_message_request);
    request->task_id = task_id;
    request->text = prompt;
    request->external_id = request_key(arena);
    return client_call(invocation->client, arena, "message_task", request, NULL);
}

static Problem *run_known_task(invocation_t *invocation, const char *task_id, const char *prompt)
{
    static const char *const FOR_NEW_TASKS[] = {"--repo",    "--base",  "--include-changes",
                                                "--no-repo", "--title", "--workflow"};
    for (size_t i = 0; i < COUNT_OF(FOR_NEW_TASKS); i++) {
        if (invocation_value(invocation, FOR_NEW_TASKS[i])) {
            return usage_problem(invocation->arena, "%s is for a new task, so not with --task",
                                 FOR_NEW_TASKS[i]);
        }
    }
    Task *before = NULL;
    Problem *problem = invocation_get_task(invocation, task_id, &before);
    if (problem) {
        return problem;
    }
    interrupt_catch();
    problem = send_prompt(invocation, task_id, prompt);
    return problem ? problem : follow_changed_task(invocation, before);
}

static Problem *run(invocation_t *invocation)
{
    const char *prompt = invocation_value(invocation, "PROMPT");
    if (text_blank(prompt)) {
        return usage_problem(invocation->arena, "the prompt is empty");
    }
    const char *task_id = invocation_value(invocation, "--task");
    return task_id ? run_known_task(invocation, task_id, prompt) : run_new_task(invocation, prompt);
}

const command_t RUN_COMMANDS[] = {
    {
        "run",
        "Give an agent a prompt, and stream its answer",
        .parameters = PARAMETERS(
            {"PROMPT", .from_stdin = true, .help = "What the agent should do"},
            {"--agent", "NAME", .help = "The agent to use rather than the default one"},
            {"--task", "TASK", .field = "task_id", .help = "Continue this task's conversation"},
            CHECKOUT_PARAMETERS, {"--no-repo", .help = "Work in an empty folder"},
            {"--title", "TEXT", .help = "The task's title; by default taken from the prompt"},
            {"--workflow", "NAME", .help = "The workflow to use rather than the default one"}),
        .details =
            "Without --repo, the agent gets its own checkout of the repository that you are in.\n"
            "Your clone stays as it is until you run `slipway task pull`.\n"
            "Ctrl-C cancels the turn and keeps the work; a second one leaves at once.",
        .run = run,
    },
    {0},
};
