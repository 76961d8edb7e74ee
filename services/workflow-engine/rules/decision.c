#include "services/workflow-engine/rules/decision.h"

#include "common/base/id.h"

#include <string.h>

/* Text is never changed in place, so the copies can share it. */
static void *copy_rows(arena_t *arena, const void *rows, size_t count)
{
    void **copies = ARENA_ARRAY(arena, void *, count);
    for (size_t i = 0; i < count; i++) {
        copies[i] = proto_copy_shallow(arena, ((void *const *)rows)[i]);
    }
    return copies;
}

void decision_adopt(decision_t *decision, const TaskAggregate *task)
{
    arena_t *arena = decision->arena;
    TaskAggregate *copy = proto_copy_shallow(arena, task);
    copy->record = proto_copy_shallow(arena, task->record);
    copy->record->visits = copy_rows(arena, task->record->visits, task->record->n_visits);
    copy->repositories = copy_rows(arena, task->repositories, task->n_repositories);
    copy->sessions = copy_rows(arena, task->sessions, task->n_sessions);
    copy->prompts = copy_rows(arena, task->prompts, task->n_prompts);
    copy->failures = copy_rows(arena, task->failures, task->n_failures);
    for (size_t i = 0; i < copy->n_sessions; i++) {
        SessionRecord *session = copy->sessions[i];
        session->permissions = copy_rows(arena, session->permissions, session->n_permissions);
    }
    decision->task = copy;
    decision->record = copy->record;
    decision->workflow = catalog_workflow(decision->moment->catalog, copy->record->workspace_id,
                                          copy->record->workflow_id);
}

const char *decision_new_id(decision_t *decision)
{
    return id_from_seed(decision->arena, decision->moment->now_us, &decision->seed);
}

const char *decision_actor(const decision_t *decision)
{
    return decision->input->command ? decision->input->command->actor->name : "";
}

bool decision_by_agent(const decision_t *decision)
{
    const Command *command = decision->input->command;
    return command && command->actor->role == TOKEN__ROLE__AGENT;
}

const Step *current_step(const decision_t *decision)
{
    return decision->workflow
               ? workflow_step(decision->workflow, decision->record->workflow_step_id)
               : NULL;
}

SessionRecord *task_session(const TaskAggregate *task, const char *session_id)
{
    for (size_t i = 0; i < task->n_sessions; i++) {
        if (text_equal(task->sessions[i]->id, session_id)) {
            return task->sessions[i];
        }
    }
    return NULL;
}

SessionRecord *primary_session(const decision_t *decision)
{
    return task_session(decision->task, decision->record->primary_session_id);
}

TaskRepository *task_row(const TaskAggregate *task, const char *row_id)
{
    for (size_t i = 0; i < task->n_repositories; i++) {
        if (text_equal(task->repositories[i]->id, row_id)) {
            return task->repositories[i];
        }
    }
    return NULL;
}

const AgentProfile *session_profile(const decision_t *decision, const SessionRecord *session)
{
    return catalog_profile(decision->moment->catalog, decision->record->workspace_id,
                           session->agent_profile_id);
}

Event *history_add(decision_t *decision, Event__Kind kind)
{
    Event *event = PROTO_NEW(decision->arena, event);
    event->task_id = decision->record->id;
    event->seq = ++decision->record->event_count;
    event->kind = kind;
    event->actor = decision_actor(decision);
    event->created_at = decision->moment->now_us;
    /* A creation needs no key: the task's own id is the command's. */
    const Command *command = decision->input->command;
    if (command && !decision->request_recorded && kind != EVENT__KIND__CREATED) {
        event->request_key = command_request_key(decision->arena, command);
    }
    decision->request_recorded = command != NULL;
    PROTO_PUSH(decision->arena, decision->outcome, events, event);
    return event;
}

Message *transcript_append(decision_t *decision, const Message *entry)
{
    Message *placed = proto_copy_shallow(decision->arena, entry);
    placed->task_id = decision->record->id;
    placed->seq = ++decision->record->message_count;
    placed->created_at = decision->moment->now_us;
    PROTO_PUSH(decision->arena, decision->outcome, entries, placed);
    return placed;
}

Message *transcript_add(decision_t *decision, const char *session_id, Message__Kind kind,
                        const char *text)
{
    Message entry = MESSAGE__INIT;
    entry.id = decision_new_id(decision);
    entry.session_id = session_id;
    entry.kind = kind;
    entry.text = text;
    return transcript_append(decision, &entry);
}

Message *transcript_amend(decision_t *decision, const char *session_id, const char *message_id,
                          Message__Kind kind)
{
    Message *entry = transcript_add(decision, session_id, kind, "");
    entry->id = message_id;
    entry->continues = true;
    return entry;
}

void list_remove(void *items, size_t *count, size_t index)
{
    void **pointers = items;
    (*count)--;
    memmove((void *)(pointers + index), (void *)(pointers + index + 1),
            (*count - index) * sizeof(void *));
}
