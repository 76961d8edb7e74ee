#include "services/workflow-engine/store/restore_store.h"

#include "common/base/log.h"

static const db_statement_t NOTICE_RESTORE = {.sql = "SELECT * FROM notice_restore($1)"};

const db_query_t *restore_store_notice(db_batch_t *batch, const char *label)
{
    db_query_t *query = db_add(batch, &NOTICE_RESTORE);
    db_bind_text(query, label);
    return query;
}

void restore_store_log(const db_query_t *notice)
{
    if (db_integer(notice, 0, 0)) {
        log_warning("the database was restored from a backup, so launches are paused and pending "
                    "prompts wait for a person. See docs/backup.md, then run `slipway resume`.");
    }
}

const char *restore_store_history(const db_query_t *notice, arena_t *arena)
{
    return db_text(notice, 0, 1, arena);
}
