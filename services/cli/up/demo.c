#include "services/cli/up/demo.h"

#include "common/base/clock.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/run/failure_print.h"
#include "services/cli/terminal/grid.h"
#include "services/cli/up/agent_profiles.h"
#include "services/cli/up/files.h"
#include "services/cli/up/sample_repository.h"

#include <poll.h>

#define REPOSITORY "demo-greeter"

enum {
    POLL_MS = 20,
    PATIENCE_MS = 60000
};

typedef struct {
    const char *key;
    const char *title;
    const char *prompt;
    const char *base;
    bool starts;
} sample_task_t;

static const sample_task_t BACKLOG[] = {
    {"slipway-demo-farewell", "Demo: say goodbye too", .prompt = "Add a script that says goodbye."},
    {"slipway-demo-permission", "Demo: ask before editing",
     .prompt = "Ask permission, then add a note."},
};
static const sample_task_t FAILING = {"slipway-demo-recovery", "Demo: a base branch that is gone",
                                      "Leave a note about the release.", .base = "release/1.0",
                                      .starts = true};
static const sample_task_t LAUNCHED = {"slipway-demo-launch", "Demo: a first launch",
                                       "Leave a note about the greeter.", .starts = true};

static ObjectRequest *named(arena_t *arena, const char *name)
{
    ObjectRequest *request = PROTO_NEW(arena, object_request);
    request->id = name;
    return request;
}

static Problem *provide_repository(arena_t *arena, client_t *client, const plan_t *plan)
{
    RepositoryRequest *request = PROTO_NEW(arena, repository_request);
    request->name = REPOSITORY;
    request->url = home_file(arena, &plan->home, HOME_DEMO "/greeter");
    Problem *problem = sample_repository_make(arena, request->url);
    if (problem) {
        return problem;
    }
    problem = client_call(client, arena, "get_repository", named(arena, REPOSITORY), NULL);
    if (problem && problem->status == 404) {
        return client_call(client, arena, "create_repository", request, NULL);
    }
    return problem;
}

static Problem *provide_profile(arena_t *arena, client_t *client, const plan_t *plan,
                                AgentProfile **profile)
{
    AgentProfileRequest *request = PROTO_NEW(arena, agent_profile_request);
    PROTO_PUSH(arena, request, command, plan->program);
    PROTO_PUSH(arena, request, command, "scripted-agent");
    Problem *problem =
        client_call(client, arena, "get_agent_profile", named(arena, DEMO_PROFILE), profile);
    if (problem && problem->status == 404) {
        request->name = DEMO_PROFILE;
        request->description = "A fixed script for the demo, not a model";
        return client_call(client, arena, "create_agent_profile", request, profile);
    }
    /* This program has moved since it made the profile. */
    if (!problem && text_starts_with((*profile)->command[0], "/") &&
        !file_exists((*profile)->command[0])) {
        request->id = (*profile)->id;
        return client_call(client, arena, "update_agent_profile", request, profile);
    }
    return problem;
}

static Problem *provide_task(arena_t *arena, client_t *client, const sample_task_t *sample,
                             Task **task)
{
    TaskRepositoryRequest *row = PROTO_NEW(arena, task_repository_request);
    row->repository_id = REPOSITORY;
    row->base_branch = text_or(sample->base, "");
    CreateTaskRequest *request = PROTO_NEW(arena, create_task_request);
    request->external_id = sample->key;
    request->title = sample->title;
    request->description = sample->prompt;
    request->agent_profile_id = DEMO_PROFILE;
    request->start_agent = sample->starts;
    PROTO_PUSH(arena, request, repositories, row);
    return client_call(client, arena, "create_task", request, task);
}

static bool is_under_way(const Task *task)
{
    return task->state == TASK__STATE__QUEUED || task->state == TASK__STATE__STARTING ||
           task->state == TASK__STATE__RUNNING ||
           task->waiting_for == TASK__WAITING_FOR__LAUNCHER_SLOT;
}

