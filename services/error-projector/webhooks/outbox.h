/* The deliveries in PostgreSQL. A claim lasts a fixed time, after which any projector may take the
 * delivery over, and only the latest claim's result is stored. */
#pragma once

#include "common/db/db.h"
#include "proto/records.pb-c.h"

/* Claims due deliveries, so that each webhook has up to `most_each`, counting one for each time
 * that it is in `busy_webhook_ids`. */
db_query_t *outbox_claim(db_batch_t *batch, const char *const *busy_webhook_ids, size_t busy_count,
                         int64_t most_each, int64_t claim_s);

typedef struct {
    WebhookDelivery *delivery;
    Webhook *webhook;
    int64_t setbacks;
} claim_t;

claim_t outbox_claimed(const db_query_t *claims, size_t row, arena_t *arena);

/* Its one row counts the deliveries that left the queue. NULL if there are no results. */
db_query_t *outbox_store(db_batch_t *batch, AttemptResult *const *results, size_t count);
