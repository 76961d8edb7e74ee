#include "services/workflow-engine/remedies/statements.h"

#include "common/api/webhook_protocol.h"
#include "common/base/checks.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/db/incident_sql.h"
#include "services/workflow-engine/rules/catalog.h"

enum {
    DEFAULT_RATE_PER_S = 10,
    MAX_RATE_PER_S = 1000,
    MAX_EXTERNAL_ID_BYTES = 200
};

/* A request that finds a retry still sending joins it, and so do its repeats after that has ended.
 */
static const db_statement_t ADOPT_KEY = {
    .sql = "UPDATE incident_retries SET request_keys = request_keys || ARRAY[$2::text]"
           " WHERE incident_id = $1::uuid AND state = 'sending' AND $2 <> ALL (request_keys)"};

/* Noting a large incident's failures takes seconds, so it must not hold the projectors' lock. It
 * writes no row that they do, and has to wait only for another request about the same incident. */
static const db_statement_t LOCK_INCIDENT = {
    .sql = "SELECT pg_advisory_xact_lock(1936484721, hashtext($1::uuid::text))"};

/* Only `retry_launch` is ever sent. Every other action is a choice that belongs to the task's
 * owner: `retry_default` too, which replaces the base that the task asked for. */
static const db_statement_t BEGIN_RETRY = {
    .sql =
        "WITH retry AS ("
        "  INSERT INTO incident_retries (id, incident_id, request_keys, rate_per_s, created_by, "
        "role)"
        "  SELECT $3::uuid, id, ARRAY[$2::text], $4::bigint, $5::text, $6::text FROM incidents"
        "  WHERE id = $1::uuid AND NOT EXISTS ("
        "    SELECT FROM incident_retries WHERE incident_id = $1 AND $2 = ANY (request_keys))"
        "  RETURNING id),"
        " judged AS ("
        "  SELECT member.task_id, member.failure_id, state.stamp, CASE"
        "    WHEN state.recovering THEN 'recovery_in_progress'"
        "    WHEN state.cause = 'delivery_uncertain' AND NOT $7::boolean THEN 'delivery_uncertain'"
        "    WHEN state.recovery_actions @> '\"retry_launch\"' THEN ''"
        "    WHEN state.recovery_actions @> '\"pick_base_branch\"' THEN 'needs_branch'"
        "    ELSE 'needs_decision' END AS reason"
        "  FROM incident_failures member " JOIN_MEMBERS_STATE " WHERE incident_id = $1)"
        " INSERT INTO retry_outcomes (retry_id, seq, task_id, failure_id, stamp, outcome, reason)"
        " SELECT retry.id, row_number() OVER (ORDER BY failure_id), task_id, failure_id, stamp,"
        "  CASE WHEN reason = '' THEN 'pending' ELSE 'skipped' END, reason"
        " FROM retry, judged"};

static const db_statement_t READ_BEGUN_RETRY = {
    .sql = SELECT_INCIDENT_RETRIES "retry.incident_id = $1::uuid AND $2::text = ANY (request_keys)"
                                   " ORDER BY retry.id LIMIT 1"};

static const db_statement_t CANCEL_RETRY = {
    .sql = "UPDATE incident_retries SET state = 'cancelled', finished_at = now()"
           " WHERE id = $1::uuid AND state = 'sending'"};

static const db_statement_t READ_RETRY = {.sql = SELECT_INCIDENT_RETRIES "retry.id = $1::uuid"};

static const db_statement_t QUEUE_TEST = {
    .sql =
        "INSERT INTO webhook_deliveries (id, webhook_id, created_at, next_attempt_at, event, data)"
        " SELECT $3::uuid, id, now(), " TEST_DUE_AT ", '" WEBHOOK_TEST "', '{}' " NAMED_WEBHOOK
        " ON CONFLICT DO NOTHING"};

static const db_statement_t READ_DELIVERY = {
    .sql = "SELECT * FROM webhook_deliveries WHERE id = $1::uuid"};

#define RESEND(which, answered_if)                                                                 \
    "WITH webhook AS (SELECT id " NAMED_WEBHOOK "),"                                               \
    " resent AS ("                                                                                 \
    "  UPDATE webhook_deliveries SET status = 'pending', finished_at = NULL, setbacks = 0,"        \
    "    queued_at = now(), next_attempt_at = now()"                                               \
    "  WHERE webhook_id = (SELECT id FROM webhook) AND " which " RETURNING 1)"                     \
    " SELECT (SELECT count(*) FROM resent) AS resent_count WHERE EXISTS (SELECT FROM " answered_if \
    ")"

