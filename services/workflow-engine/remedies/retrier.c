#include "services/workflow-engine/remedies/retrier.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/incident_sql.h"
#include "common/service/alarm.h"
#include "services/workflow-engine/batch/batcher.h"

#include <stdlib.h>

enum {
    ROUND_MS = 1000,
    /* Lets the answers of a round gather, so that one statement stores them. */
    GATHER_MS = 20
};

static const db_statement_t LOCK_INCIDENTS = {.sql = LOCK_INCIDENTS_SQL};

/* An engine with nothing to send leaves the lock to the projectors. */
static const db_statement_t LOCK_IF_SENDING = {
    .sql = LOCK_INCIDENTS_SQL " FROM incident_retries WHERE state = 'sending' LIMIT 1"};

/* An answer that comes after the retry gave up on it, or was cancelled, is still the truth. */
static const db_statement_t STORE_ANSWERS = {
    .sql = "UPDATE retry_outcomes o SET outcome = r.outcome, reason = r.reason"
           " FROM unnest($1::uuid[], $2::text[], $3::text[]) AS r (id, outcome, reason)"
           " WHERE o.id" DB_IS_ROW_ID " AND (o.outcome = 'pending' OR o.reason = 'no_answer')"};

static const db_statement_t FINISH_RETRIES = {
    .sql =
        "UPDATE incident_retries retry SET state = 'sent', finished_at = now()"
        " WHERE state = 'sending' AND NOT EXISTS ("
        "  SELECT FROM retry_outcomes WHERE retry_id = retry.id AND outcome = 'pending' OFFSET 0)"};

/* Time in which nothing was sent is never made up for, so an outage ends in no burst. A recovery
 * that gets no answer in 60 rounds is given up, so that it cannot hold back the rest. */
static const db_statement_t TAKE_RECOVERIES = {
    .sql =
        "WITH due AS ("
        "  UPDATE incident_retries SET next_send_at = now() + interval '1 second'"
        "  WHERE id = ANY (ARRAY("
        "    SELECT id FROM incident_retries WHERE state = 'sending' AND next_send_at <= now()"
        "    ORDER BY next_send_at LIMIT 8 FOR UPDATE SKIP LOCKED))"
        "  RETURNING id, rate_per_s, created_by, role),"
        " taken AS ("
        "  UPDATE retry_outcomes o SET sends = sends + 1,"
        "    outcome = CASE WHEN sends < 60 THEN outcome ELSE 'skipped' END,"
        "    reason = CASE WHEN sends < 60 THEN reason ELSE 'no_answer' END"
        "  FROM due, LATERAL (SELECT id FROM retry_outcomes"
        "    WHERE retry_id = due.id AND outcome = 'pending' ORDER BY seq LIMIT due.rate_per_s) r"
        "  WHERE o.id" DB_IS_ROW_ID " AND o.outcome = 'pending'"
        "  RETURNING o.*, due.created_by, due.role)"
        " SELECT id, task_id, stamp AS error_stamp, created_by AS name, role"
        " FROM taken WHERE outcome = 'pending' ORDER BY seq"};

typedef struct {
    const char **ids;
    const char **outcomes;
    const char **reasons;
    size_t count;
} answers_t;

struct retrier {
    engine_t *engine;
    db_t *db;
    alarm_t *next_round;
    alarm_t *gathered;
    const db_query_t *taken; /* NULL between rounds */
    arena_t *arena;
    answers_t answers;
};

/* Answers that fail to be stored are asked for again, by the next round. */
static void on_answers_stored(UNUSED void *context, UNUSED db_outcome_t outcome)
{
}

static void store_answers(void *context)
{
    retrier_t *retrier = context;
    const answers_t *answers = &retrier->answers;
    db_batch_t *batch = db_batch_new();
    db_add(batch, &LOCK_INCIDENTS);
    db_query_t *query = db_add(batch, &STORE_ANSWERS);
    db_bind_ids(query, answers->ids, answers->count);
    db_bind_texts(query, answers->outcomes, answers->count);
    db_bind_texts(query, answers->reasons, answers->count);
    db_add(batch, &FINISH_RETRIES);
    db_submit(retrier->db, &batch, on_answers_stored, retrier);
    retrier->answers = (answers_t){0};
    arena_reset(retrier->arena);
}

