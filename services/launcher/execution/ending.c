/* How an execution ends: stopping its agent with rising force, and saying what went wrong. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/execution/agent_log.h"
#include "services/launcher/execution/states.h"

#include <errno.h>
#include <string.h>

enum {
    HOLD_REPORTS_MS = 25,
    /* Codex takes 2 s to leave after its input is closed. */
    CLOSING_GRACE_MS = 2500,
    TERMINATING_GRACE_MS = 1000,
    /* For the exit code of an agent that has hung up. */
    HUNG_UP_GRACE_MS = 250,
};

static void finish(execution_t *execution, const char *last_words)
{
    if (execution->failure && execution->evidence && !execution->outbox.discarding) {
        agent_log_failure(execution->host->service, execution->start, execution->failure,
                          execution_subject(execution), execution->evidence, last_words);
    }
    if (execution->driver) {
        execution->driver->type->destroy(&execution->driver);
    }
    /* Nobody sees what a terminal program does. */
    bool ran_tools =
        execution->transcript.has_tool_call ||
        (execution->claim && execution->start->profile->kind == AGENT_PROFILE__KIND__PASSTHROUGH);
    workbench_release(execution->host->workbenches, &execution->claim, ran_tools);
    alarm_stop(execution->deadline);
    execution->state = EXECUTION_ENDED;
    log_task(execution->outbox.task_id, execution->outbox.stamp, "execution ended");
    Report__Ended report = REPORT__ENDED__INIT;
    report.failure = execution->failure;
    execution_report(execution, &report);
    outbox_hold(&execution->outbox, false);
}

static void stop_agent(execution_t *execution, stop_t how)
{
    execution->force = how;
    if (how == STOP_BY_KILLING) {
        alarm_stop(execution->deadline);
    } else if (execution->outbox.held) {
        alarm_after(execution->deadline, HOLD_REPORTS_MS);
    } else if (how == STOP_BY_TERMINATING) {
        alarm_after(execution->deadline, TERMINATING_GRACE_MS);
    } else {
        alarm_after(execution->deadline, execution->failure ? HUNG_UP_GRACE_MS : CLOSING_GRACE_MS);
    }
    execution->driver->type->stop(execution->driver, how);
}

void ending_on_deadline(execution_t *execution)
{
    if (execution->outbox.held) {
        outbox_hold(&execution->outbox, false);
        stop_agent(execution, execution->force);
    } else {
        stop_agent(execution, execution->force + 1);
    }
}

void ending_begin(execution_t *execution, stop_t how)
{
    if (execution->state >= EXECUTION_ENDING) {
        return;
    }
    execution->state = EXECUTION_ENDING;
    runway_leave(execution->host->runway, &execution->runway_place);
    queue_leave(&execution->ticket);
    if (execution->preparation) {
        preparation_abandon(&execution->preparation);
    }
    if (execution->driver) {
        stop_agent(execution, how);
    } else {
        finish(execution, "");
    }
}

void execution_stop(execution_t *execution)
{
    /* An agent at rest gets time to save its conversation. */
    bool at_rest = execution->state == EXECUTION_IDLE || execution->state == EXECUTION_READY;
    ending_begin(execution, at_rest ? STOP_BY_CLOSING : STOP_BY_TERMINATING);
}

void execution_stop_after_turn(execution_t *execution)
{
    execution->in_last_turn = true;
    if (execution->state != EXECUTION_WORKING) {
        execution_stop(execution);
    }
}

void execution_abandon(execution_t *execution)
{
    outbox_discard(&execution->outbox);
    if (execution->state == EXECUTION_ENDING) {
        stop_agent(execution, STOP_BY_KILLING);
    } else {
        ending_begin(execution, STOP_BY_KILLING);
    }
}

static FailureFacts__Stage current_stage(const execution_t *execution)
{
    if (execution->state == EXECUTION_WORKING) {
        return execution->transcript.answered ? FAILURE_FACTS__STAGE__TURN
                                              : FAILURE_FACTS__STAGE__PROMPT;
    }
    return execution->driver ? execution->driver->stage : FAILURE_FACTS__STAGE__SPAWN;
}

