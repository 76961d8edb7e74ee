#include "common/db/unblocker.h"

#include "common/base/log.h"
#include "common/db/batch.h"
#include "common/service/alarm.h"

#include <stdlib.h>

enum {
    OVERDUE_MS = 1000,
    REPEAT_MS = 500
};

static const db_statement_t END_STALLED_SESSIONS = {
    .sql = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
           " WHERE datname = current_database() AND usename = session_user"
           "   AND pid = ANY (ARRAY(SELECT pid FROM pg_locks WHERE locktype = 'advisory'"
           "                           AND (classid, objid) = (" REPLICA_MARK ")))"
           "   AND wait_event IN ('ClientRead', 'ClientWrite')"
           "   AND state_change < now() - interval '1s'"
           "   AND pid = ANY (ARRAY(SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity"
           "                         WHERE wait_event_type = 'Lock'))"};

struct unblocker {
    struct event_base *loop;
    const char *url;
    alarm_t *overdue;
    db_t *db; /* only while a batch is overdue */
    const db_query_t *ended;
};

static void on_ended(void *context, db_outcome_t outcome)
{
    unblocker_t *unblocker = context;
    if (outcome == DB_OK && db_row_count(unblocker->ended)) {
        log_warning("ended the database session of a replica that held locks and was silent");
    }
    alarm_after(unblocker->overdue, REPEAT_MS);
}

static void on_overdue(void *context)
{
    unblocker_t *unblocker = context;
    if (!unblocker->db) {
        unblocker->db = db_new(unblocker->loop, unblocker->url);
    }
    db_batch_t *batch = db_batch_new();
    unblocker->ended = db_add(batch, &END_STALLED_SESSIONS);
    db_submit(unblocker->db, &batch, on_ended, unblocker);
}

unblocker_t *unblocker_new(struct event_base *loop, const char *url)
{
    unblocker_t *unblocker = memory_new(sizeof *unblocker);
    unblocker->loop = loop;
    unblocker->url = url;
    unblocker->overdue = alarm_new(loop, on_overdue, unblocker);
    return unblocker;
}

void unblocker_destroy(unblocker_t **unblocker)
{
    if (*unblocker) {
        db_destroy(&(*unblocker)->db);
        alarm_destroy(&(*unblocker)->overdue);
        free(*unblocker);
        *unblocker = NULL;
    }
}

void unblocker_watch(unblocker_t *unblocker, const db_batch_t *batch)
{
    /* Neither its own batches nor those that set a connection up wait for any lock. */
    if (batch->done && batch->done != on_ended) {
        alarm_after(unblocker->overdue, OVERDUE_MS);
    }
}

void unblocker_rest(unblocker_t *unblocker)
{
    alarm_stop(unblocker->overdue);
    db_destroy(&unblocker->db);
}
