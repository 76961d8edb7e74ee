#include "services/error-projector/webhooks/courier.h"

#include "common/api/webhook_protocol.h"
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/alarm.h"
#include "common/service/metrics.h"
#include "common/service/queue_meter.h"
#include "services/error-projector/webhooks/backoff.h"
#include "services/error-projector/webhooks/outbox.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    MAX_ATTEMPTS_PER_WEBHOOK = 8,
    /* A claim outlasts its attempt by this, for the round trips on either side. */
    CLAIM_MARGIN_S = 3
};

/* It keeps its place among its webhook's until its result is stored and its rest is over. */
typedef struct attempt {
    LIST_ENTRY(attempt) link;
    courier_t *courier;
    arena_t *arena; /* holds the attempt itself */
    claim_t claim;
    transfer_t *transfer;
    alarm_t *timer;        /* its time limit, and then its rest */
    AttemptResult *result; /* from its end until that is stored */
    bool storing;
} attempt_t;

struct courier {
    const service_t *service;
    db_t *db;
    backoff_t backoff;
    transport_t *transport; /* NULL until something is to be sent */
    LIST_HEAD(, attempt) attempts;
    alarm_t *next_round;
    bool woken_meanwhile;

    /* The round under way. */
    const db_query_t *claims;
    const db_query_t *stored;
    int64_t claimed_ms;
};

static void attempt_destroy(attempt_t *attempt)
{
    LIST_REMOVE(attempt, link);
    transfer_cancel(&attempt->transfer);
    alarm_destroy(&attempt->timer);
    arena_t *arena = attempt->arena;
    arena_destroy(&arena);
}

static WebhookDelivery__Status status_after(const verdict_t *verdict)
{
    if (text_empty(verdict->error)) {
        return WEBHOOK_DELIVERY__STATUS__DELIVERED;
    }
    return verdict->retry_ms ? WEBHOOK_DELIVERY__STATUS__PENDING
                             : WEBHOOK_DELIVERY__STATUS__ABANDONED;
}

/* The address may hold a secret, so the log has the name. */
static void report(const attempt_t *attempt)
{
    const WebhookDelivery *delivery = attempt->claim.delivery;
    const AttemptResult *result = attempt->result;
    log_subject_t subject = {.task_id = delivery->data ? delivery->data->task_id : NULL};
    const char *name = attempt->claim.webhook->name;
    if (result->status == WEBHOOK_DELIVERY__STATUS__DELIVERED) {
        metric_count(METRIC_WEBHOOK_ATTEMPTS, LABELS("delivered"));
        log_write(LOG_LEVEL_INFO, subject, "delivered %s to webhook \"%s\"", delivery->event, name);
        return;
    }
    bool last = result->status == WEBHOOK_DELIVERY__STATUS__ABANDONED;
    metric_count(METRIC_WEBHOOK_ATTEMPTS, LABELS(last ? "abandoned" : "failed"));
    log_write(LOG_LEVEL_WARNING, subject, "could not deliver %s to webhook \"%s\": %s; %s%s",
              delivery->event, name, result->last_error, last ? "gave up" : "will try again",
              result->gone ? ", and disabled the webhook" : "");
}

static void on_reply(void *context, const http_reply_t *reply)
{
    static const backoff_t ONCE = {0};
    attempt_t *attempt = context;
    courier_t *courier = attempt->courier;
    const WebhookDelivery *delivery = attempt->claim.delivery;
    verdict_t verdict = backoff_judge(
        attempt->arena, text_equal(delivery->event, WEBHOOK_TEST) ? &ONCE : &courier->backoff,
        reply, attempt->claim.setbacks, (uint64_t)id_random_number());
    attempt->transfer = NULL;
    AttemptResult *result = attempt->result = PROTO_NEW(attempt->arena, attempt_result);
    result->id = delivery->id;
    result->attempts = delivery->attempts;
    result->status = status_after(&verdict);
    result->last_error = arena_text(attempt->arena, verdict.error);
    result->retry_ms = verdict.retry_ms;
    result->gone = verdict.gone;
    report(attempt);
    alarm_stop(attempt->timer);
    if (verdict.rest_ms) {
        alarm_after(attempt->timer, verdict.rest_ms);
    }
    courier_wake(courier);
}

static void on_timer(void *context)
{
    attempt_t *attempt = context;
    if (attempt->transfer) {
        transfer_cancel(&attempt->transfer);
        const char *error = arena_printf(attempt->arena, "no reply within %" PRId64 " s",
                                         attempt->courier->service->settings.webhook_timeout_s);
        on_reply(attempt, &(http_reply_t){.error = error});
    } else {
        courier_wake(attempt->courier);
    }
}

static void send_request(attempt_t *attempt)
{
    arena_t *arena = attempt->arena;
    const claim_t *claim = &attempt->claim;
    int64_t now_us = clock_now_us();
    const char *body = webhook_body(arena, claim->delivery);
    const char *headers[] = {
        "content-type: application/json",
        arena_printf(arena, "user-agent: Slipway/%s", SLIPWAY_VERSION),
        "expect:",
        arena_printf(arena, "webhook-id: %s", claim->delivery->id),
        arena_printf(arena, "webhook-timestamp: %" PRId64, now_us / MICROSECONDS_PER_SECOND),
        arena_printf(arena, "webhook-signature: %s",
                     webhook_signatures(arena, claim->webhook, claim->delivery->id, now_us, body)),
    };
    http_request_t request = {.url = claim->webhook->url,
                              .headers = headers,
                              .header_count = COUNT_OF(headers),
                              .body = body,
                              .ignore_body = true};
    attempt->transfer = transfer_start(attempt->courier->transport, &request, on_reply, attempt);
}

