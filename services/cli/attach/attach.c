#include "services/cli/attach/attach.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/cli/attach/relay.h"
#include "services/cli/command/request.h"
#include "services/cli/terminal/output.h"

#include <poll.h>

enum {
    START_POLL_MS = 250
};

static bool is_starting(const Task *task)
{
    return task->state == TASK__STATE__QUEUED || task->state == TASK__STATE__STARTING ||
           task->state == TASK__STATE__RUNNING;
}

/* Waits for a program that is yet to start. The task is read first, so that none slips between. */
static Problem *read_first(invocation_t *invocation, TerminalRequest *request,
                           TerminalOutput **output)
{
    for (bool waited = false;; waited = true) {
        Task *task = NULL;
        Problem *problem = invocation_get_task(invocation, request->task_id, &task);
        if (problem) {
            return problem;
        }
        problem =
            client_call(invocation->client, invocation->arena, "read_terminal", request, output);
        bool is_absent = problem ? text_equal(problem->code, "not_started") : !(*output)->live;
        if (!is_absent || !is_starting(task) || !text_empty(request->session_id)) {
            return problem;
        }
        if (!waited) {
            output_note(invocation->arena, STYLE_DIM, "Waiting for the program to start.");
        }
        poll(NULL, 0, START_POLL_MS);
    }
}

static bool may_type(invocation_t *invocation, const char *task_id, const char *session_id)
{
    TerminalInputRequest nothing = TERMINAL_INPUT_REQUEST__INIT;
    nothing.task_id = task_id;
    nothing.session_id = session_id;
    const Problem *problem =
        client_call(invocation->client, invocation->arena, "write_terminal", &nothing, NULL);
    return !problem || problem->status != 403;
}

static Problem *attach(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    if (invocation->json) {
        return usage_problem(arena, "a terminal's output has no form in JSON");
    }
    TerminalRequest *request = PROTO_NEW(arena, terminal_request);
    request->task_id = invocation_value(invocation, "TASK");
    request->session_id = text_or(invocation_value(invocation, "--session"), "");
    TerminalOutput *first = NULL;
    Problem *problem = read_first(invocation, request, &first);
    if (problem) {
        return problem;
    }
    relay_spec_t spec = {.client = invocation->client, .task_id = request->task_id, .first = first};
    spec.read_only = invocation_value(invocation, "--read-only") ||
                     !may_type(invocation, request->task_id, first->session_id);
    if (first->live) {
        output_note(arena, STYLE_DIM, "Attached%s. Press Ctrl-] to detach.",
                    spec.read_only ? ", read-only" : "");
    }
    bool detached = false;
    problem = relay_run(arena, spec, &detached);
    if (!problem && detached) {
        output_note(arena, STYLE_DIM, "Detached. The program goes on.");
    } else if (!problem) {
        output_note(arena, STYLE_DIM,
                    "No program is running. `slipway run --task %s PROMPT` starts one.",
                    task_short_id(request->task_id));
    }
    return problem;
}

const command_t ATTACH_COMMANDS[] = {
    {
        "attach",
        "Watch a task's terminal program, and type to it",
        .parameters = PARAMETERS(
            TASK_PARAMETER, {"--session", "ID", .help = "A session other than the primary one"},
            {"--read-only", .help = "Only watch, as a viewer's token always does"}),
        .details = "For agents of the kind passthrough. Ctrl-] detaches, and leaves the program\n"
                   "running. Every other key goes to the program, Ctrl-C included.",
        .run = attach,
    },
    {0},
};
