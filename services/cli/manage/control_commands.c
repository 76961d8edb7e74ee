/* Pausing, limiting and draining. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/terminal/wording.h"

#include <inttypes.h>
#include <poll.h>

enum {
    TASKS_SHOWN = 20,
    WAIT_PERIOD_MS = 1000
};

static const char *action_of(arena_t *arena, const Control *control)
{
    if (control->action != CONTROL__ACTION__LIMIT) {
        return proto_enum_name(arena, &control__action__descriptor, control->action);
    }
    return control->max_live_agents ? arena_printf(arena, "limit to %d", control->max_live_agents)
                                    : "lift limit";
}

static void print_table(arena_t *arena, const char *heading, Control *const *controls, size_t count)
{
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, heading, "OF", "BY", "WHEN", "REASON");
    for (size_t i = 0; i < count; i++) {
        const Control *control = controls[i];
        GRID_ROW(&grid, action_of(arena, control), control->target, control->actor,
                 wording_time(arena, control->created_at), text_or(control->reason, "-"));
    }
    if (count) {
        grid_print(&grid);
    } else {
        output_line(arena, "Nothing is paused, drained or limited.");
    }
}

static void print_in_force(invocation_t *invocation, const void *result)
{
    const ControlsInForce *controls = result;
    print_table(invocation->arena, "IN FORCE", controls->in_force, controls->n_in_force);
}

static void print_controls(invocation_t *invocation, const void *result)
{
    const ControlList *list = result;
    print_table(invocation->arena, "IN FORCE", list->in_force, list->n_in_force);
    if (list->n_record) {
        putchar('\n');
        print_table(invocation->arena, "RECORD", list->record, list->n_record);
    }
}

static const char *at_least(bool is_lower_bound)
{
    return is_lower_bound ? "at least " : "";
}

static void print_rooted_tasks(arena_t *arena, const DrainStatus *status)
{
    grid_t grid = {.arena = arena, .has_heading = true};
    GRID_ROW(&grid, "ID", "STATE", "HOLDS", "TITLE");
    for (size_t i = 0; i < status->n_tasks; i++) {
        const RootedTask *task = status->tasks[i];
        GRID_ROW(&grid, task->id, proto_enum_name(arena, &task__state__descriptor, task->state),
                 task->has_repositories ? "checkouts" : "a folder", task->title);
    }
    grid_print(&grid);
    if (!text_empty(status->next_cursor)) {
        output_line(arena, "and %s%" PRId64 " more; `slipway launcher tasks` lists them all.",
                    at_least(status->open_is_lower_bound),
                    status->open_tasks - (int64_t)status->n_tasks);
    }
    output_line(arena, "Their turns still run there. Complete or archive each, or move it with "
                       "`slipway task relocate`.");
}

static void print_drain(invocation_t *invocation, const void *result)
{
    arena_t *arena = invocation->arena;
    const DrainStatus *status = result;
    output_line(arena, "Launcher %s is %s. Live agents: %d. Open tasks on its disk: %s%" PRId64 ".",
                status->name, status->draining ? "draining" : "not draining", status->live_agents,
                at_least(status->open_is_lower_bound), status->open_tasks);
    if (status->n_tasks) {
        print_rooted_tasks(arena, status);
    }
    if (status->closed_tasks) {
        output_line(arena,
                    "Completed or archived tasks with files there: %s%" PRId64
                    ". What they never pushed goes with the disk.",
                    at_least(status->closed_is_lower_bound), status->closed_tasks);
    }
    output_line(arena, "%s",
                status->disk_can_go ? "Its disk can go." : "Its disk is still needed.");
}

static Problem *drain(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    DrainRequest *request = PROTO_NEW(arena, drain_request);
    request->id = invocation_value(invocation, "NAME");
    request->reason = text_or(invocation_value(invocation, "--reason"), "");
    if (text_empty(request->id)) {
        return usage_problem(arena, "NAME is empty");
    }
    Problem *problem = client_call(invocation->client, arena, "drain_launcher", request, NULL);

    DrainStatusRequest *question = PROTO_NEW(arena, drain_status_request);
    question->id = request->id;
    question->limit = TASKS_SHOWN;
    call_t call = {.operation = "get_drain", .request = question};
    while (!problem) {
        problem = client_send(invocation->client, arena, &call);
        const DrainStatus *status = call.result;
        if (problem || !invocation_value(invocation, "--wait") || !status->live_agents ||
            !status->draining) {
            break;
        }
        poll(NULL, 0, WAIT_PERIOD_MS);
    }
    if (!problem && invocation->json) {
        output_json(call.json);
    } else if (!problem) {
        print_drain(invocation, call.result);
    }
    return problem;
}

/* Asks the launcher, so that no work is given up unless the user said so. */
static Problem *push_checkouts(invocation_t *invocation, TaskRequest *request,
                               RelocateTaskRequest *relocation)
{
    arena_t *arena = invocation->arena;
    TaskChanges *changes = NULL;
    Problem *problem =
        client_call(invocation->client, arena, "get_task_changes", request, &changes);
    for (size_t i = 0; !problem && i < changes->n_checkouts; i++) {
        const CheckoutChanges *checkout = changes->checkouts[i];
        if (checkout->has_uncommitted) {
            return problem_with_hint(
                problem_new(arena, 409, "uncommitted_work",
                            "the checkout of \"%s\" has uncommitted work",
                            checkout->repository_name),
                "Commit it with `slipway task commit`, or give it up with --discard.");
        }
        PushRequest *push = PROTO_NEW(arena, push_request);
        push->task_id = request->task_id;
        push->task_repository_id = checkout->task_repository_id;
        problem = client_call(invocation->client, arena, "push_task", push, NULL);
        if (problem && text_equal(problem->code, "nothing_to_push")) {
            PROTO_PUSH(arena, relocation, unchanged_row_ids, checkout->task_repository_id);
            problem = NULL;
        }
    }
    return problem;
}