static void note_answer(retrier_t *retrier, const char *id, const char *outcome, const char *reason)
{
    arena_t *arena = retrier->arena;
    answers_t *answers = &retrier->answers;
    const char ***columns[] = {&answers->ids, &answers->outcomes, &answers->reasons};
    const char *values[] = {id, outcome, reason};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        size_t count = answers->count;
        ARENA_PUSH(arena, *columns[i], count, arena_text(arena, values[i]));
    }
    if (answers->count++ == 0) {
        alarm_after(retrier->gathered, GATHER_MS);
    }
}

void retrier_take_reply(retrier_t *retrier, const Reply *reply)
{
    const Problem *problem = reply->problem;
    if (!problem) {
        note_answer(retrier, reply->command_id, "accepted", "");
    } else if (text_equal(problem->code, "stale_error_stamp")) {
        note_answer(retrier, reply->command_id, "stale", "");
    } else if (problem->status == 404) {
        note_answer(retrier, reply->command_id, "skipped", "task_deleted");
    } else if (problem->status != 429 && problem->status < 500) {
        note_answer(retrier, reply->command_id, "skipped", problem->code);
    }
}

static void send_recovery(retrier_t *retrier, arena_t *arena, size_t row)
{
    Command *command = PROTO_NEW(arena, command);
    command->id = db_text(retrier->taken, row, 0, arena);
    command->repeated = true;
    command->actor = PROTO_NEW(arena, actor);
    const Actor *asker = db_row(retrier->taken, row, arena, &actor__descriptor);
    command->actor->name = asker->name;
    command->actor->role = asker->role;
    command->request_case = COMMAND__REQUEST_RECOVER_TASK;
    command->recover_task = db_row(retrier->taken, row, arena, &recover_task_request__descriptor);
    command->recover_task->action = "retry_launch";
    batcher_add_command(retrier->engine->batcher, RETRIER_PEER, command);
}

static void on_taken(void *context, db_outcome_t outcome)
{
    retrier_t *retrier = context;
    arena_t *arena = arena_new();
    for (size_t row = 0; outcome == DB_OK && row < db_row_count(retrier->taken); row++) {
        send_recovery(retrier, arena, row);
    }
    arena_destroy(&arena);
    retrier->taken = NULL;
    alarm_after(retrier->next_round, ROUND_MS);
}

static void start_round(void *context)
{
    retrier_t *retrier = context;
    db_batch_t *batch = db_batch_new();
    db_add(batch, &LOCK_IF_SENDING);
    db_add(batch, &FINISH_RETRIES);
    retrier->taken = db_add(batch, &TAKE_RECOVERIES);
    db_submit(retrier->db, &batch, on_taken, retrier);
}

void retrier_wake(retrier_t *retrier)
{
    if (!retrier->taken) {
        alarm_after(retrier->next_round, 0);
    }
}

retrier_t *retrier_new(engine_t *engine, db_t *db)
{
    retrier_t *retrier = memory_new(sizeof *retrier);
    retrier->engine = engine;
    retrier->db = db;
    retrier->next_round = alarm_new(engine->service->loop, start_round, retrier);
    retrier->gathered = alarm_new(engine->service->loop, store_answers, retrier);
    retrier->arena = arena_new();
    alarm_after(retrier->next_round, ROUND_MS);
    return retrier;
}

void retrier_destroy(retrier_t **retrier)
{
    if (*retrier) {
        alarm_destroy(&(*retrier)->next_round);
        alarm_destroy(&(*retrier)->gathered);
        arena_destroy(&(*retrier)->arena);
        free(*retrier);
        *retrier = NULL;
    }
}