static void begin_attempt(courier_t *courier, size_t row, int64_t limit_ms)
{
    if (!courier->transport) {
        courier->transport = transport_new(courier->service->loop);
    }
    arena_t *arena = arena_new();
    attempt_t *attempt = ARENA_NEW(arena, attempt_t);
    attempt->courier = courier;
    attempt->arena = arena;
    attempt->claim = outbox_claimed(courier->claims, row, arena);
    attempt->timer = alarm_new(courier->service->loop, on_timer, attempt);
    LIST_INSERT_HEAD(&courier->attempts, attempt, link);
    alarm_after(attempt->timer, limit_ms);
    send_request(attempt);
}

/* The claims began no earlier than they were asked for, however long the answer took. */
static void begin_attempts(courier_t *courier)
{
    int64_t timeout_ms = courier->service->settings.webhook_timeout_s * 1000;
    int64_t left_ms = courier->claimed_ms + timeout_ms + (CLAIM_MARGIN_S - 1) * INT64_C(1000) -
                      clock_monotonic_ms();
    for (size_t row = 0; left_ms > 0 && row < db_row_count(courier->claims); row++) {
        begin_attempt(courier, row, left_ms < timeout_ms ? left_ms : timeout_ms);
    }
}

static void on_round_done(void *context, db_outcome_t outcome)
{
    courier_t *courier = context;
    bool try_again = outcome == DB_CONFLICT || outcome == DB_UNAVAILABLE;
    attempt_t *attempt = NULL;
    LIST_FOREACH(attempt, &courier->attempts, link)
    {
        if (attempt->storing && !try_again) {
            attempt->result = NULL;
        }
        attempt->storing = false;
    }
    if (outcome == DB_OK) {
        queue_count_left(QUEUE_WEBHOOKS,
                         courier->stored ? (size_t)db_integer(courier->stored, 0, 0) : 0);
        begin_attempts(courier);
    }
    courier->claims = NULL;
    if (courier->woken_meanwhile) {
        alarm_soon(courier->next_round);
    }
}

/* One transaction stores the results so far and fills the places that they free. */
static void start_round(void *context)
{
    courier_t *courier = context;
    db_batch_t *batch = db_batch_new();
    arena_t *arena = db_batch_arena(batch);
    AttemptResult **results = NULL;
    size_t result_count = 0;
    const char **busy = NULL;
    size_t busy_count = 0;
    for (attempt_t *attempt = LIST_FIRST(&courier->attempts), *next; attempt; attempt = next) {
        next = LIST_NEXT(attempt, link);
        if (attempt->result) {
            attempt->storing = true;
            ARENA_PUSH(arena, results, result_count, attempt->result);
        }
        if (attempt->transfer || alarm_is_set(attempt->timer)) {
            ARENA_PUSH(arena, busy, busy_count, attempt->claim.webhook->id);
        } else if (!attempt->result) {
            attempt_destroy(attempt);
        }
    }
    courier->woken_meanwhile = false;
    courier->claimed_ms = clock_monotonic_ms();
    courier->stored = outbox_store(batch, results, result_count);
    courier->claims = outbox_claim(batch, busy, busy_count, MAX_ATTEMPTS_PER_WEBHOOK,
                                   courier->service->settings.webhook_timeout_s + CLAIM_MARGIN_S);
    db_submit(courier->db, &batch, on_round_done, courier);
}

void courier_wake(courier_t *courier)
{
    if (courier->claims) {
        courier->woken_meanwhile = true;
    } else {
        alarm_soon(courier->next_round);
    }
}

courier_t *courier_new(const service_t *service, db_t *db)
{
    courier_t *courier = memory_new(sizeof *courier);
    service_insist(service, backoff_parse(service->settings.webhook_retries_s, &courier->backoff),
                   "webhook-retries-s",
                   "be up to 32 numbers from 1 to 86400, with commas between them");
    /* A rate cannot show the event that brings a series into being. */
    metric_add(METRIC_WEBHOOK_ATTEMPTS, LABELS("delivered"), 0);
    metric_add(METRIC_WEBHOOK_ATTEMPTS, LABELS("failed"), 0);
    metric_add(METRIC_WEBHOOK_ATTEMPTS, LABELS("abandoned"), 0);
    courier->service = service;
    courier->db = db;
    LIST_INIT(&courier->attempts);
    courier->next_round = alarm_new(service->loop, start_round, courier);
    return courier;
}

void courier_destroy(courier_t **courier)
{
    courier_t *self = *courier;
    if (!self) {
        return;
    }
    for (attempt_t *attempt = LIST_FIRST(&self->attempts), *next; attempt; attempt = next) {
        next = LIST_NEXT(attempt, link);
        attempt_destroy(attempt);
    }
    transport_destroy(&self->transport);
    alarm_destroy(&self->next_round);
    free(self);
    *courier = NULL;
}