static Problem *prepare_relocation(invocation_t *invocation, call_t *call)
{
    RelocateTaskRequest *request = call->request;
    bool discards = invocation_value(invocation, "--discard") != NULL;
    if (discards == (bool)request->from_pushed) {
        return usage_problem(invocation->arena, "give either --push or --discard");
    }
    if (discards) {
        return NULL;
    }
    TaskRequest *question = PROTO_NEW(invocation->arena, task_request);
    question->task_id = request->task_id;
    Task *task = NULL;
    Problem *problem =
        client_call(invocation->client, invocation->arena, "get_task", question, &task);
    if (problem) {
        return problem;
    }
    request->revision = task->revision;
    return task->n_repositories ? push_checkouts(invocation, question, request) : NULL;
}

static void print_relocated(invocation_t *invocation, const void *result)
{
    const Task *task = result;
    output_line(invocation->arena, "Task %s is free to run its next turn on any launcher.",
                task->id);
}

/* clang-format off */
#define REASON_PARAMETER {"--reason", "TEXT", .field = "reason", .help = "Why, for the record"}
#define AGENT_PARAMETER \
    {"--agent", "NAME", .field = "agent_profile_id", .help = "Only this agent's launches"}
/* clang-format on */

const command_t CONTROL_COMMANDS[] = {
    {
        "pause",
        "Hold new turns, while running ones go on",
        .details = "It holds every launch, or those of --workspace or --agent.",
        .parameters = PARAMETERS(AGENT_PARAMETER, REASON_PARAMETER),
        .operation = "pause",
        .print = print_in_force,
    },
    {
        "resume",
        "Lift a pause",
        .details = "It lifts the pause that was made with the same --workspace and --agent.",
        .parameters = PARAMETERS(AGENT_PARAMETER, REASON_PARAMETER),
        .operation = "resume",
        .print = print_in_force,
    },
    {
        "controls",
        "Show the pauses, drains and limits in force, and who did what",
        .parameters = PARAMETERS(
            {"--limit", "N", .field = "limit", .help = "Only the newest N of the record"}),
        .operation = "list_controls",
        .print = print_controls,
    },
    {
        "workspace limit",
        "Limit how many agents a workspace has alive",
        .parameters = PARAMETERS(
            {"NAME", .field = "workspace_id", .help = "Its name or id"},
            {"AGENTS", .field = "max_live_agents", .help = "0 lifts the limit"}, REASON_PARAMETER),
        .operation = "limit_workspace",
        .print = print_in_force,
    },
    {
        "launcher drain",
        "Give a launcher no new tasks, and say whether its disk can go",
        .details = "Run it again to see how far the drain has come.",
        .parameters = PARAMETERS(OBJECT_PARAMETER, REASON_PARAMETER,
                                 {"--wait", .help = "Return only when it runs no agent"}),
        .run = drain,
    },
    {
        "launcher undrain",
        "Give a drained launcher new tasks again",
        .parameters = PARAMETERS(OBJECT_PARAMETER, REASON_PARAMETER),
        .operation = "undrain_launcher",
        .print = print_in_force,
    },
    {
        "launcher tasks",
        "List the open tasks whose only checkout is on a launcher",
        .parameters = PARAMETERS(OBJECT_PARAMETER),
        .operation = "get_drain",
        .print = print_drain,
    },
    {
        "task relocate",
        "Free a task from the launcher that has its checkouts",
        .details = "Its next turn has new checkouts and a new conversation. The transcript stays.",
        .parameters = PARAMETERS(
            TASK_PARAMETER,
            {"--push", .field = "from_pushed", .help = "Push its branches, and go on from them"},
            {"--discard", .help = "Leave its work behind, and start from the base again"}),
        .operation = "relocate_task",
        .prepare = prepare_relocation,
        .print = print_relocated,
    },
    {0},
};
