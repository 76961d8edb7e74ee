#include "services/error-projector/pruner.h"

#include "common/service/alarm.h"

#include <stdlib.h>

enum {
    IDLE_PAUSE_S = 10,
    BUSY_PAUSE_MS = 100
};

#define SOME(table, which)                                                                         \
    " WHERE id = ANY (ARRAY(SELECT id FROM " table " WHERE " which                                 \
    " LIMIT 1000 FOR UPDATE SKIP LOCKED)) RETURNING 1"

#define OLD_RETRIES "SELECT id FROM incident_retries WHERE finished_at < now() - interval '7 days'"

static const db_statement_t DELETE_FINISHED = {
    .sql = "DELETE FROM webhook_deliveries" SOME(
        "webhook_deliveries", "finished_at < now() - $1::bigint * interval '1 second'")};

static const db_statement_t STEPS[] = {
    /* Without this, an endpoint that is slower than its events would have an endless queue. */
    {.sql =
         "UPDATE webhook_deliveries SET status = 'abandoned', finished_at = now(),"
         " next_attempt_at = NULL, last_error = 'still pending after 7 days'" SOME(
             "webhook_deliveries", "status = 'pending' AND queued_at < now() - interval '7 days'")},
    /* Those of deleted webhooks, found by stepping from one webhook's rows to the next one's. */
    {.sql = "WITH RECURSIVE owners (id) AS ("
            "  (SELECT webhook_id FROM webhook_deliveries ORDER BY 1 LIMIT 1) UNION ALL"
            "  SELECT (SELECT webhook_id FROM webhook_deliveries WHERE webhook_id > owners.id"
            "    ORDER BY 1 LIMIT 1) FROM owners WHERE id IS NOT NULL)"
            " DELETE FROM webhook_deliveries" SOME(
                "webhook_deliveries",
                "webhook_id = ANY (ARRAY(SELECT id FROM owners EXCEPT SELECT id FROM webhooks))")},
    {.sql = "DELETE FROM retry_outcomes" SOME("retry_outcomes",
                                              "retry_id = ANY (ARRAY(" OLD_RETRIES "))")},
    {.sql = "DELETE FROM incident_retries retry WHERE id = ANY (ARRAY(" OLD_RETRIES "))"
            " AND NOT EXISTS (SELECT FROM retry_outcomes WHERE retry_id = retry.id OFFSET 0)"
            " RETURNING 1"},
};

struct pruner {
    db_t *db;
    int64_t retention_s;
    alarm_t *next_round;
    bool started;
    const db_query_t *queries[COUNT_OF(STEPS) + 1];
};

static void on_round_done(void *context, db_outcome_t outcome)
{
    pruner_t *pruner = context;
    size_t rows = 0;
    for (size_t i = 0; outcome == DB_OK && i < COUNT_OF(pruner->queries); i++) {
        rows += db_row_count(pruner->queries[i]);
    }
    int64_t idle_s = pruner->retention_s < IDLE_PAUSE_S ? pruner->retention_s : IDLE_PAUSE_S;
    alarm_after(pruner->next_round, rows ? BUSY_PAUSE_MS : idle_s * 1000);
}

static void start_round(void *context)
{
    pruner_t *pruner = context;
    db_batch_t *batch = db_batch_new();
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        pruner->queries[i] = db_add(batch, &STEPS[i]);
    }
    db_query_t *finished = db_add(batch, &DELETE_FINISHED);
    db_bind_integer(finished, pruner->retention_s);
    pruner->queries[COUNT_OF(STEPS)] = finished;
    db_submit(pruner->db, &batch, on_round_done, pruner);
}

void pruner_start(pruner_t *pruner)
{
    if (!pruner->started) {
        pruner->started = true;
        alarm_soon(pruner->next_round);
    }
}

pruner_t *pruner_new(const service_t *service, db_t *db)
{
    pruner_t *pruner = memory_new(sizeof *pruner);
    pruner->db = db;
    pruner->retention_s = service->settings.webhook_retention_s;
    pruner->next_round = alarm_new(service->loop, start_round, pruner);
    return pruner;
}

void pruner_destroy(pruner_t **pruner)
{
    if (*pruner) {
        alarm_destroy(&(*pruner)->next_round);
        free(*pruner);
        *pruner = NULL;
    }
}