static const db_statement_t RESEND_ONE = {.sql = RESEND("id = $3::uuid", "resent")};
static const db_statement_t RESEND_FAILED = {
    .sql = RESEND("event <> '" WEBHOOK_TEST "'"
                  " AND (status = 'abandoned' OR (status = 'pending' AND setbacks > 0))",
                  "webhook")};

static db_query_t *add_for_key(db_batch_t *batch, const db_statement_t *statement, const char *id,
                               const char *text)
{
    db_query_t *query = db_add(batch, statement);
    db_bind_id(query, id);
    db_bind_text(query, text);
    return query;
}

Problem *add_incident_retry(db_batch_t *batch, const Command *command, answer_plan_t *plan)
{
    arena_t *arena = db_batch_arena(batch);
    const RetryIncidentRequest *request = command->retry_incident;
    int32_t rate = command_gave(command, "rate_per_s") ? request->rate_per_s : DEFAULT_RATE_PER_S;
    Problem *problem = FIRST_PROBLEM(
        check_range(arena, "rate_per_s", rate, 1, MAX_RATE_PER_S),
        check_line(arena, "external_id", request->external_id, MAX_EXTERNAL_ID_BYTES));
    if (problem) {
        return problem;
    }
    const char *key = text_or(request->external_id, command->id);
    db_bind_id(db_add(batch, &LOCK_INCIDENT), request->id);
    add_for_key(batch, &ADOPT_KEY, request->id, key);
    db_query_t *begin = add_for_key(batch, &BEGIN_RETRY, request->id, key);
    db_bind_id(begin, command->id);
    db_bind_integer(begin, rate);
    db_bind_text(begin, command->actor->name);
    db_bind_text(begin,
                 proto_enum_name(arena, &token__role__descriptor, (int)command->actor->role));
    db_bind_bool(begin, request->resend_uncertain);
    *plan = (answer_plan_t){
        add_for_key(batch, &READ_BEGUN_RETRY, request->id, key), &incident_retry__descriptor,
        problem_with_hint(problem_not_found(arena, "id", "incident", request->id),
                          "An incident ends with its last active failure.")};
    return NULL;
}

Problem *add_retry_cancel(db_batch_t *batch, const Command *command, answer_plan_t *plan)
{
    const char *id = command->cancel_incident_retry->id;
    db_bind_id(db_add(batch, &CANCEL_RETRY), id);
    db_query_t *retry = db_add(batch, &READ_RETRY);
    db_bind_id(retry, id);
    *plan = (answer_plan_t){retry, &incident_retry__descriptor,
                            problem_not_found(db_batch_arena(batch), "id", "retry", id)};
    return NULL;
}

Problem *add_webhook_test(db_batch_t *batch, const Command *command, answer_plan_t *plan)
{
    const char *webhook = command->test_webhook->id;
    db_bind_id(add_for_key(batch, &QUEUE_TEST, webhook, webhook), command->id);
    db_query_t *delivery = db_add(batch, &READ_DELIVERY);
    db_bind_id(delivery, command->id);
    *plan = (answer_plan_t){delivery, &webhook_delivery__descriptor,
                            problem_not_found(db_batch_arena(batch), "id", "webhook", webhook)};
    return NULL;
}

Problem *add_webhook_resend(db_batch_t *batch, const Command *command, answer_plan_t *plan)
{
    arena_t *arena = db_batch_arena(batch);
    const ResendWebhookRequest *request = command->resend_webhook;
    bool one = command_gave(command, "delivery_id");
    db_query_t *resent =
        add_for_key(batch, one ? &RESEND_ONE : &RESEND_FAILED, request->id, request->id);
    *plan = (answer_plan_t){resent, &webhook_resent__descriptor,
                            problem_not_found(arena, "id", "webhook", request->id)};
    if (one) {
        db_bind_id(resent, request->delivery_id);
        plan->if_missing =
            problem_new(arena, 404, "not_found", "webhook \"%s\" has no delivery \"%s\"",
                        request->id, request->delivery_id);
        plan->if_missing->field = "delivery_id";
    }
    return NULL;
}
