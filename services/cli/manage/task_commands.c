#include "services/cli/manage/commands.h"
#include "services/cli/manage/objects.h"
#include "services/cli/manage/task_actions.h"
#include "services/cli/manage/task_print.h"
#include "services/cli/manage/timeline_print.h"
#include "services/cli/run/checkouts.h"

/* clang-format off */
#define AGENT_FLAG {"--agent", "NAME", .field = "agent_profile_id", .help = "The agent to use"}
#define TITLE_FLAG {"--title", "TEXT", .field = "title", .help = "The task's title"}
#define PRIORITY_FLAG {"--priority", "N", .field = "priority", .help = "Higher goes first"}
#define FOLLOW_FLAG {"--follow", .help = "Stream the turn, as `slipway run` does"}
#define SESSION_FLAG {"--session", "ID", .field = "session_id", .help = "One session of the task"}
/* clang-format on */

enum {
    TASKS_SHOWN = 100
};

static Problem *limit_tasks(invocation_t *invocation, call_t *call)
{
    if (!invocation_value(invocation, "--limit") && !invocation->json) {
        ((ListTasksRequest *)call->request)->limit = TASKS_SHOWN;
    }
    return NULL;
}

const command_t TASK_COMMANDS[] = {
    {
        "task list",
        "List tasks, newest first",
        .parameters = PARAMETERS(
            {"--state", "STATE", .field = "state",
             .help = "created, queued, starting, running, waiting, failed or completed"},
            {"--workflow", "NAME", .field = "workflow_id", .help = "Only those of this workflow"},
            {"--step", "NAME", .field = "workflow_step_id", .help = "Only those in this step"},
            {"--has-error", .field = "has_error", .help = "Only those with an active failure"},
            {"--queue", "NAME", .field = "queue",
             .help = "Only those in this queue of `slipway top`"},
            {"--archived", .field = "archived", .help = "The archived ones instead"},
            {"--limit", "N", .field = "limit",
             .help = "At most this many; 100 by default, or all with --json"}),
        .operation = "list_tasks",
        .prepare = limit_tasks,
        .print = print_tasks,
    },
    {
        "task show",
        "Show a task, its failure if it has one, and what to do next",
        .parameters = PARAMETERS(TASK_PARAMETER),
        .operation = "get_task",
        .print = print_task,
    },
    {
        "task create",
        "Put a task on the board, without waiting for it",
        .parameters = PARAMETERS(
            {"PROMPT", .field = "description", .optional = true, .from_stdin = true,
             .help = "What the agent should do"},
            TITLE_FLAG, AGENT_FLAG, CHECKOUT_PARAMETERS,
            {"--workflow", "NAME", .field = "workflow_id", .help = "The workflow to use"},
            {"--step", "NAME", .field = "workflow_step_id", .help = "The step to put it in"},
            {"--start", .field = "start_agent", .help = "Start the agent now"},
            {"--auto-start", .field = "auto_start",
             .help = "Let the step decide whether it starts"},
            PRIORITY_FLAG,
            {"--external-id", "KEY", .field = "external_id",
             .help = "Repeating the command with this key returns the first task"}),
        .details = "It has a repository only if you name one: `--repo .` is the one you are in.",
        .operation = "create_task",
        .prepare = task_prepare_creation,
        .print = print_task_line,
    },
    {
        "task start",
        "Start a task's agent, or retry a failed launch",
        .parameters = PARAMETERS(
            TASK_PARAMETER,
            {"TEXT", .field = "text", .optional = true, .from_stdin = true,
             .help = "A prompt; by default the one that was kept, or the description"},
            AGENT_FLAG,
            {"--new-session", .field = "new_session", .help = "Begin a fresh conversation"},
            FOLLOW_FLAG),
        .run = task_act_and_follow,
        .operation = "start_task",
        .print = print_task_line,
    },
    {
        "task send",
        "Send the agent a message, which queues if it is busy",
        .parameters = PARAMETERS(
            TASK_PARAMETER, {"TEXT", .field = "text", .from_stdin = true, .help = "The message"},
            SESSION_FLAG,
            {"--external-id", "KEY", .field = "external_id",
             .help = "Repeating the command with this key sends nothing more"},
            FOLLOW_FLAG),
        .run = task_act_and_follow,
        .operation = "message_task",
        .print = print_message_line,
    },
    {
        "task withdraw",
        "Take back a message that is still queued",
        .parameters =
            PARAMETERS(TASK_PARAMETER, {"MESSAGE", .field = "message_id", .optional = true,
                                        .help = "Its id; by default the newest queued one"}),
        .operation = "withdraw_message",
        .prepare = task_prepare_withdrawal,
        .print = print_message_line,
    },
    {
        "task follow",
        "Stream a task's conversation until it comes to rest",
        .parameters = PARAMETERS(TASK_PARAMETER),
        .details = "Ctrl-C leaves the agent running. --json prints one event a line.",
        .run = task_follow,
    },
    {
        "task messages",
        "Print a task's transcript",
        .parameters = PARAMETERS(
            TASK_PARAMETER, SESSION_FLAG,
            {"--after", "SEQ", .field = "after", .help = "Only messages whose seq is greater"}),
        .operation = "get_task_conversation",
        .print = print_messages,
    },
    {
        "task history",
        "Show who did what to a task, and when",
        .parameters = PARAMETERS(TASK_PARAMETER),
        .operation = "get_task_history",
        .print = print_history,
    },
    {
        "task timeline",
        "Show where the time of each of a task's launches went",
        .parameters = PARAMETERS(TASK_PARAMETER),
        .operation = "get_task_timeline",
        .print = print_timeline,
    },
    {
        "task move",
        "Move a task to another step",
        .parameters = PARAMETERS(
            TASK_PARAMETER, {"STEP", .field = "workflow_step_id", .help = "The step's name or id"}),
        .operation = "move_task",
        .print = print_task_line,
    },
    {
        "task permit",
        "Answer the agent's request for permission",
        .parameters = PARAMETERS(
            TASK_PARAMETER,
            {"ANSWER", .optional = true,
             .help = "yes, always, no, or an option's number or id; without it, shows the request"},
            {"--message", "ID", .field = "message_id", .help = "The request, if several wait"}),
        .operation = "answer_permission",
        .prepare = task_prepare_answer,
        .print = print_task_line,
    },
    {
        "task cancel",
        "Cancel the current turn, and keep its work",
        .parameters = PARAMETERS(TASK_PARAMETER, SESSION_FLAG),
        .operation = "stop_task",
        .print = print_task_line,
    },
    {
        "task continue",
        "Ask the agent to go on with a turn that was cut short",
        .parameters = PARAMETERS(TASK_PARAMETER, SESSION_FLAG, FOLLOW_FLAG),
        .run = task_act_and_follow,
        .operation = "continue_task",
        .print = print_task_line,
    },
    {
        "task update",
        "Change a task's title, description, priority or agent",
        .parameters = PARAMETERS(TASK_PARAMETER, TITLE_FLAG,
                                 {"--description", "TEXT", .field = "description",
                                  .from_stdin = true, .help = "The task's prompt"},
                                 PRIORITY_FLAG, AGENT_FLAG),
        .operation = "update_task",
        .prepare = require_change,
        .print = print_task,
    },
    {
        "task step-complete",
        "Signal that the work of a task's step is done",
        .parameters =
            PARAMETERS(TASK_PARAMETER, {"--handoff", "TEXT", .field = "handoff", .from_stdin = true,
                                        .help = "A note for the agent of the next step"}),
        .details = "An agent that has no MCP tools runs it with \"$SLIPWAY_TASK_ID\".",
        .operation = "step_complete",
        .print = print_task_line,
    },
    {
        "task archive",
        "Stop a task and take it off the board, keeping its work",
        .parameters = PARAMETERS(TASK_PARAMETER),
        .operation = "archive_task",
        .print = print_task_line,
    },
    {
        "task unarchive",
        "Bring an archived task back",
        .parameters = PARAMETERS(TASK_PARAMETER),
        .operation = "unarchive_task",
        .print = print_task_line,
    },
    {
        "task delete",
        "Stop a task and delete it, with its transcript",
        .parameters = PARAMETERS(TASK_PARAMETER),
        .operation = "delete_task",
        .print = print_removed,
    },
    {0},
};
