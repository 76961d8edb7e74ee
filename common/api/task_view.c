#include "common/api/task_view.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/failure/failure.h"

bool session_awaits_permission(const SessionRecord *session)
{
    for (size_t i = 0; i < session->n_permissions; i++) {
        if (text_empty(session->permissions[i]->answer)) {
            return true;
        }
    }
    return false;
}

bool prompt_is_granted(const TaskAggregate *task, const Prompt *prompt)
{
    for (size_t i = 0; i < task->n_sessions; i++) {
        if (text_equal(task->sessions[i]->granted_prompt_id, prompt->id)) {
            return true;
        }
    }
    return false;
}

static int32_t waiting_messages(const TaskAggregate *task, const SessionRecord *session, bool held)
{
    int32_t count = 0;
    for (size_t i = 0; i < task->n_prompts; i++) {
        const Prompt *prompt = task->prompts[i];
        count += prompt->held == held && text_equal(prompt->session_id, session->id) &&
                 !prompt_is_granted(task, prompt);
    }
    return count;
}

Session__State session_state(const TaskAggregate *task, const SessionRecord *session)
{
    switch (session->phase) {
    case SESSION_RECORD__PHASE__STARTING:
    case SESSION_RECORD__PHASE__OFFERED:
        return SESSION__STATE__STARTING;
    case SESSION_RECORD__PHASE__GRANTED:
    case SESSION_RECORD__PHASE__WORKING:
        return session_awaits_permission(session) ? SESSION__STATE__WAITING
                                                  : SESSION__STATE__RUNNING;
    default:
        break;
    }
    if (session->ended_at) {
        return SESSION__STATE__COMPLETED;
    }
    if (waiting_messages(task, session, false)) {
        return SESSION__STATE__QUEUED;
    }
    if (failure_of_session(task->failures, task->n_failures, session->id)) {
        return SESSION__STATE__FAILED;
    }
    return session->prompted || waiting_messages(task, session, true) ? SESSION__STATE__WAITING
                                                                      : SESSION__STATE__CREATED;
}

static Session *session_view(arena_t *arena, const TaskAggregate *task, const SessionRecord *record)
{
    Session *session = PROTO_NEW(arena, session);
    session->id = record->id;
    session->agent_profile_id = record->agent_profile_id;
    session->state = session_state(task, record);
    session->primary = text_equal(record->id, task->record->primary_session_id);
    session->error = failure_of_session(task->failures, task->n_failures, record->id);
    session->model = record->model;
    session->mode = record->mode;
    session->plan_mode = record->plan_mode;
    session->stop_reason = record->stop_reason;
    session->interrupted = record->interrupted;
    session->queued_messages = waiting_messages(task, record, false);
    session->held_messages = waiting_messages(task, record, true);
    session->live = record->phase != SESSION_RECORD__PHASE__DORMANT;
    session->terminal = record->terminal;
    session->created_at = record->created_at;
    for (size_t i = 0; i < record->n_permissions; i++) {
        if (text_empty(record->permissions[i]->answer)) {
            PROTO_PUSH(arena, session, pending_permissions, record->permissions[i]->message_id);
        }
    }
    return session;
}

Task *task_view(arena_t *arena, const TaskAggregate *task)
{
    const TaskRecord *record = task->record;
    Task *view = PROTO_NEW(arena, task);
    view->id = record->id;
    view->workspace_id = record->workspace_id;
    view->title = record->title;
    view->description = record->description;
    view->revision = record->revision;
    view->state = record->state;
    view->waiting_for = record->waiting_for;
    if (record->waiting_for == TASK__WAITING_FOR__LAUNCHER_LABELS) {
        view->missing_labels = record->missing_labels;
        view->n_missing_labels = record->n_missing_labels;
    }
    view->queue_position = record->queue_position;
    view->workflow_id = record->workflow_id;
    view->workflow_step_id = record->workflow_step_id;
    view->workflow_step_name = record->workflow_step_name;
    view->agent_profile_id = record->agent_profile_id;
    view->priority = record->priority;
    view->external_id = record->external_id;
    view->repositories = task->repositories;
    view->n_repositories = task->n_repositories;
    view->last_message_seq = record->message_count;
    view->created_by = record->created_by;
    view->created_at = record->created_at;
    view->updated_at = record->updated_at;
    view->completed_at = record->completed_at;
    view->archived_at = record->archived_at;
    view->plan_revision = record->plan_revision;
    for (size_t i = 0; i < task->n_sessions; i++) {
        PROTO_PUSH(arena, view, sessions, session_view(arena, task, task->sessions[i]));
    }
    view->status_summary = PROTO_NEW(arena, status_summary);
    view->status_summary->task_error = failure_of_task(task->failures, task->n_failures);
    view->status_summary->active_error =
        task->n_failures ? task->failures[task->n_failures - 1] : NULL;
    return view;
}
