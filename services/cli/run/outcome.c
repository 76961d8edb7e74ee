#include "services/cli/run/outcome.h"

#include "common/base/text.h"
#include "services/cli/run/failure_print.h"

static const Session *primary_session(const Task *task)
{
    static const Session NONE = SESSION__INIT;
    for (size_t i = 0; i < task->n_sessions; i++) {
        if (task->sessions[i]->primary) {
            return task->sessions[i];
        }
    }
    return &NONE;
}

static bool turn_fell_short(const Session *session)
{
    return session->interrupted ||
           (!text_empty(session->stop_reason) && !text_equal(session->stop_reason, "end_turn"));
}

bool outcome_is_final(const Task *task)
{
    if (task->archived_at != 0) {
        return true;
    }
    /* A recovery that asks GitHub leaves the task failed until it has the answer. */
    if (task->state == TASK__STATE__FAILED) {
        const Failure *failure = failure_to_recover(task);
        return !failure || !failure->recovering;
    }
    /* A session is queued while it has messages that are not held for a person. */
    for (size_t i = 0; i < task->n_sessions; i++) {
        const Session *session = task->sessions[i];
        if (session->state == SESSION__STATE__STARTING ||
            session->state == SESSION__STATE__RUNNING || session->state == SESSION__STATE__QUEUED ||
            session->n_pending_permissions > 0) {
            return false;
        }
    }
    return task->state == TASK__STATE__COMPLETED || task->state == TASK__STATE__CREATED ||
           task->waiting_for == TASK__WAITING_FOR__INPUT;
}

bool outcome_is_success(const Task *task)
{
    return task->state != TASK__STATE__FAILED && task->archived_at == 0 &&
           primary_session(task)->held_messages == 0 && !turn_fell_short(primary_session(task));
}

static void print_cause(arena_t *arena, FILE *stream, const Task *task)
{
    const Failure *failure = failure_to_recover(task);
    const Session *session = primary_session(task);
    if (failure && task->archived_at == 0) {
        failure_print(arena, stream, failure);
    } else if (task->archived_at != 0) {
        output_styled_line(arena, stream, STYLE_ALERT, "The task is archived.");
    } else if (session->held_messages > 0 && !session->interrupted) {
        output_styled_line(arena, stream, STYLE_ALERT,
                           "What the agent has not seen yet is kept for later.");
    } else if (text_equal(session->stop_reason, "cancelled")) {
        output_styled_line(arena, stream, STYLE_ALERT, "The cancelled turn's work is kept.");
    } else if (turn_fell_short(session)) {
        output_styled_line(arena, stream, STYLE_ALERT,
                           arena_printf(arena, "The turn ended early (%s). Its work is kept.",
                                        text_or(session->stop_reason, "interrupted")));
    }
}

static void print_next_command(arena_t *arena, FILE *stream, const Task *task)
{
    const Session *session = primary_session(task);
    const char *label = "Reply:";
    const char *command = arena_printf(arena, "slipway run --task %s \"…\"", task->id);
    if (task->waiting_for == TASK__WAITING_FOR__PERMISSION) {
        label = "Answer:";
        command = arena_printf(arena, "slipway task permit %s", task->id);
    } else if (!outcome_is_final(task)) {
        label = "Follow:";
        command = arena_printf(arena, "slipway task follow %s", task->id);
    } else if (task->archived_at != 0) {
        label = "Restore:";
        command = arena_printf(arena, "slipway task unarchive %s", task->id);
    } else if (session->interrupted) {
        label = "Continue:";
        command = arena_printf(arena, "slipway task continue %s", task->id);
    } else if (task->state == TASK__STATE__FAILED || task->state == TASK__STATE__CREATED ||
               session->held_messages > 0) {
        label = "Start:";
        command = arena_printf(arena, "slipway task start %s", task->id);
    }
    output_labelled(arena, stream, label, command);
}

void outcome_print(arena_t *arena, FILE *stream, const Task *task)
{
    if (outcome_is_final(task)) {
        print_cause(arena, stream, task);
    }
    const Failure *failure = failure_to_recover(task);
    bool recoverable =
        failure && failure->n_recovery_actions && !failure->recovering && task->archived_at == 0;
    if (recoverable) {
        failure_print_commands(arena, stream, task, failure);
    }
    /* Where it would only repeat the recovery, the usual next command is left out. */
    if (!recoverable || task->state != TASK__STATE__FAILED || primary_session(task)->interrupted ||
        failure->category == FAILURE__CATEGORY__PR_ALREADY_CLOSED) {
        print_next_command(arena, stream, task);
    }
}
