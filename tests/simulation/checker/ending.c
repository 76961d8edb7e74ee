/* Once the faults have stopped: guarantees 5 and 6, and that nothing was lost. */
#include "common/base/text.h"
#include "tests/simulation/checker/checker.h"

#include <string.h>

static bool step_has_room(const Step *step)
{
    const StepLoad *load = committed_row(TABLE_STEPS, "", step->id);
    return !step->wip_limit || load->admitted_tasks < step->wip_limit;
}

static bool waits_beside_free_slot(const TaskRecord *task)
{
    const Workflow *workflow = simulation.world->workflow;
    for (size_t i = 0; i < workflow->n_steps && !task->archived_at; i++) {
        const Step *step = workflow->steps[i];
        bool queued = !task->admitted && text_equal(task->workflow_step_id, step->id);
        bool feeds = task->pullable && step->wip_limit &&
                     text_equal(task->workflow_step_id, step->pull_from_step_id);
        if ((queued || feeds) && step_has_room(step)) {
            return true;
        }
    }
    return false;
}

/* A failure is active if its latest state is not resolved. */
static size_t count_active(rows_t states, bool *recovering)
{
    size_t count = 0;
    for (size_t i = 0; i < states.count; i++) {
        const Failure *state = states.items[i];
        bool active = !state->resolved;
        for (size_t later = i + 1; later < states.count; later++) {
            active = active && !text_equal(state->id, ((const Failure *)states.items[later])->id);
        }
        count += active;
        *recovering = *recovering || (active && state->recovering);
    }
    return count;
}

static bool has_process(const SessionRecord *session)
{
    for (size_t i = 0; i < agent_count; i++) {
        if (agents[i]->alive && text_equal(agents[i]->session_id, session->id)) {
            return true;
        }
    }
    return false;
}

static const char *owed_to_sessions(const TaskRecord *task)
{
    rows_t sessions = committed_rows(TABLE_SESSIONS, task->id);
    for (size_t i = 0; i < sessions.count; i++) {
        const SessionRecord *session = sessions.items[i];
        bool idle = session->phase == SESSION_RECORD__PHASE__IDLE && has_process(session);
        if (!idle && session->phase != SESSION_RECORD__PHASE__DORMANT) {
            return "has an execution that never settled";
        }
    }
    return NULL;
}

static const char *owed_to(const TaskRecord *task)
{
    bool recovering = false;
    size_t active = count_active(committed_rows(TABLE_FAILURES, task->id), &recovering);
    const ErrorSummary *summary = committed_row(TABLE_SUMMARIES, task->id, "");
    if (task->state == TASK__STATE__STARTING || task->state == TASK__STATE__RUNNING) {
        return "never settled";
    }
    bool may_run = task->admitted && !checker_is_rightly_held(task);
    if (task->state == TASK__STATE__QUEUED && may_run) {
        return "never got a launcher's slot";
    }
    if (waits_beside_free_slot(task)) {
        return "waits for a WIP slot that is free";
    }
    if (recovering && may_run) {
        return "has a recovery that never ended";
    }
    if (task->failure_count && (!summary || summary->failure_count != task->failure_count ||
                                summary->n_active != active)) {
        return "has an error summary that is not its failures'";
    }
    return owed_to_sessions(task);
}

const char *checker_what_is_owed(void)
{
    rows_t tasks = committed_rows(TABLE_TASKS, NULL);
    for (size_t i = 0; i < tasks.count; i++) {
        const TaskRecord *task = tasks.items[i];
        if (owed_to(task)) {
            return arena_printf(simulation.arena, "task %s %s", task->id, owed_to(task));
        }
    }
    /* Only the loss of its launcher or its lease may cost an agent's output. */
    for (size_t i = 0; i < agent_count; i++) {
        const agent_t *agent = agents[i];
        if (agent->leases_lost == agent->node->leases_lost &&
            committed_row(TABLE_TASKS, agent->task_id, "") &&
            agent->chunks_stored != agent->chunks_said) {
            return arena_printf(simulation.arena, "output of agent %zu was lost", i);
        }
    }
    return committed_rows(TABLE_BACKLOG, NULL).count ? "the projectors' backlog remains" : NULL;
}

static size_t count_events(const char *task_id, Event__Kind kind, const char *message_id)
{
    rows_t events = committed_rows(TABLE_HISTORY, task_id);
    size_t count = 0;
    for (size_t i = 0; i < events.count; i++) {
        const Event *event = events.items[i];
        count += event->kind == kind && (!message_id || text_equal(event->message_id, message_id));
    }
    return count;
}

static void check_message_ended_well(const known_message_t *message)
{
    const char *task_id = message->task->id;
    const Prompt *waiting = committed_row(TABLE_PROMPTS, task_id, message->id);
    const TaskRecord *task = committed_row(TABLE_TASKS, task_id, "");
    expect(waiting || message->last_taker || message->cancelled_after_grant ||
               count_events(task_id, EVENT__KIND__MESSAGE_WITHDRAWN, message->id),
           "%s was lost", message->mark);
    expect(!waiting || waiting->held || task->state == TASK__STATE__QUEUED || task->archived_at ||
               task->has_error,
           "%s waits, and nothing holds it", message->mark);
}

/* on_turn_start runs once for the creation, each message and each typed line, at most. */
static void check_triggers(const char *task_id)
{
    size_t allowed = 1 + count_events(task_id, EVENT__KIND__MESSAGE_SENT, NULL) +
                     count_events(task_id, EVENT__KIND__LINE_TYPED, NULL);
    rows_t events = committed_rows(TABLE_HISTORY, task_id);
    size_t moves = 0;
    for (size_t i = 0; i < events.count; i++) {
        moves += ((const Event *)events.items[i])->cause == EVENT__CAUSE__ON_TURN_START;
    }
    expect(moves <= allowed, "on_turn_start of task %s ran more often than it had prompts",
           task_id);
}

void checker_finish(void)
{
    for (size_t i = 0; i < MAX_TASKS; i++) {
        const known_task_t *known = &known_tasks[i];
        if (known->id && !known->deleted) {
            const TaskRecord *task = committed_row(TABLE_TASKS, known->id, "");
            expect(task && task->revision >= known->revision,
                   "an acknowledged write to task %s was lost", known->id);
            check_triggers(known->id);
        }
    }
    for (size_t i = 0; i < known_message_count && !simulation.violation[0]; i++) {
        if (known_messages[i]->id && !known_messages[i]->task->deleted) {
            check_message_ended_well(known_messages[i]);
        }
    }
}
