/* How an execution comes by its agent: a spare, one started while the checkouts are made, or one
 * started after them. The first two are held before their session until the rows are stored. They
 * are a bet: if one fails for what may be its head start, it is replaced once, and nobody is told.
 */
#include "common/base/log.h"
#include "services/launcher/acp/acp.h"
#include "services/launcher/acp/known_agents.h"
#include "services/launcher/execution/agent_log.h"
#include "services/launcher/execution/spare_agents.h"
#include "services/launcher/execution/states.h"
#include "services/launcher/terminal/terminal.h"

#include <errno.h>
#include <string.h>

enum {
    MAX_LOGGED_JUNK_LINES = 10
};

static bool is_replaceable(const execution_t *execution)
{
    if (execution->head_start == HEAD_START_NONE || execution->state > EXECUTION_CONFIGURING) {
        return false;
    }
    return execution->state < EXECUTION_CONFIGURING || execution->head_start != HEAD_START_EARLY ||
           !execution->driver->initialized;
}

/* on_gone follows. */
static void give_up_head_start(execution_t *execution)
{
    execution->head_start = HEAD_START_LOST;
    execution->driver->type->stop(execution->driver, STOP_BY_KILLING);
}

static void on_failed(void *context, const FailureFacts *facts, const char *evidence)
{
    execution_t *execution = context;
    /* A missing sign-in or a provider's limit would meet its successor too. */
    bool is_own_fault = facts->cause == FAILURE_FACTS__CAUSE__AGENT_ERROR ||
                        facts->cause == FAILURE_FACTS__CAUSE__PROTOCOL_ERROR;
    if (is_replaceable(execution) && (is_own_fault || execution->state < EXECUTION_CONFIGURING)) {
        give_up_head_start(execution);
    } else {
        ending_on_failed(execution, facts, evidence);
    }
}

static void on_hung_up(void *execution)
{
    if (is_replaceable(execution)) {
        give_up_head_start(execution);
    } else {
        ending_on_hung_up(execution);
    }
}

static void on_gone(void *context, process_end_t end, const char *last_words)
{
    execution_t *execution = context;
    if (!is_replaceable(execution)) {
        ending_on_gone(execution, end, last_words);
        return;
    }
    log_task(execution->outbox.task_id, execution->outbox.stamp,
             "the agent that was started ahead is gone, so another is started");
    execution->driver->type->destroy(&execution->driver);
    execution->head_start = HEAD_START_NONE;
    if (execution->state == EXECUTION_CONFIGURING) {
        queue_leave(&execution->ticket);
        starting_proceed(execution);
    }
}

static void on_ready(void *context, const char *conversation, bool conversation_lost)
{
    execution_t *execution = context;
    if (execution->driver->could_be_spare && !execution->was_idle) {
        spare_agents_note_launch(execution->host->spare_agents, execution->start->profile,
                                 execution->head_start == HEAD_START_SPARE);
    }
    execution->head_start = HEAD_START_NONE;
    turns_on_ready(execution, conversation, conversation_lost);
}

static void on_junk(void *context, const char *line, size_t size)
{
    execution_t *execution = context;
    if (execution->junk_lines++ < MAX_LOGGED_JUNK_LINES) {
        agent_log_junk(execution->start, execution_subject(execution), line, size);
    }
}

static const driver_events_t DRIVER_EVENTS = {
    .on_ready = on_ready,
    .on_activity = turns_on_activity,
    .on_turn_ended = turns_on_turn_ended,
    .on_line_typed = turns_on_line_typed,
    .on_failed = on_failed,
    .on_hung_up = on_hung_up,
    .on_junk = on_junk,
    .on_gone = on_gone,
};

static driver_spec_t spec_of(execution_t *execution)
{
    return (driver_spec_t){
        .host = execution->host,
        .start = execution->start,
        .session_id = execution->outbox.stamp->session_id,
        .folder = execution->folder,
        .environment = environment_of_agent(execution->arena, &execution->host->environment,
                                            execution->start->profile, execution->outbox.task_id,
                                            execution->start->agent_token),
        .transcript = &execution->transcript,
        .held = execution->state < EXECUTION_CONFIGURING,
        .events = &DRIVER_EVENTS,
        .context = execution};
}

void starting_take_spare(execution_t *execution)
{
    if (spare_agents_count(execution->host->spare_agents)) {
        driver_spec_t spec = spec_of(execution);
        execution->driver = spare_agents_take(execution->host->spare_agents, &spec);
        execution->head_start = execution->driver ? HEAD_START_SPARE : HEAD_START_NONE;
    }
}

bool starting_can_be_early(const execution_t *execution)
{
    const AgentProfile *profile = execution->start->profile;
    return execution->start->workbench->n_checkouts && !execution->driver &&
           !execution->host->service->settings.no_early_start &&
           profile->kind != AGENT_PROFILE__KIND__PASSTHROUGH && !command_reads_folder(profile);
}

void starting_on_folder(void *context, const char *folder)
{
    execution_t *execution = context;
    execution->folder = arena_text(execution->arena, folder);
    driver_spec_t spec = spec_of(execution);
    execution->driver = ACP_DRIVER.start(&spec);
    execution->head_start = execution->driver ? HEAD_START_EARLY : HEAD_START_NONE;
}

void starting_proceed(execution_t *execution)
{
    turns_begin_configuring(execution);
    if (execution->head_start == HEAD_START_LOST) {
        return;
    }
    driver_spec_t spec = spec_of(execution);
    if (execution->driver) {
        execution->driver->type->adopt(execution->driver, &spec);
        return;
    }
    bool is_terminal = execution->start->profile->kind == AGENT_PROFILE__KIND__PASSTHROUGH;
    execution->driver = (is_terminal ? &TERMINAL_DRIVER : &ACP_DRIVER)->start(&spec);
    if (!execution->driver) {
        ending_fail(execution, FAILURE_FACTS__CAUSE__RESOURCES_EXHAUSTED, 0, strerror(errno));
    }
}

void starting_on_deadline(execution_t *execution)
{
    if (execution->head_start == HEAD_START_SPARE) {
        give_up_head_start(execution);
    } else {
        ending_fail(execution, FAILURE_FACTS__CAUSE__TIMEOUT,
                    execution->host->service->settings.start_timeout_s, "");
    }
}