static Problem *wait_for_rest(arena_t *arena, client_t *client, Task **task)
{
    TaskRequest *request = PROTO_NEW(arena, task_request);
    request->task_id = (*task)->id;
    int64_t deadline_ms = clock_monotonic_ms() + PATIENCE_MS;
    while (is_under_way(*task)) {
        if (clock_monotonic_ms() > deadline_ms) {
            return problem_new(arena, 504, "timeout", "the demo's task %s has not finished",
                               request->task_id);
        }
        poll(NULL, 0, POLL_MS);
        Problem *problem = client_call(client, arena, "get_task", request, task);
        if (problem) {
            return problem;
        }
    }
    return NULL;
}

static Problem *require_success(arena_t *arena, const Task *task)
{
    const Failure *failure = failure_to_recover(task);
    return failure
               ? problem_with_hint(problem_new(arena, 500, failure->cause,
                                               "the demo's launch failed: %s", failure->message),
                                   failure->hint)
               : NULL;
}

/* Only the first turn: later ones are the user's own. */
static void add_first_turn(grid_t *grid, const MessageList *transcript)
{
    for (size_t i = 0; i < transcript->n_messages; i++) {
        const Message *message = transcript->messages[i];
        if (message->kind == MESSAGE__KIND__USER && i > 0) {
            return;
        }
        if (message->kind == MESSAGE__KIND__USER) {
            grid_add_field(grid, "Prompt", message->text);
        } else if (message->kind == MESSAGE__KIND__AGENT) {
            grid_add_field(grid, "Answer", message->text);
        } else if (message->kind == MESSAGE__KIND__TOOL_CALL && message->tool_call) {
            grid_add_field(grid, "Tool", message->tool_call->title);
        }
    }
}

static Problem *print_launch(arena_t *arena, client_t *client, const Task *task)
{
    ListMessagesRequest *request = PROTO_NEW(arena, list_messages_request);
    request->task_id = task->id;
    MessageList *transcript = NULL;
    Problem *problem = client_call(client, arena, "get_task_conversation", request, &transcript);
    if (problem) {
        return problem;
    }
    output_text(arena, stdout, STYLE_BOLD, "\nA finished launch, by the demo's scripted agent:\n");
    grid_t grid = {.arena = arena, .indent = 2};
    grid_add_field(&grid, "Task", task->title);
    add_first_turn(&grid, transcript);
    for (size_t i = 0; i < task->n_repositories; i++) {
        grid_add_field(&grid, "Branch", task->repositories[i]->branch);
    }
    grid_add_field(&grid, "Step", task->workflow_step_name);
    grid_print(&grid);
    return NULL;
}

Problem *demo_run(arena_t *arena, client_t *client, const plan_t *plan, demo_tasks_t *tasks)
{
    AgentProfile *profile = NULL;
    Task *task = NULL;
    Problem *problem = provide_profile(arena, client, plan, &profile);
    if (!problem) {
        /* A workspace's first profile becomes its default, and a script must never stand in. */
        problem = agent_profiles_replace_default(arena, client, profile->id, "");
    }
    if (!problem) {
        problem = provide_repository(arena, client, plan);
    }
    for (size_t i = 0; i < COUNT_OF(BACKLOG) && !problem; i++) {
        problem = provide_task(arena, client, &BACKLOG[i], NULL);
    }
    Task *failing = NULL;
    problem = problem ? problem : provide_task(arena, client, &FAILING, &failing);
    problem = problem ? problem : provide_task(arena, client, &LAUNCHED, &task);
    problem = problem ? problem : wait_for_rest(arena, client, &failing);
    problem = problem ? problem : wait_for_rest(arena, client, &task);
    problem = problem ? problem : require_success(arena, task);
    if (problem) {
        return problem;
    }
    tasks->launched_id = task->id;
    tasks->failed_id = failure_to_recover(failing) ? failing->id : NULL;
    return print_launch(arena, client, task);
}
