/* The launchers, and the join tokens that let them in. */
#include "common/base/id.h"
#include "common/base/proto.h"
#include "proto/cluster.pb-c.h"
#include "services/gateway/reads/page.h"
#include "services/gateway/reads/reads.h"

enum {
    DEFAULT_PAGE_ITEMS = 200
};

#define AFTER_CURSOR "id > coalesce($1::uuid, '" ID_BEFORE_ALL "')"

/* A key is enrolled before its launcher first registers, and a local launcher has none. */
static const db_statement_t READ_LAUNCHERS = {
    .sql = "SELECT known.id, coalesce(l.name, k.name) AS name, l.slots, l.used_slots, l.labels,"
           "       k.public_key, k.join_token_id, k.enrolled_at, k.revoked_at,"
           "       CASE WHEN k.revoked_at IS NOT NULL THEN 'revoked'"
           "            WHEN l.epoch <> 0 THEN 'live' ELSE 'gone' END AS state,"
           "       EXISTS (SELECT FROM controls WHERE ended_at IS NULL AND launcher_id = known.id)"
           "           AS draining"
           "  FROM (SELECT id FROM launchers UNION SELECT id FROM launcher_keys) known"
           "  LEFT JOIN launchers l ON l.id = known.id"
           "  LEFT JOIN launcher_keys k ON k.id = known.id"
           " WHERE known." AFTER_CURSOR " ORDER BY known.id LIMIT $2"};

static const db_statement_t READ_JOIN_TOKENS = {
    .sql = "SELECT t.*, join_token_state(t) AS state FROM join_tokens t"
           " WHERE " AFTER_CURSOR " ORDER BY id LIMIT $2"};

static void on_page(read_t *read)
{
    call_succeed(read->call, page_list(read->call, read->state, PAGE_BY_ID, read->rows));
}

static void read_page(read_t *read, const db_statement_t *statement)
{
    page_t *page = read->state = ARENA_NEW(read->call->arena, page_t);
    if (page_read(read->call, PAGE_BY_ID, DEFAULT_PAGE_ITEMS, page)) {
        read->rows = read_add(read, statement);
        db_bind_id(read->rows, page->after_id);
        page_bind_limit(page, read->rows);
        read_submit(read, on_page);
    }
}

void read_launchers(read_t *read)
{
    read_page(read, &READ_LAUNCHERS);
}

void read_join_tokens(read_t *read)
{
    read_page(read, &READ_JOIN_TOKENS);
}
