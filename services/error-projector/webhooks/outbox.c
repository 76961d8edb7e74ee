#include "services/error-projector/webhooks/outbox.h"

#include "common/db/incident_sql.h"

/* Each webhook has its own share and its own stretch of the index, so none waits for another.
 * A disabled one gets only its tests. */
static const db_statement_t CLAIM = {
    .sql =
        "UPDATE webhook_deliveries delivery SET attempts = attempts + 1, last_attempt_at = now(),"
        "  claimed_until = now() + $3::bigint * interval '1 second'"
        " FROM (SELECT due.id, name, url, secret, previous_secret, previous_secret_expires_at"
        "  FROM webhooks webhook, LATERAL ("
        "    SELECT id FROM webhook_deliveries"
        "    WHERE webhook_id = webhook.id AND status = 'pending' AND claimed_until < now()"
        "      AND next_attempt_at <= CASE WHEN webhook.disabled THEN " TEST_DUE_AT
        " ELSE now() END"
        "    ORDER BY next_attempt_at"
        "    LIMIT greatest(0, $2::bigint - cardinality(array_positions($1::uuid[], webhook.id)))"
        "    FOR UPDATE SKIP LOCKED) due OFFSET 0) r"
        " WHERE delivery.id" DB_IS_ROW_ID
        " RETURNING delivery.setbacks, delivery.*, r.name, r.url, r.secret, r.previous_secret,"
        "  r.previous_secret_expires_at"};

static const db_statement_t STORE_RESULTS = {
    .sql =
        "WITH stored AS ("
        "  UPDATE webhook_deliveries delivery SET status = r.status, last_error = r.last_error,"
        "    claimed_until = '-infinity', setbacks = setbacks + (r.status <> 'delivered')::integer,"
        "    next_attempt_at = CASE WHEN r.status = 'pending'"
        "      THEN now() + r.retry_ms * interval '1 millisecond' END,"
        "    finished_at = CASE WHEN r.status <> 'pending' THEN now() END"
        "  FROM {rows}"
        "  WHERE delivery.id" DB_IS_ROW_ID " AND delivery.attempts = r.attempts"
        "    AND delivery.status = 'pending'"
        "  RETURNING webhook_id, r.status, r.gone),"
        " disabled AS ("
        "  UPDATE webhooks SET disabled = true"
        "  WHERE id = ANY (ARRAY(SELECT webhook_id FROM stored WHERE gone)))"
        " SELECT count(*) FROM stored WHERE status <> 'pending'",
    .row_type = &attempt_result__descriptor};

db_query_t *outbox_claim(db_batch_t *batch, const char *const *busy_webhook_ids, size_t busy_count,
                         int64_t most_each, int64_t claim_s)
{
    db_query_t *claims = db_add(batch, &CLAIM);
    db_bind_ids(claims, busy_webhook_ids, busy_count);
    db_bind_integer(claims, most_each);
    db_bind_integer(claims, claim_s);
    return claims;
}

claim_t outbox_claimed(const db_query_t *claims, size_t row, arena_t *arena)
{
    claim_t claim = {.delivery = db_row(claims, row, arena, &webhook_delivery__descriptor),
                     .webhook = db_row(claims, row, arena, &webhook__descriptor),
                     .setbacks = db_integer(claims, row, 0)};
    claim.webhook->id = claim.delivery->webhook_id;
    return claim;
}

db_query_t *outbox_store(db_batch_t *batch, AttemptResult *const *results, size_t count)
{
    return db_add_rows(batch, &STORE_RESULTS, (const void *)results, count);
}
