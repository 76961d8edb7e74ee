/* Every decision about a task. No I/O, no clock, no randomness: the same arguments give the same
 * decision. The caller commits it, and only then replies and sends its orders. */
#pragma once

#include "common/base/arena.h"
#include "proto/bus.pb-c.h"
#include "proto/records.pb-c.h"

#include <stdbool.h>

typedef enum {
    INPUT_COMMAND,
    INPUT_REPORT,
    INPUT_WAKE,          /* its time may have come, or its launcher's epoch may have ended */
    INPUT_LAUNCHER_SLOT, /* it is next in line for a launcher */
    INPUT_PULL_REQUESTS, /* GitHub has answered, or failed to */
    INPUT_ADMISSION,     /* it is next in line for `step_id` */
    INPUT_GIVE_WAY,      /* its workspace is at its limit, and has other tasks waiting */
} input_kind_t;

typedef struct {
    input_kind_t kind;
    const Command *command;
    const Report *report;
    const char *reporter; /* the launcher whose key sent the report; NULL skips the check */
    const PullRequestLookup *lookup;
    const char *step_id;
    /* The command has a receipt, or the history has its request key. For a message, this is the
     * first one. */
    bool applied_before;
    const Message *first_message;
    Problem *first_refusal;
} input_t;

/* A launcher that this engine saw leave. */
typedef struct {
    const char *launcher_id;
    int64_t left_us;
} departure_t;

/* The world beyond the task, as the engine believes it to be. The commit checks the belief. */
typedef struct {
    int64_t now_us;
    uint64_t seed; /* for new ids */
    const Catalog *catalog;
    LauncherRecord *const *launchers;
    size_t launcher_count;
    /* For each launcher: other tasks are ahead in line for its slots. */
    const bool *launcher_spoken_for;
    /* Of the workspaces that have a limit. */
    WorkspaceLoad *const *workspace_loads;
    size_t workspace_load_count;
    /* A step with a limit that is not listed counts as full. */
    StepLoad *const *step_loads;
    size_t step_load_count;
    int64_t max_automatic_starts;
    int64_t checkout_retention_us;
    int64_t archive_retention_us;
    int64_t lease_us;
    /* Since when launchers have been able to renew through this engine, and those that left in the
     * past lease. These times are counted back from now on a clock that never jumps. */
    int64_t watching_since_us;
    const departure_t *departures;
    size_t departure_count;
} moment_t;

typedef struct {
    /* The task as it now is. It shares memory with the one given, which is left unchanged.
     * NULL if there is no task. */
    TaskAggregate *task;
    /* The task is deleted and owed nothing: remove its rows. */
    bool purge;
    /* An epoch that was taken to have ended, or 0. */
    int64_t lost_epoch;

    /* Rows to append. */
    Message **entries;
    size_t n_entries;
    Event **events;
    size_t n_events;
    Failure **failure_states;
    size_t n_failure_states;
    WebhookDelivery **deliveries;
    size_t n_deliveries;
    TaskPlan *plan;
    LaunchRecord **past_launches;
    size_t n_past_launches;

    /* For the metrics: phases of launches that have ended. */
    LaunchPhase **phases;
    size_t n_phases;

    /* To ask GitHub. */
    PullRequestLookup *lookup;

    /* To the task's launcher. */
    Order **orders;
    size_t n_orders;
    Acknowledgement *acknowledgement;
    bool stale;

    /* To a command. A problem means that nothing has changed. */
    Problem *problem;
    const void *result;
    bool existed;
} outcome_t;

/* `task` is NULL if it does not exist. */
outcome_t *task_decide(arena_t *arena, const TaskAggregate *task, const input_t *input,
                       const moment_t *moment);

/* The task that a command is about, or NULL if it is about the catalog. */
const char *command_task_id(const Command *command);
/* What the history remembers a command by. */
const char *command_request_key(arena_t *arena, const Command *command);
/* The launcher slots that the task holds. */
int32_t task_live_executions(const TaskAggregate *task);
