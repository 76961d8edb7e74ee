/* Webhooks and their deliveries. No statement here selects a secret. */
#include "common/base/id.h"
#include "common/base/proto.h"
#include "common/db/incident_sql.h"
#include "services/gateway/reads/plain_reads.h"
#include "services/gateway/reads/reads.h"

#define SELECT_WEBHOOKS                                                                            \
    "SELECT id, name, url, events, workspace_ids, disabled, created_at, "                          \
    "previous_secret_expires_at "

static const db_statement_t GET_WEBHOOK = {.sql = SELECT_WEBHOOKS NAMED_WEBHOOK};

static const db_statement_t LIST_WEBHOOKS = {
    .sql = SELECT_WEBHOOKS "FROM webhooks WHERE $1::uuid IS NULL OR id > $1 ORDER BY id LIMIT $2"};

static const db_statement_t FIND_WEBHOOK = {.sql = "SELECT " NAMED_WEBHOOK};

static const db_statement_t LIST_DELIVERIES = {
    .sql = "SELECT * FROM webhook_deliveries WHERE webhook_id = (SELECT id " NAMED_WEBHOOK ")"
           "  AND id < coalesce($3::uuid, '" ID_AFTER_ALL "')"
           "  AND $5::text IN ('', status)"
           " ORDER BY id DESC LIMIT $4::bigint"};

static const db_statement_t GET_DELIVERY = {
    .sql = "SELECT * FROM webhook_deliveries WHERE id = $1::uuid"
           " AND EXISTS (SELECT FROM webhooks WHERE webhooks.id = webhook_id)"};

void read_webhook(read_t *read)
{
    read_one(read, &GET_WEBHOOK, "webhook");
}

void read_webhook_delivery(read_t *read)
{
    read_one(read, &GET_DELIVERY, "delivery");
}

static void on_webhooks(read_t *read)
{
    call_succeed(read->call, page_list(read->call, read->state, PAGE_BY_ID, read->rows));
}

void read_webhooks(read_t *read)
{
    page_t *page = read->state = ARENA_NEW(read->call->arena, page_t);
    if (page_read(read->call, PAGE_BY_ID, PAGE_MAX_ITEMS, page)) {
        read->rows = read_add(read, &LIST_WEBHOOKS);
        db_bind_id(read->rows, page->after_id);
        page_bind_limit(page, read->rows);
        read_submit(read, on_webhooks);
    }
}

void read_webhook_deliveries(read_t *read)
{
    static const parts_t DELIVERIES = {"webhook", &FIND_WEBHOOK, &LIST_DELIVERIES, PAGE_BY_ID};
    const ListWebhookDeliveriesRequest *request = read->call->request;
    if (read_parts_add(read, &DELIVERIES)) {
        db_bind_text(read->rows,
                     proto_enum_name(read->call->arena, &webhook_delivery__status__descriptor,
                                     (int)request->status));
        read_submit(read, read_parts_answer);
    }
}
