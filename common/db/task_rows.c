#include "common/db/task_rows.h"

#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* It is written again with each change of its task, and a row of over 2 kB is compressed. */
    MAX_FIRST_PROMPT_BYTES = 1024,
    /* That of a prompt which joined an empty queue. No two in a queue have the same. */
    FIRST_SEQ = 1,
};

/* Damage must not stop the other tasks of a batch or a page. */
static void *unpack(arena_t *arena, const ProtobufCMessageDescriptor *type,
                    ProtobufCBinaryData packed, const char *task_id)
{
    void *message = proto_unpack(arena, type, packed);
    if (!message) {
        log_warning("could not read a stored %s of task %s", type->short_name, task_id);
    }
    return message;
}

SessionRow *session_pack(arena_t *arena, const SessionRecord *session)
{
    SessionRow *row = PROTO_NEW(arena, session_row);
    row->id = session->id;
    row->task_id = session->task_id;
    row->agent_profile_id = session->agent_profile_id;
    row->phase = session->phase;
    row->execution_number = session->execution_number;
    row->launcher_epoch = session->launcher_epoch;

    SessionRecord rest = *session;
    rest.id = "";
    rest.task_id = "";
    rest.agent_profile_id = "";
    rest.phase = SESSION_RECORD__PHASE__NO_PHASE;
    rest.execution_number = 0;
    rest.launcher_epoch = 0;
    row->rest = proto_pack(arena, &rest);
    return row;
}

SessionRecord *session_unpack(arena_t *arena, const SessionRow *row)
{
    SessionRecord *session = unpack(arena, &session_record__descriptor, row->rest, row->task_id);
    session = session ? session : PROTO_NEW(arena, session_record);
    session->id = row->id;
    session->task_id = row->task_id;
    session->agent_profile_id = row->agent_profile_id;
    session->phase = row->phase;
    session->execution_number = row->execution_number;
    session->launcher_epoch = row->launcher_epoch;
    return session;
}

/* It depends on the prompt alone, so a statement that drops others cannot change the answer.
 * Statements cannot look into a packed prompt: notice_restore counts on its not being held, and
 * deleting a step on its not being that step's own, still unsent. */
static bool belongs_on_task_row(const Prompt *prompt)
{
    bool may_be_dropped = prompt->origin == PROMPT__ORIGIN__WORKFLOW && !prompt->transcribed;
    return prompt->seq == FIRST_SEQ && !prompt->held && !may_be_dropped &&
           strnlen(prompt->text, MAX_FIRST_PROMPT_BYTES + 1) <= MAX_FIRST_PROMPT_BYTES;
}

task_layout_t task_layout(arena_t *arena, const TaskAggregate *task)
{
    task_layout_t layout = {0};
    if (task->n_sessions) {
        layout.first_session = task->sessions[0];
        layout.other_sessions = task->sessions + 1;
        layout.n_other_sessions = task->n_sessions - 1;
    }
    for (size_t i = 0; i < task->n_prompts; i++) {
        if (belongs_on_task_row(task->prompts[i])) {
            layout.first_prompt = task->prompts[i];
        } else {
            ARENA_PUSH(arena, layout.other_prompts, layout.n_other_prompts, task->prompts[i]);
        }
    }
    return layout;
}

TaskRecord *task_row_pack(arena_t *arena, const TaskRecord *record, const task_layout_t *layout)
{
    TaskRecord *row = proto_copy_shallow(arena, record);
    if (layout->first_session) {
        const SessionRow *session = session_pack(arena, layout->first_session);
        row->first_session_id = session->id;
        row->first_session_profile_id = session->agent_profile_id;
        row->first_session_phase = session->phase;
        row->first_session_execution = session->execution_number;
        row->first_session_epoch = session->launcher_epoch;
        row->first_session_rest = session->rest;
    }
    if (layout->first_prompt) {
        Prompt prompt = *layout->first_prompt;
        prompt.task_id = "";
        row->first_prompt = proto_pack(arena, &prompt);
    }
    return row;
}

static SessionRecord *take_session(arena_t *arena, TaskRecord *record)
{
    SessionRow row = SESSION_ROW__INIT;
    row.id = record->first_session_id;
    row.task_id = record->id;
    row.agent_profile_id = record->first_session_profile_id;
    row.phase = record->first_session_phase;
    row.execution_number = record->first_session_execution;
    row.launcher_epoch = record->first_session_epoch;
    row.rest = record->first_session_rest;

    record->first_session_id = "";
    record->first_session_profile_id = "";
    record->first_session_phase = SESSION_RECORD__PHASE__NO_PHASE;
    record->first_session_execution = 0;
    record->first_session_epoch = 0;
    record->first_session_rest = (ProtobufCBinaryData){0};
    return session_unpack(arena, &row);
}

static int by_age(const void *left, const void *right)
{
    const SessionRecord *one = *(SessionRecord *const *)left;
    const SessionRecord *other = *(SessionRecord *const *)right;
    if (one->created_at != other->created_at) {
        return one->created_at < other->created_at ? -1 : 1;
    }
    return strcmp(one->id, other->id);
}

/* The row's own stays first, whatever the clocks of the engines that made the others said. */
static void add_first_session(arena_t *arena, TaskAggregate *task, SessionRecord *session)
{
    PROTO_PUSH(arena, task, sessions, session);
    task->sessions[task->n_sessions - 1] = task->sessions[0];
    task->sessions[0] = session;
    qsort((void *)(task->sessions + 1), task->n_sessions - 1, sizeof(SessionRecord *), by_age);
}

static int by_seq(const void *left, const void *right)
{
    int64_t one = (*(Prompt *const *)left)->seq;
    int64_t other = (*(Prompt *const *)right)->seq;
    return (one > other) - (one < other);
}

void task_row_unpack(arena_t *arena, TaskAggregate *task)
{
    TaskRecord *record = task->record;
    if (!text_empty(record->first_session_id)) {
        add_first_session(arena, task, take_session(arena, record));
    }
    Prompt *prompt = record->first_prompt.len
                         ? unpack(arena, &prompt__descriptor, record->first_prompt, record->id)
                         : NULL;
    record->first_prompt = (ProtobufCBinaryData){0};
    if (prompt) {
        prompt->task_id = record->id;
        PROTO_PUSH(arena, task, prompts, prompt);
    }
    if (task->n_prompts) {
        qsort((void *)task->prompts, task->n_prompts, sizeof(Prompt *), by_seq);
    }
}
