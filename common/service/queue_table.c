#include "common/service/queue_meter.h"

/* Tasks, by their `waiting_for`, whose name the queue has. */
#define TASKS .programs = PROGRAM_ENGINE, .shared_by = "workflow-engine", .has_tasks = true
#define FOR_PROJECTORS                                                                             \
    .programs = PROGRAM_ENGINE | PROGRAM_PROJECTOR, .shared_by = "error-projector"

const queue_description_t QUEUES[QUEUE_COUNT] = {
    [QUEUE_REQUESTS] = {"requests", PROGRAM_GATEWAY,
                        .waits_for = "HTTP requests wait for their answers."},
    [QUEUE_COMMANDS] = {"commands", PROGRAM_GATEWAY, .patience_s = 2,
                        .waits_for = "Changes wait for a workflow engine to commit them."},
    [QUEUE_QUERIES] = {"queries", PROGRAM_GATEWAY, .patience_s = 60,
                       .waits_for = "Diffs, pushes, checks and terminals wait for a launcher."},
    [QUEUE_EVENT_STREAMS] = {"event_streams", PROGRAM_GATEWAY, .patience_s = 30,
                             .waits_for = "Streams with unsent events wait for their clients."},
    [QUEUE_DATABASE] = {"database", PROGRAM_GATEWAY | PROGRAM_ENGINE | PROGRAM_PROJECTOR,
                        .patience_s = 2,
                        .waits_for = "Reads and writes wait for a connection or for PostgreSQL."},
    [QUEUE_INBOX] = {"inbox", PROGRAM_ENGINE, .patience_s = 2,
                     .waits_for = "Commands and reports wait for their batch to commit."},
    [QUEUE_GITHUB] = {"github", PROGRAM_ENGINE, .patience_s = 10,
                      .waits_for = "Requests wait for a connection or for GitHub's answer."},
    [QUEUE_CHECKOUTS] = {"checkouts", PROGRAM_LAUNCHER, .patience_s = 300,
                         .waits_for = "Launches wait for git or for a set-up command."},
    [QUEUE_STARTING_AGENTS] = {"starting_agents", PROGRAM_LAUNCHER, .patience_s = 30,
                               .waits_for = "Launches wait for their agents to become ready."},
    [QUEUE_REPORTS] = {"reports", PROGRAM_LAUNCHER, .patience_s = 5,
                       .waits_for = "Reports wait for a workflow engine to commit them."},

    [QUEUE_LAUNCHER_SLOT] = {"launcher_slot", TASKS, .patience_s = 60,
                             .waits_for = "Tasks wait for a free slot on a launcher."},
    [QUEUE_WIP_SLOT] = {"wip_slot", TASKS,
                        .waits_for = "Tasks wait for room in a step that is at its WIP limit."},
    [QUEUE_PAUSED] = {"paused", TASKS, .patience_s = 3600,
                      .waits_for = "Tasks wait for an operator to resume launches."},
    [QUEUE_WORKSPACE_LIMIT] =
        {"workspace_limit", TASKS,
         .waits_for = "Tasks wait for their workspace to fall below its limit on live agents."},
    [QUEUE_LAUNCHER_LABELS] = {"launcher_labels", TASKS, .patience_s = 60,
                               .waits_for =
                                   "Tasks wait for a launcher that has the labels they need."},
    [QUEUE_PERMISSION] = {"permission", TASKS,
                          .waits_for = "Agents wait for a person to answer their request."},
    [QUEUE_PULL_REQUEST_CHECK] = {"pull_request_check", TASKS, .patience_s = 30,
                                  .waits_for = "Tasks wait for GitHub to say whether their pull "
                                               "request is open."},
    [QUEUE_DUE_WAKES] = {"due_wakes", TASKS, .patience_s = 5,
                         .waits_for = "Tasks whose timer has rung wait for a workflow engine."},
    [QUEUE_PROJECTION_BACKLOG] = {"projection_backlog", FOR_PROJECTORS, .patience_s = 5,
                                  .has_tasks = true,
                                  .waits_for = "Changes to failures wait for an error projector."},
    [QUEUE_WEBHOOKS] = {"webhooks", FOR_PROJECTORS, .patience_s = 300,
                        .waits_for = "Events wait for an error projector, or for their receiver "
                                     "to accept them."},
};
