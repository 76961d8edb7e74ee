/* Guarantees 1, 4 and 7, as users meet them. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/simulation/checker/checker.h"

#include <string.h>
#include <sys/param.h>

const char **spent_ids;
size_t spent_id_count;

known_task_t known_tasks[MAX_TASKS];
known_message_t **known_messages;
size_t known_message_count;

void checker_begin(void)
{
    memset(known_tasks, 0, sizeof known_tasks);
    spent_ids = NULL;
    spent_id_count = 0;
    known_messages = NULL;
    known_message_count = 0;
}

known_message_t *checker_new_message(const known_task_t *task)
{
    known_message_t *message = ARENA_NEW(simulation.arena, known_message_t);
    message->task = task;
    message->mark = arena_printf(simulation.arena, "<message %zu>", known_message_count);
    ARENA_PUSH(simulation.arena, known_messages, known_message_count, message);
    return message;
}

static void check_first_result(const char **first_id, const char *id)
{
    expect(!text_empty(id) && (!*first_id || text_equal(*first_id, id)),
           "a repeated key got another result");
    REACHED_IF(*first_id, KEY_REPEATED);
    *first_id = id;
}

static void check_cause_is_shown(const Task *task)
{
    const StatusSummary *summary = task->status_summary;
    expect(task->state != TASK__STATE__FAILED ||
               (summary && summary->active_error && !text_empty(summary->active_error->cause)),
           "task %s was shown as failed without a cause", task->id);
}

static bool is_recorded(const known_task_t *task, const char *command_id)
{
    rows_t events = committed_rows(TABLE_HISTORY, task->id);
    for (size_t i = 0; i < events.count; i++) {
        const Event *event = events.items[i];
        if (text_equal(event->request_key, command_id) ||
            text_equal(event->message_id, command_id)) {
            return true;
        }
    }
    return false;
}

void checker_note_reply(const request_t *request, const Reply *reply)
{
    if (reply->problem) {
        expect(reply->problem->status < 500, "a request failed: %s", reply->problem->detail);
        REACHED_IF(request->is_stale, STALE_RECOVERY);
        expect(!is_recorded(request->task, reply->command_id), "a refused request took effect");
        ARENA_PUSH(simulation.arena, spent_ids, spent_id_count, reply->command_id);
        return;
    }
    if (request->task->deleted) {
        return;
    }
    expect(!request->is_stale, "a recovery with a stale stamp was accepted");
    REACHED_IF(text_equal(request->operation, "recover_task"), RECOVERED);
    if (request->message) {
        const Message *sent = proto_unpack(simulation.arena, &message__descriptor, reply->result);
        check_first_result(&request->message->id, sent->id);
        expect(is_recorded(request->task, sent->id), "%s was acknowledged before it was stored",
               request->message->mark);
    } else if (!text_equal(request->operation, "withdraw_message")) {
        const Task *task = proto_unpack(simulation.arena, &task__descriptor, reply->result);
        if (request->has_key) {
            check_first_result(&request->task->id, task->id);
        }
        check_cause_is_shown(task);
        request->task->revision = MAX(request->task->revision, task->revision);
    }
}

static bool shows_stamp(const Task *task, const char *stamp)
{
    const Failure *shared = task->status_summary ? task->status_summary->task_error : NULL;
    bool shown = shared && text_equal(shared->stamp, stamp);
    for (size_t i = 0; i < task->n_sessions; i++) {
        const Failure *own = task->sessions[i]->error;
        shown = shown || (own && text_equal(own->stamp, stamp));
    }
    return shown;
}

void checker_note_reading(const reading_t *reading, const Task *task)
{
    known_task_t *known = reading->task;
    expect(known->deleted || (task && task->revision >= reading->least_revision),
           "a read of task %s was older than an answer before it", known->id);
    if (!task || (known->seen && task->revision < known->seen->revision)) {
        return;
    }
    check_cause_is_shown(task);
    const StatusSummary *earlier = known->seen ? known->seen->status_summary : NULL;
    if (earlier && earlier->active_error && !shows_stamp(task, earlier->active_error->stamp)) {
        known->superseded_stamp = earlier->active_error->stamp;
    }
    known->seen = task;
    known->revision = MAX(known->revision, task->revision);
}
