#include "services/workflow-engine/store/receipt_store.h"

#include "common/base/text.h"

static const db_statement_t INSERT_RECEIPTS = {
    .sql = "WITH expired AS ("
           "    DELETE FROM receipts WHERE id = ANY (ARRAY("
           "        SELECT id FROM receipts WHERE created_at < now() - interval '1 day'"
           "         ORDER BY created_at LIMIT 1024 FOR UPDATE SKIP LOCKED)))"
           "INSERT INTO receipts ({columns}) SELECT * FROM {rows}",
    .row_type = &receipt__descriptor};

static const db_statement_t SELECT_RECEIPTS = {
    .sql = "SELECT id, refusal FROM receipts WHERE id = ANY ($1)"};

void receipt_store_add(db_batch_t *batch, Receipt *const *receipts, size_t count)
{
    db_add_rows(batch, &INSERT_RECEIPTS, receipts, count);
}

db_query_t *receipt_store_find(db_batch_t *batch, const char *const *command_ids, size_t count)
{
    if (count == 0) {
        return NULL;
    }
    db_query_t *query = db_add(batch, &SELECT_RECEIPTS);
    db_bind_ids(query, command_ids, count);
    return query;
}

const Receipt *receipt_among(const db_query_t *found, arena_t *arena, const char *command_id)
{
    for (size_t row = 0; row < db_row_count(found); row++) {
        if (text_equal(db_text(found, row, 0, arena), command_id)) {
            return db_row(found, row, arena, &receipt__descriptor);
        }
    }
    return NULL;
}