static void record_failure(execution_t *execution, const FailureFacts *facts, const char *evidence)
{
    FailureFacts *failure = proto_copy(execution->arena, facts);
    failure->stage = current_stage(execution);
    failure->error_stamp = id_new(execution->arena);
    if (execution->driver) {
        failure->known_agent = execution->driver->known_agent;
    }
    /* Whatever an agent makes of losing its folder, that is the cause. */
    if (!checkout_watch_is_intact(&execution->checkouts)) {
        const Workbench *workbench = execution->start->workbench;
        failure->cause = FAILURE_FACTS__CAUSE__CHECKOUT_MISSING;
        if (workbench->n_checkouts == 1 && workbench->checkouts[0]->row) {
            failure->task_repository_id = workbench->checkouts[0]->row->id;
        }
    }
    execution->failure = failure;
    execution->evidence = agent_log_excerpt(execution->arena, evidence);
}

void ending_on_failed(void *context, const FailureFacts *facts, const char *evidence)
{
    execution_t *execution = context;
    /* Some agents answer a cancel with an error, but the user got what they asked for. */
    if (execution->state < EXECUTION_ENDING && !execution->cancelling) {
        record_failure(execution, facts, evidence);
    }
    ending_begin(execution, STOP_BY_TERMINATING);
}

void ending_fail(execution_t *execution, FailureFacts__Cause cause, int64_t timeout_s,
                 const char *evidence)
{
    FailureFacts facts = FAILURE_FACTS__INIT;
    facts.cause = cause;
    facts.timeout_s = (int32_t)timeout_s;
    ending_on_failed(execution, &facts, evidence);
}

void ending_fail_as(execution_t *execution, const FailureFacts *facts)
{
    execution->failure = proto_copy(execution->arena, facts);
    ending_begin(execution, STOP_BY_TERMINATING);
}

/* An agent that has rested may leave: the engine starts another for the next prompt. One that
 * leaves before its first prompt has failed, or it would be started again for ever. */
static bool leaving_is_failure(const execution_t *execution)
{
    if (execution->state == EXECUTION_WORKING) {
        return !execution->cancelling;
    }
    return execution->state < EXECUTION_ENDING && !execution->was_idle;
}

void ending_on_hung_up(void *context)
{
    execution_t *execution = context;
    if (leaving_is_failure(execution)) {
        FailureFacts facts = FAILURE_FACTS__INIT;
        facts.cause = FAILURE_FACTS__CAUSE__AGENT_EXITED;
        record_failure(execution, &facts, "");
    }
    ending_begin(execution, STOP_BY_CLOSING);
}

FailureFacts__Cause ending_cause_of_start_error(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
        return FAILURE_FACTS__CAUSE__PERMISSION_DENIED;
    case E2BIG:
    case EAGAIN:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
    case ETOOMANYREFS:
        return FAILURE_FACTS__CAUSE__RESOURCES_EXHAUSTED;
    default:
        return FAILURE_FACTS__CAUSE__COMMAND_NOT_FOUND;
    }
}

void ending_on_gone(void *context, process_end_t end, const char *last_words)
{
    execution_t *execution = context;
    ending_on_hung_up(execution);
    FailureFacts *failure = execution->failure;
    bool exited = failure && failure->cause == FAILURE_FACTS__CAUSE__AGENT_EXITED;
    if (exited && end.start_error) {
        failure->cause = ending_cause_of_start_error(end.start_error);
        failure->stage = FAILURE_FACTS__STAGE__SPAWN;
        execution->evidence = strerror(end.start_error);
    } else if (exited && execution->force == STOP_BY_CLOSING) {
        failure->exit_code = end.exit_code;
        failure->signal_number = end.signal_number;
    }
    finish(execution, last_words);
}
