/* A page of a task's transcript, with each message put together from its entries. The first batch
 * measures the messages, so that the second fetches no more than a page should hold. */
#include "common/api/task_view.h"
#include "common/api/transcript.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/gateway/reads/entry_size.h"
#include "services/gateway/reads/page.h"
#include "services/gateway/reads/reads.h"
#include "services/gateway/reads/task_reads.h"

#include <strings.h>

#define CONTINUATIONS "transcript WHERE task_id = $1 AND id = head.id AND continues"
/* First entries between $2 and $4, of session $3 if given. A continuation can change the session.
 */
#define HEADS                                                                                      \
    "transcript AS head WHERE task_id = $1 AND seq > $2 AND seq < $4 AND NOT continues"            \
    " AND ($3::uuid IS NULL OR $3 = coalesce("                                                     \
    "      (SELECT session_id FROM " CONTINUATIONS " AND session_id IS NOT NULL"                   \
    "        ORDER BY seq DESC LIMIT 1), session_id))"

#define MEASURE(order)                                                                             \
    "SELECT seq, " ENTRY_SIZE_SQL " + (SELECT coalesce(sum(" ENTRY_SIZE_SQL                        \
    "), 0) FROM " CONTINUATIONS ")"                                                                \
    "  FROM " HEADS " ORDER BY seq " order " LIMIT $5"

static const db_statement_t MEASURE_OLDEST = {.sql = MEASURE("ASC")};
static const db_statement_t MEASURE_NEWEST = {.sql = MEASURE("DESC")};

static const db_statement_t READ_ENTRIES = {
    .sql = "WITH heads AS (SELECT * FROM " HEADS ")"
           " SELECT * FROM heads"
           " UNION ALL"
           " SELECT more.* FROM heads AS head,"
           "        LATERAL (SELECT * FROM " CONTINUATIONS " OFFSET 0) AS more"
           " ORDER BY seq",
};

typedef struct {
    page_t page;
    const char *next_cursor;
} conversation_t;

static bool has_session(const TaskAggregate *task, const char *session_id)
{
    for (size_t i = 0; i < task->n_sessions; i++) {
        if (strcasecmp(task->sessions[i]->id, session_id) == 0) {
            return true;
        }
    }
    return false;
}

/* Delivery writes no entry, which saves a row for each launch: the queue tells instead. */
static Message__Status user_status(const TaskAggregate *task, const Message *message)
{
    if (message->status == MESSAGE__STATUS__WITHDRAWN) {
        return message->status;
    }
    for (size_t i = 0; i < task->n_prompts; i++) {
        if (text_equal(task->prompts[i]->id, message->id) &&
            !prompt_is_granted(task, task->prompts[i])) {
            return MESSAGE__STATUS__QUEUED;
        }
    }
    return MESSAGE__STATUS__DELIVERED;
}

static void reverse(Message **messages, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        Message *early = messages[i];
        messages[i] = messages[count - 1 - i];
        messages[count - 1 - i] = early;
    }
}

static void on_entries(read_t *read)
{
    const TaskAggregate *task = task_reads_take(read);
    if (!task) {
        return;
    }
    arena_t *arena = read->call->arena;
    arena_t *scratch = arena_new();
    transcript_t *transcript = transcript_new(arena);
    for (size_t row = 0; row < db_row_count(read->rows); row++) {
        Message *message =
            transcript_add(transcript, db_row(read->rows, row, scratch, &message__descriptor));
        if (message->kind == MESSAGE__KIND__USER) {
            message->status = user_status(task, message);
        }
    }
    arena_destroy(&scratch);
    MessageList *list = PROTO_NEW(arena, message_list);
    list->messages = transcript_messages(transcript, &list->n_messages);
    if (((const ListMessagesRequest *)read->call->request)->newest_first) {
        reverse(list->messages, list->n_messages);
    }
    list->last_message_seq = task->record->message_count;
    list->next_cursor = ((const conversation_t *)read->state)->next_cursor;
    call_succeed(read->call, list);
}

/* Begins a snapshot with the task and a statement about the HEADS between two `seq`. */
static void begin_on_heads(read_t *read, const db_statement_t *statement, int64_t after,
                           int64_t before)
{
    const ListMessagesRequest *request = read->call->request;
    task_reads_begin(read);
    read->rows = read_add(read, statement);
    db_bind_id(read->rows, request->task_id);
    db_bind_integer(read->rows, after);
    db_bind_id(read->rows, request->session_id);
    db_bind_integer(read->rows, before);
}

static void on_measured(read_t *read)
{
    conversation_t *conversation = read->state;
    call_t *call = read->call;
    const char *session_id = proto_text(call->request, "session_id");
    const TaskAggregate *task = task_reads_take(read);
    if (!task) {
        return;
    }
    if (!text_empty(session_id) && !has_session(task, session_id)) {
        call_fail(call, problem_not_found(call->arena, "session_id", "session", session_id));
        return;
    }
    size_t count = page_count_by_size(&conversation->page, read->rows, 1);
    if (count == 0) {
        MessageList *none = PROTO_NEW(call->arena, message_list);
        none->last_message_seq = task->record->message_count;
        call_succeed(call, none);
        return;
    }
    bool newest_first = ((const ListMessagesRequest *)call->request)->newest_first;
    int64_t oldest_seq = db_integer(read->rows, newest_first ? count - 1 : 0, 0);
    int64_t newest_seq = db_integer(read->rows, newest_first ? 0 : count - 1, 0);
    conversation->next_cursor = page_cursor(call->arena, PAGE_BY_SEQ, read->rows, count);
    begin_on_heads(read, &READ_ENTRIES, oldest_seq - 1, newest_seq + 1);
    read_add(read, &DB_COMMIT);
    read_submit(read, on_entries);
}

void read_conversation(read_t *read)
{
    conversation_t *conversation = read->state = ARENA_NEW(read->call->arena, conversation_t);
    if (!page_read(read->call, PAGE_BY_SEQ, PAGE_MAX_ITEMS, &conversation->page)) {
        return;
    }
    const ListMessagesRequest *request = read->call->request;
    int64_t cursor = conversation->page.after_seq;
    int64_t after = request->after;
    int64_t before = request->before ? request->before : INT64_MAX;
    if (request->newest_first) {
        begin_on_heads(read, &MEASURE_NEWEST, after, cursor && cursor < before ? cursor : before);
    } else {
        begin_on_heads(read, &MEASURE_OLDEST, cursor > after ? cursor : after, before);
    }
    page_bind_limit(&conversation->page, read->rows);
    read_add(read, &DB_COMMIT);
    read_submit(read, on_measured);
}
